#pragma once

#include <string>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler::logic {

/// The nearest multiple of a power of ten about `digits` places below `size`.
[[nodiscard]] double rounded(double value, double size, int digits);

/// The value u of an input, in its declared range, with u - rest = swing if there is one, and of
/// those the one with the fewest digits. That is the number that the specification had.
[[nodiscard]] double input_value(const Input& input, double swing);

/// A comparison as the specification writes it, under a `not` if that is how it counts.
[[nodiscard]] std::string comparison_text(const Specification& spec, const Node& node);

}  // namespace ltlpc::compiler::logic
