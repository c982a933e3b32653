#pragma once

#include "ltlpc/runtime/record.hpp"

namespace ltlpc::wording {

/// How a record was read: where its time came from, its period, and then each thing that was done
/// to put it on its grid. Empty for one that no file gave.
[[nodiscard]] std::vector<std::string> reading(const runtime::Record& record);

}  // namespace ltlpc::wording
