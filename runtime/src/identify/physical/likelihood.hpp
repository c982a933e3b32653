#pragma once

#include <memory>

#include "identify/account.hpp"
#include "ltlpc/compiler/physical_model.hpp"

namespace ltlpc::runtime::physical {

/// What a model at one value of its parameters makes of one output, under one colour of noise. The
/// starts, the noise's level and the model's linear unknowns are integrated out.
struct Explanation {
  /// The logarithm of the likelihood, times the colour's prior.
  double log_weight = 0;
  /// The same if the response could take any factor, which tells a good shape from afar.
  double shape_weight = 0;
  /// Of the colour's white noise.
  double variance = 0;
  /// This output's share of Σ log |pole| over the modes that grow far. Its prediction errors are
  /// its residuals times the exponential of that.
  double growth_rate = 0;
  /// The law of this output's linear unknowns.
  solver::Gaussian linear;
  /// The dataset must outlive its result.
  std::function<Account()> account;
};

/// For a known plant, whose level is learned unless it `has_level`. One for each colour.
[[nodiscard]] std::vector<Explanation> explain(const Dataset& data,
                                               const std::shared_ptr<const compiler::Plant>& plant,
                                               Index output, bool has_level,
                                               std::span<const Colour> colours);

/// For a model that has theta, as if it were declared so.
[[nodiscard]] std::vector<Explanation> explain(const Dataset& data, const compiler::Model& model,
                                               Index output, std::span<const Colour> colours);

/// The prediction errors of all the measurements, which would be white noise of one variance.
[[nodiscard]] Vector whitened_residuals(const Account& account);

}  // namespace ltlpc::runtime::physical
