#pragma once

#include <cstdint>
#include <functional>

#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {

/// An ascent in the unit cube by the matrix adaptation evolution strategy (MA-ES). Its steps learn
/// the shape of a ridge. It only ranks the scores of one generation, so they may have kinks and
/// jumps, and may be taken in another way in the next.
class Evolution {
 public:
  Evolution(const Vector& start, double spread, std::uint64_t seed);

  void advance(const std::function<double(const Vector&)>& score);
  /// The points of one generation.
  [[nodiscard]] Index population() const { return 2 * weights_.size(); }
  /// The usual length of a step.
  [[nodiscard]] double spread() const { return shape_.norm(); }
  /// Goes on from here with steps of the shape that it has learned, and at least this length.
  void restart(const Vector& start, double least_spread);

 private:
  solver::Sobol sobol_;
  Index drawn_ = 0;
  /// Of the better half of a generation, by rank.
  Vector weights_;
  Vector mean_;
  /// A step is this times a standard normal vector.
  Matrix shape_;
  /// The fading sum of the chosen vectors.
  Vector path_;
};

}  // namespace ltlpc::runtime
