#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mass/body.hpp"

// The loops that run on vector instructions. Each lane of a vector is one point or one line.

namespace ltlpc::solver {

/// Points are made and used this many at a time.
inline constexpr Index tile = 32;

/// Points first, ..., first + count - 1 of one scrambled Sobol sequence. Except for sobol_points,
/// both numbers are multiples of `tile`.
struct Stretch {
  std::uint64_t seed = 0;
  Index first = 0;
  Index count = 0;
};

/// Affine functions, laid out for multiplying with a tile of points.
template <class T>
struct Packed {
  static constexpr Index panel = 6;

  Packed() = default;
  Packed(const Eigen::Ref<const Rows>& rows, std::vector<Piece> program);

  Index dimension = 0;
  /// Padded to whole panels.
  std::vector<T> constants;
  /// By panel, then by coordinate, then by row.
  std::vector<T> slopes;
  std::vector<Piece> pieces;
};

/// A law of lines through the origin: a mixture of directions of Gaussian vectors.
struct LineLaw {
  /// A Gaussian that is standard but for one axis.
  struct Spike {
    Vector axis;
    double deviation = 1;
    double share = 0;
  };
  /// The main Gaussian's deviation along each coordinate. Their number is even.
  Vector deviations;
  std::vector<Spike> spikes;
};

/// What is integrated along each line. Each bound of the body has one row, fixed + drift, and the
/// last is followed by a row for each spike's axis.
template <class T>
struct LineJob {
  const Packed<T>& body;
  const LineLaw& law;
  /// The mass inside the body, or else outside it.
  bool inside = false;
  /// Values are divided by e to this power, so that small ones do not underflow.
  double log_unit = 0;
  /// An end of a chord is found when it moves by less than this share of its size.
  double tolerance = 0;
};

/// Sums over lines of the mass along each, times its importance weight.
struct LineSums {
  double sum = 0;
  double squares = 0;
};

/// The logarithmic value of a line with no mass.
inline constexpr float log_of_nothing = -1e30F;

/// Where to keep each line's logarithmic value, and its direction as a column.
struct LineLog {
  float* values = nullptr;
  float* directions = nullptr;
};

[[nodiscard]] LineSums integrate_lines(const LineJob<float>& job, const Stretch& lines,
                                       LineLog log);
[[nodiscard]] LineSums integrate_lines(const LineJob<double>& job, const Stretch& lines,
                                       LineLog log);

/// At standard normal points: the least slack, and the largest scale of the step set at which the
/// point is inside, which is -1 if there is none.
void sample_slacks(const Packed<double>& body, const Stretch& points, double* slacks,
                   double* scales);

/// The least slack at each column.
[[nodiscard]] Vector slacks_at(const Packed<double>& body, const Matrix& points);

/// How many of the values are at least x.
[[nodiscard]] Index count_at_least(std::span<const double> values, double x);

/// One point a column, uniform or standard normal.
[[nodiscard]] Matrix sobol_points(const Stretch& points, Index dimension, bool normal);

}  // namespace ltlpc::solver
