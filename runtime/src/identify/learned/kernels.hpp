#pragma once

#include <complex>
#include <span>

#include "ltlpc/runtime/learned_plant.hpp"

/// The inner loops of learning, in vector instructions. A recursion takes two columns side by side,
/// and two rows at a step.
namespace ltlpc::runtime::learned {

/// Two columns, a row after a row; and the same once whitened, a column after a column.
using Columns = Eigen::Matrix<double, Eigen::Dynamic, 2, Eigen::RowMajor>;
using Pair = Eigen::Matrix<float, Eigen::Dynamic, 2>;

/// Runs a realisation whose outputs are two of its states, and do not act on the third.
class Recursion {
 public:
  Recursion(const Realisation& form, const Eigen::Vector3d& state);

  /// Writes a row of two outputs for each input.
  void run(std::span<const double> inputs, double* outputs);

  /// In coordinates that begin with the outputs: (A B) for one step, and (A² AB) for two.
  using Step = Eigen::Matrix<double, 3, 4>;

 private:
  Step one_;
  Step two_;
  Eigen::Vector3d state_;
};

/// A filter that predicts a series by a level. With x = series - shift, each row's error is
/// scale·(x - level), and the level becomes persistence·level + gain·(x - level).
struct Tracker {
  double persistence = 0;
  /// The gain where there is no list of them. The scale is then 1.
  double steady_gain = 0;
  std::array<double, 2> shift{};
  std::array<double, 2> level{};
};

/// For `count` rows, a multiple of 4. The errors go to two columns `stride` apart, or without those
/// take the place of the series.
void prediction_errors(Tracker& tracker, const double* gains, const float* scales, double* series,
                       Index count, float* errors, Index stride);

/// In place, x[t] -= Σ_k ar[k-1]·x[t - k·spacing] for t < count, a multiple of 8.
void subtract_autoregression(std::span<const float> ar, Index spacing, float* x, Index count);

/// The products of two columns with two others over `count` rows, a multiple of 8.
struct Product {
  const float* left;
  const float* right;
  Index count;
  /// Left column i times right column j is added to sums[i·left_step + j·right_step].
  double* sums;
  Index left_step;
  Index right_step;
};

/// In double precision. Each second column starts `stride` numbers after the first. Neighbours
/// with the same left columns cost less.
void add_products(std::span<const Product> products, Index stride);

/// A row for each frequency, in a multiple of 8: a point p, a weight w, each as its real and its
/// imaginary part, and a power.
using Spectrum = Eigen::Matrix<float, Eigen::Dynamic, 5>;

/// |Σ w / (p - pole)|² over Σ power / |p - pole|².
[[nodiscard]] double matched_power(const Spectrum& spectrum, std::complex<double> pole);

}  // namespace ltlpc::runtime::learned
