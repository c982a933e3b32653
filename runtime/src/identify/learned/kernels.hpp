#pragma once

#include "ltlpc/runtime/learned_plant.hpp"

/// The inner loops of learning, in vector instructions along time. Every count is a multiple of 8.
namespace ltlpc::runtime::learned {

/// Writes both outputs of a realisation under `inputs`, and leaves the last state in `state`.
void respond(const Realisation& form, Eigen::Vector3d& state, const double* inputs, Index count,
             double* first, double* second);

/// A time-varying filter that predicts a series by a level.
struct LevelGains {
  const float* loss;
  const float* gain;
  const float* scale;
};

/// With x = series - shift: errors = scale·(x - level), and then level += gain·x - loss·level.
void prediction_errors(const double* series, double shift, LevelGains gains, Index count,
                       double& level, float* errors);

/// The products of two columns with two others, summed in double precision. Each second column
/// starts `stride` numbers after the first.
[[nodiscard]] Eigen::Matrix2d products(const float* left, const float* right, Index stride,
                                       Index count);

}  // namespace ltlpc::runtime::learned
