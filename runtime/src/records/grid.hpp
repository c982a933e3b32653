#pragma once

#include <string>

#include "layout.hpp"
#include "table.hpp"

namespace ltlpc::runtime::reader {

/// Puts readings whose times rise on one even grid. Throws Fault, with no line.
[[nodiscard]] Record to_grid(Table table, const Request& request, bool every_row);

/// What to do about a file's period, which differs from another.
[[nodiscard]] std::string period_advice(double own, double other);

}  // namespace ltlpc::runtime::reader
