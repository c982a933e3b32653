#pragma once

#include <vector>

#include "mass/kernel.hpp"

namespace ltlpc::solver {

/// A law of lines, and the orthonormal frame whose coordinates it is written in. The axes that
/// matter most come first, where Sobol points are most even.
struct Proposal {
  /// Empty for the body's own axes.
  Matrix frame;
  LineLaw law;

  /// Every direction alike.
  [[nodiscard]] static Proposal uniform(const Body& body);
  /// Directions of a Gaussian around a point, with this deviation.
  [[nodiscard]] static Proposal towards(const Vector& point, double deviation);

  /// Gives a part of the lines to the faces with these feet, by their chance of being crossed.
  void add_spikes(const std::vector<Vector>& feet);

  /// Moves the main Gaussian towards the law that would give every line the same value, as far as
  /// a sample of lines can tell. Returns false if only a part of the way could be gone.
  bool fit(const Eigen::VectorXf& log_values, const Eigen::MatrixXf& directions);
};

/// Orthonormal axes, in falling order of how much a body's excess changes along them.
[[nodiscard]] Matrix main_axes(const Body& body);

}  // namespace ltlpc::solver
