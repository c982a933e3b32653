#pragma once

#include "decide/refutation.hpp"

namespace ltlpc::runtime {

/// Sets the promises of an assessment that has its margins: each limit, moved by the 5% quantile of
/// its own margin. `rival` is the rival's assessment, or null.
void make_promises(const compiler::Specification& spec, const compiler::Property& property,
                   const Assessment* rival, Refuter& refuter, Assessment& assessment);

}  // namespace ltlpc::runtime
