#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ltlpc/solver/gaussian.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::solver {

/// A seed for the numbered sub-task of a task with this seed.
[[nodiscard]] std::uint64_t subseed(std::uint64_t seed, std::uint64_t task);

/// Sobol points under Owen's scrambling. Each point is uniform, the first 2^m together are more
/// even than random ones, and different seeds are independent. Put what matters most in the first
/// coordinates; those past the 256th are plain random numbers.
class Sobol {
 public:
  Sobol(Index dimension, std::uint64_t seed) : dimension_(dimension), seed_(seed) {}

  /// Points first, ..., first + count - 1, one a column, in the open unit cube.
  [[nodiscard]] Matrix uniforms(Index first, Index count) const;
  /// The same points, each coordinate turned into a standard normal number to 7 digits.
  [[nodiscard]] Matrix normals(Index first, Index count) const;

 private:
  Index dimension_;
  std::uint64_t seed_;
};

/// One point of a distribution: for each block, a component, its z, and mean + factor·z.
struct Draw {
  std::vector<std::size_t> components;
  std::vector<Vector> normals;
  std::vector<Vector> parameters;

  /// The point in the common space.
  [[nodiscard]] Vector point(const Distribution& distribution) const;
};

/// Draws first, ..., first + count - 1 of the scrambled Sobol sequence with this seed.
[[nodiscard]] std::vector<Draw> draw(const Distribution& distribution, std::uint64_t seed,
                                     Index first, Index count);

/// A set's least slack at many points, on vector instructions. It holds the rows densely, so take
/// the preimage of a set over a large space first. Threads may share one.
class LeastSlack {
 public:
  explicit LeastSlack(const SupportSet& set);

  /// For each column, the slack that tightest() gives, to rounding.
  [[nodiscard]] Vector operator()(const Matrix& points) const;

 private:
  struct Prepared;
  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace ltlpc::solver
