#pragma once

#include <optional>

#include "design/preposterior.hpp"
#include "design/region.hpp"
#include "ltlpc/runtime/design.hpp"

/// The chance of a wrong decision after an experiment: outcomes are drawn, then plants from the
/// posterior of each.
namespace ltlpc::runtime {

/// Independent estimates of the paper's (9), or of its (11) for the relaxed criterion, from about
/// `work` nanoseconds. Experiments that share the seed share their random numbers.
[[nodiscard]] Vector rough_errors(const Region& region, const Preposterior& preposterior,
                                  Criterion criterion, double work,
                                  const solver::Execution& execution);

/// The paper's (9) before and after, to a standard error of 2.5e-4 if the work allows. `mass` is
/// the property's probability now. The second is absent if the work does not even give 2.5e-3.
[[nodiscard]] DecisionError decision_error(const Region& region, const Preposterior& preposterior,
                                           const solver::Mass& mass,
                                           const solver::Execution& execution);

/// The same where a part of a sample, or a fitted region, stands for the whole: the share of its
/// error that the experiment leaves, times the whole's.
[[nodiscard]] DecisionError sampled_decision_error(const Region& region,
                                                   const Preposterior& preposterior,
                                                   const solver::Mass& mass,
                                                   const solver::Execution& execution);

}  // namespace ltlpc::runtime
