#pragma once

#include <deque>
#include <vector>

#include "identify/mixture.hpp"

namespace ltlpc::runtime {

/// A posterior, with what the checks need to know of how it was reached. It points into its
/// dataset.
struct Inference {
  Posterior posterior;
  /// One for each output. A deque, since the explorers point into it.
  std::deque<Task> tasks;
  std::vector<std::vector<Explorer>> searches;
  /// One for each output under a declared prior; otherwise none.
  std::vector<PriorConflict> conflicts;
};

/// Throws std::invalid_argument if there is none.
[[nodiscard]] Posterior declared_prior(const compiler::Specification& spec);

/// Throws UninformativeRecords if the measurements cannot teach what is unsaid. An inference from
/// similar measurements, such as more of the same records, shortens the search.
[[nodiscard]] Inference make_inference(const Dataset& data, const solver::Execution& execution,
                                       const Inference* similar = nullptr);

}  // namespace ltlpc::runtime
