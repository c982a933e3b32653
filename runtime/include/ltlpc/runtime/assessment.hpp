#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/runtime/posterior.hpp"
#include "ltlpc/runtime/rule.hpp"

namespace ltlpc::runtime {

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
  std::vector<Member> models;
  std::vector<Vector> parameters;
  compiler::Witness witness;
  /// How far its parameters are from their mean, in standard deviations.
  double distance = 0;
  /// Sentences that explain the witness.
  std::vector<std::string> notes;
};

/// How a property that is not convex was sampled.
struct Sampling {
  Index plants = 0;
  /// How many of them could not be decided, and why not, as a clause.
  Index undecided = 0;
  std::string obstacle;
  /// It stopped short of the error asked for.
  bool cut_short = false;
  /// The compiler's sentence for each premise that none of them meets.
  std::vector<std::string> unmet_premises;
};

/// Rows of a record that break a comparison for longer and farther than white noise could.
struct Refutation {
  /// In the property's nodes.
  std::size_t node = 0;
  RowSpan rows;
  /// The median excess over the limit, and the deviation of the white noise in it.
  double excess = 0;
  double noise = 0;
};

/// How the plants drawn fared in a loop, for one property.
struct LoopShares {
  /// The shares that are unstable, and that cannot settle inside their limits.
  double unstable = 0;
  double pinned = 0;
  /// Those that can reach a limit and were decided with it; and those that are open for it.
  double limited = 0;
  double open = 0;
  /// Those that are open since they had not settled.
  double cut = 0;
  /// The medians of the least and the greatest value that reaches each input of the plant.
  Vector lowest;
  Vector highest;
};

/// The answer for one property. Numbers that the records cannot support are NaN in `mass`, and
/// absent elsewhere.
struct Assessment : Numbers {
  std::string name;
  Verdict verdict = Verdict::undecided;
  /// Absent when the property holds or is violated.
  std::optional<Cause> reason;
  /// All that bear on it: the plant's, and its own.
  std::vector<Finding> findings;
  std::optional<Refutation> refutation;
  /// The tightest limits that each hold with probability 95%, and that no record breaks.
  std::vector<compiler::Quantity> promises;
  /// Rows that break a limit which the posterior would have promised.
  std::optional<Refutation> broken_promise;
  /// The median of each output's rest(y).
  Vector rest_levels;
  Sampling sampling;
  /// Absent unless the property needs the loop.
  std::optional<LoopShares> loop;
  std::optional<Counterexample> counterexample;
  /// Sentences for the user.
  std::vector<std::string> notes;

  /// Whether it has its numbers.
  [[nodiscard]] bool supported() const { return !std::isnan(mass.inside); }
};

/// Integrates the posterior over a property's feasible set, and rules on that and the findings.
[[nodiscard]] Assessment assess(const compiler::Specification& spec,
                                const compiler::Property& property, const Identified& plant,
                                const VerifyOptions& options = {});

}  // namespace ltlpc::runtime
