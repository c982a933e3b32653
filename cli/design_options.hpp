#pragma once

#include "job.hpp"
#include "ltlpc/runtime/design.hpp"

namespace ltlpc::cli {

/// From the flags that `design` and `run` share.
[[nodiscard]] runtime::DesignOptions design_options(const Job& job);

}  // namespace ltlpc::cli
