#pragma once

#include <vector>

#include "identify/account.hpp"
#include "identify/declared/evidence.hpp"

namespace ltlpc::runtime {

/// One output's regression under one colour of noise, weighed.
struct Weighed {
  Regression regression;
  /// The declared prior on this output's parameters, if there is one.
  std::optional<solver::Gaussian> prior;
  /// Their weights include the colour's prior.
  std::vector<Setting> settings;
  double log_weight = 0;

  /// What its most probable plant leaves of the output. It must outlive the result.
  [[nodiscard]] Account account() const;
  [[nodiscard]] const Colour& colour() const { return regression.colour(); }
};

[[nodiscard]] Weighed weigh(const Dataset& data, const Structure& structure, Index output,
                            const Colour& colour, const std::optional<solver::Gaussian>& prior,
                            const solver::Execution& execution);

/// The colours of noise that carry weight, the heaviest first. The dataset must outlive them.
[[nodiscard]] std::vector<Weighed> weigh_colours(const Dataset& data, Index output,
                                                 const std::optional<solver::Gaussian>& prior,
                                                 const solver::Execution& execution);

}  // namespace ltlpc::runtime
