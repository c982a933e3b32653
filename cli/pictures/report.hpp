#pragma once

#include "verification_output.hpp"

namespace ltlpc::cli {

/// One HTML file, with nothing to fetch and no script.
[[nodiscard]] std::string report(const Job& job, const Outcome& outcome);

}  // namespace ltlpc::cli
