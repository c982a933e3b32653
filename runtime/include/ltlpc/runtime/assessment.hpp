#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/posterior.hpp"
#include "ltlpc/solver/mass.hpp"

namespace ltlpc::runtime {

using compiler::Verdict;

struct VerifyOptions {
  /// The probability that a verdict needs.
  double confidence = 0.95;
  /// The standard error to reach; absent, 1e-4, or 2e-3 for a property that is not convex.
  std::optional<double> error;
  /// Whether to look for a probable plant that violates each property, and an input that shows it.
  bool counterexamples = false;
  solver::Execution execution;
  /// The steps that a property that is not convex may take, over all plants drawn; one plant may
  /// take a fortieth of them.
  std::uint64_t budget = 4 * compiler::default_budget;

  /// Throws std::invalid_argument, naming the rule that is broken.
  void validate() const;
};

/// A probable plant that violates a property.
struct Counterexample {
  /// For each block of the posterior, the member and its parameters.
  std::vector<compiler::Model> models;
  std::vector<Vector> parameters;
  compiler::Witness witness;
  /// How far its parameters are from their mean, in standard deviations.
  double distance = 0;
  /// Sentences that explain the witness.
  std::vector<std::string> notes;
};

/// What a posterior says of one property.
struct Assessment {
  std::string name;
  Verdict verdict = Verdict::undecided;
  /// Inside is the confidence, and outside the risk.
  solver::Mass mass;
  /// The margin's 5%, 50% and 95% quantiles. Absent when the property is not convex, or has no
  /// comparison.
  std::optional<std::array<double, 3>> margin;
  /// The largest factor on the input set at which the confidence is reached: 0 if none does, and
  /// absent if all do or the property is not convex.
  std::optional<double> input_scale;
  std::optional<Counterexample> counterexample;
  /// Sentences for the user.
  std::vector<std::string> notes;
};

/// A verdict needs its side of the mass to pass the confidence by three standard errors.
[[nodiscard]] Verdict verdict_of(const solver::Mass& mass, double confidence);

/// Integrates a posterior over a property's feasible set. The records are not checked here.
[[nodiscard]] Assessment assess(const compiler::Specification& spec,
                                const compiler::Property& property, const Posterior& posterior,
                                const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
