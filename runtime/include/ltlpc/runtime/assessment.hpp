#pragma once

#include <array>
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

  /// Throws std::invalid_argument, naming the rule that is broken.
  void validate() const;
};

/// A probable plant that violates a property.
struct Counterexample {
  /// For each block of the posterior, the member and its parameters.
  std::vector<compiler::Model> models;
  std::vector<Vector> parameters;
  compiler::Witness witness;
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

/// Integrates a posterior over a property's feasible set. The records are not checked here.
[[nodiscard]] Assessment assess(const compiler::Specification& spec,
                                const compiler::Property& property, const Posterior& posterior,
                                const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
