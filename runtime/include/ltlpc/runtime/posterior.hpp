#pragma once

#include <span>
#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/record.hpp"
#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/gaussian.hpp"

namespace ltlpc::runtime {

/// Noise e with e(t) - Σ_k ar[k-1]·e(t-k) white, of this variance.
struct NoiseModel {
  Vector ar;
  double variance = 0;
};

/// What is believed about a plant. A declared model is the mixture with one member.
struct Posterior {
  struct Component {
    /// A block's weights sum to 1.
    double weight = 1;
    /// Index into the block's members.
    std::size_t member = 0;
    /// Over that member's parameters, in plant units.
    solver::Gaussian parameters;
  };
  /// Consecutive outputs, independent of the other blocks. It is one output, unless a declared
  /// prior ties outputs together.
  struct Block {
    /// Each has the block's number of outputs.
    std::vector<compiler::Model> members;
    /// Heaviest first.
    std::vector<Component> components;
  };
  std::vector<Block> blocks;
  /// One for each output; none when neither the specification nor a record tells.
  std::vector<NoiseModel> noise;

  /// The response that a property sees of any member.
  [[nodiscard]] compiler::ResponseLayout layout(const compiler::Specification& spec,
                                                const compiler::Property& property) const;
  /// The law of the plant's response.
  [[nodiscard]] solver::Distribution responses(const compiler::ResponseLayout& layout) const;
  /// The mean and covariance of the parameters, for a declared model.
  [[nodiscard]] solver::Gaussian parameters() const;
};

/// The posterior after these records; with none, the declared prior.
[[nodiscard]] Posterior infer(const compiler::Specification& spec, std::span<const Record> records,
                              const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
