#pragma once

#include <unsupported/Eigen/FFT>
#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::runtime {

/// out(t, k) = Σ_{lag, i} kernel(lag·inputs + i, k)·v(t - lag, i), and its adjoint, by FFT. A
/// mixture of models has no small state, so its regressors are convolutions.
class Convolver {
 public:
  /// For up to `rows` rows at a time.
  Convolver(const Matrix& kernel, Index inputs, Index rows);

  /// Puts times from..from+count-1 at the top of `out`. Before its first row, v is 0.
  void apply(const Rows& v, Index from, Index count, Rows& out);
  /// The gradient in v, which has from+count rows, of Σ weights·out.
  [[nodiscard]] Rows adjoint(const Rows& weights, Index from, Index count);

  /// About how many multiplications one call takes.
  [[nodiscard]] double cost() const;

 private:
  void forward(Eigen::Ref<Eigen::VectorXcd> spectrum);
  void backward(const Eigen::Ref<const Eigen::VectorXcd>& spectrum);

  Index lags_;
  Eigen::FFT<double> fft_;
  Vector signal_;
  /// For each column of the kernel, one column an input.
  std::vector<Eigen::MatrixXcd> spectra_;
  Eigen::MatrixXcd inputs_;
  Eigen::VectorXcd output_;
};

}  // namespace ltlpc::runtime
