#pragma once

#include "identify/information/fisher_information.hpp"

/// A loop's response is not affine in the plant's, and limits make it nonlinear. So its properties
/// are seen through loops that are drawn from the posterior, and decided one by one.
namespace ltlpc::runtime {

/// Half-spaces slopes·x + constants ≤ 0 that stand for a property's feasible set.
struct LoopBoundary {
  Rows slopes;
  Vector constants;
  /// The share of the variance of the nearest one's slack that is linear in x.
  double explained = 0;
};

[[nodiscard]] LoopBoundary loop_boundary(const compiler::Specification& spec,
                                         const compiler::Property& property,
                                         const WhitenedPosterior& whitened, std::uint64_t seed);

/// How the free signals reach the plant's inputs in the most probable loop that is stable.
[[nodiscard]] Feed probable_feed(const compiler::Specification& spec, const Identified& plant,
                                 std::uint64_t seed);

}  // namespace ltlpc::runtime
