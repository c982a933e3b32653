#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/findings.hpp"
#include "ltlpc/solver/mass.hpp"

/// From a property's numbers and the findings to its verdict. Nothing else makes or changes one.
namespace ltlpc::runtime {

using compiler::Verdict;

/// The margin of one comparison alone.
struct ComparisonMargin {
  /// In the property's nodes.
  std::size_t node = 0;
  std::array<double, 3> quantiles{};
};

/// What a posterior says of a property, taken at its word.
struct Numbers {
  /// Inside is the confidence, and outside the risk.
  solver::Mass mass;
  /// The margin's 5%, 50% and 95% quantiles. Absent when the property is not convex, or has no
  /// comparison.
  std::optional<std::array<double, 3>> margin;
  /// The same for each comparison that can be the tightest; none if they are many.
  std::vector<ComparisonMargin> margins;
  /// The largest factor on the input set at which the confidence is reached: 0 if none does, and
  /// absent if all do, or the property has a premise or is not convex.
  std::optional<double> input_scale;
  /// Why most of the plants that count for neither side do so.
  Cause neither = Cause::linearity;

  /// A comparison's own margin, or the common one if they are many. Absent if another comparison
  /// is always as tight.
  [[nodiscard]] std::optional<std::array<double, 3>> margin_of(std::size_t node) const;
};

struct Ruling {
  Verdict verdict = Verdict::undecided;
  /// Absent when the property holds or is violated.
  std::optional<Cause> reason;
  /// Whether the numbers may be given. If so, the verdict is verdict_of() their mass.
  bool supported = false;
};

/// A verdict needs its side of the mass to pass the confidence by three standard errors.
[[nodiscard]] Verdict verdict_of(const solver::Mass& mass, double confidence);

/// Whether no property that this finding bears on can hold, nor have a bound promised.
[[nodiscard]] bool bars_holds(const Finding& finding);

/// `findings` are those that bear on the property. Their order does not matter.
[[nodiscard]] Ruling rule(const Numbers& numbers, std::span<const Finding> findings,
                          double confidence);

}  // namespace ltlpc::runtime
