#pragma once

#include <vector>

#include "identify/dataset.hpp"
#include "identify/learned/kernels.hpp"
#include "identify/learned/prior.hpp"

namespace ltlpc::runtime::learned {

/// A segment's place among the rows of all segments. Rows that are never measured pad it to whole
/// vectors.
struct Span {
  Segment segment;
  /// The segment's place in the dataset.
  std::size_t place = 0;
  Index begin = 0;
  Index length = 0;
  /// The rows before this one of its own depend on inputs that were not recorded.
  Index first = 0;
  /// Its record's group.
  Index run = 0;

  [[nodiscard]] Index recorded() const { return segment.end - segment.begin; }
};

/// What drives a branch. Before its values it stands at `mean`, or at 0 where the plant was at
/// rest.
struct Signal {
  /// For each span, the likeliest values before it and then its own.
  std::vector<Vector> values;
  double mean = 0;
};

/// An input less its rest value, in units of its range.
struct Drive : Signal {
  /// Its place in the specification, and the size of one unit there.
  Index input = 0;
  double unit = 1;
  double low = 0;
  double high = 0;
  /// The autoregression that continues it into the past, and the deviation of its errors.
  Vector ar;
  double surprise = 0;
  /// Its moves across its whole range, on average a row.
  double switching = 0;
  /// The rows, of all spans, in which it moves by more than a quarter of that range.
  std::vector<Index> moves;
};

using Mask = Eigen::Array<bool, Eigen::Dynamic, 1>;

/// Departures from one linear plant are small, so their columns are taken at one good fit.
struct Linearisation {
  /// The linear response after the sensor, and the output at rest.
  Eigen::VectorXf sensed;
  double offset = 0;
  /// The curves that add a square and a cube, less the straight line that fits each best.
  using Bends = std::array<Curve, 2>;
  Bends sensor;
  std::vector<Bends> actuators;
  /// For each input, what its two bends add to the output.
  std::vector<Pair> bent;
  /// The same for the sensor's.
  Pair misread;
};

/// One output and the inputs, in an order that is not that of the records or the declarations.
struct Observations {
  /// With `declarations` false, the model and the noise that the specification declares are
  /// ignored.
  Observations(const Dataset& data, Index output, bool declarations);

  std::vector<Span> spans;
  std::vector<Drive> drives;
  /// The measurements less `centre`; 0 where there is none.
  Vector values;
  double centre = 0;
  /// Their deviation, which a few wild ones leave be.
  double deviation = 0;
  Mask measured;
  Index spacing = 1;
  /// White noise of this variance is taken to lie on the measurements, since a learned plant is
  /// only close to the true one. The noise is also no smaller than it is declared to be.
  double least_variance = 0;
  double declared_variance = 0;
  Prior prior;

  // The search revises what follows.

  /// Readings that are set aside.
  Mask wild;
  /// The rows of the likelihood: measured, not wild, and not before their span's first.
  Mask used;
  Index count = 0;
  /// The deviation of the noise's innovations, in whose units the weights' prior is stated.
  double noise = 0;
  Linearisation linearisation;

  [[nodiscard]] Index rows() const { return values.size(); }
  /// Renews `used` and `count`.
  void use_rows();
};

}  // namespace ltlpc::runtime::learned
