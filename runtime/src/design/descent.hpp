#pragma once

#include <functional>
#include <optional>

#include "design/surrogate.hpp"
#include "identify/information/convolver.hpp"

namespace ltlpc::runtime {

/// The 2^squarings-norm of the positive entries, which tends to the largest, and its gradient.
[[nodiscard]] double soft_peak(const Rows& values, int squarings, Rows& gradient);

/// The gradient in `swing` of f(swing / factor), from f's own and the factor's.
[[nodiscard]] Rows through_scaling(const Rows& gradient, const Rows& swing, double factor,
                                   const Rows& slope);

/// The factor by which an input must shrink towards home for some responses to it to stay below 1.
/// It is smooth, and at least 1.
class Barrier {
 public:
  /// The responses are convolutions of u - home with `kernel`, times `weights`.
  Barrier(Eigen::RowVectorXd home, const Matrix& kernel, Rows weights, int squarings);

  [[nodiscard]] const Eigen::RowVectorXd& home() const { return home_; }
  /// Scales the responses so that their soft peak under this input is `peak`.
  void calibrate(const Rows& inputs, double peak);
  /// For u - home; it also sets the gradient.
  double operator()(const Rows& swing, Rows& gradient);

 private:
  [[nodiscard]] Rows responses(const Rows& swing);

  Eigen::RowVectorXd home_;
  Convolver convolver_;
  Rows weights_;
  int squarings_;
};

/// The surrogate as a function of the input, after any barrier has shrunk that. Each thread needs
/// its own copy.
struct Objective {
  FisherInformation fisher;
  Surrogate surrogate;
  std::optional<Barrier> barrier;

  double operator()(const Rows& inputs, Rows* gradient = nullptr);
};

struct Descent {
  /// The value at a point; it also sets the gradient.
  std::function<double(const Rows& point, Rows& gradient)> function;
  /// Moves a point to the nearest that is allowed; empty if all are.
  std::function<void(Rows& point)> project;
  /// The root mean square of a step, before it is projected, is at most this.
  double stride = 1;
};

/// The lowest point found in at most this many evaluations, by the spectral projected gradient
/// method of Birgin, Martínez and Raydan.
[[nodiscard]] Rows descend(const Descent& descent, Rows point, Index evaluations);

}  // namespace ltlpc::runtime
