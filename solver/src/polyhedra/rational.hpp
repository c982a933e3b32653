#pragma once

#include <gmpxx.h>

#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

using RationalRow = std::vector<mpq_class>;
using RationalRows = std::vector<RationalRow>;

/// The double nearest to `value`; GMP's own conversion truncates. Throws LimitError on overflow.
[[nodiscard]] double nearest(const mpq_class& value);

/// Each entry rounded to the nearest double.
[[nodiscard]] Rows nearest(const RationalRows& rows, Index columns);

/// The exact values of the doubles. Throws std::invalid_argument unless all are finite.
[[nodiscard]] RationalRows rationals(const Rows& rows);

}  // namespace ltlpc::solver
