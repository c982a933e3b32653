#include "mass/kernel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "ltlpc/solver/dispatch.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "mass/sobol_table.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "mass/kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "mass/lines-inl.hpp"
#include "mass/points-inl.hpp"

#if HWY_ONCE
namespace ltlpc::solver {

template <class T>
Packed<T>::Packed(const Eigen::Ref<const Rows>& rows, std::vector<Piece> program)
    : dimension(rows.cols() - 1),
      constants((rows.rows() + panel - 1) / panel * panel),
      slopes(constants.size() * dimension),
      pieces(std::move(program)) {
  for (Index row = 0; row < rows.rows(); ++row) {
    constants[row] = static_cast<T>(rows(row, 0));
    T* target = slopes.data() + row / panel * panel * dimension + row % panel;
    for (Index k = 0; k < dimension; ++k) target[k * panel] = static_cast<T>(rows(row, k + 1));
  }
}
template struct Packed<float>;
template struct Packed<double>;

LineSums integrate_lines(const LineJob<float>& job, const Stretch& lines, LineLog log) {
  return LTLPC_DISPATCH(single_lines)(job, lines, log);
}

LineSums integrate_lines(const LineJob<double>& job, const Stretch& lines, LineLog log) {
  return LTLPC_DISPATCH(double_lines)(job, lines, log);
}

void sample_slacks(const Packed<double>& body, const Stretch& points, double* slacks,
                   double* scales) {
  LTLPC_DISPATCH(normal_slacks)(body, points, slacks, scales);
}

Vector slacks_at(const Packed<double>& body, const Matrix& points) {
  Vector result(points.cols());
  LTLPC_DISPATCH(given_slacks)(body, points.data(), points.cols(), result.data());
  return result;
}

Index count_at_least(std::span<const double> values, double x) {
  return LTLPC_DISPATCH(count_from)(values.data(), std::ssize(values), x);
}

Matrix sobol_points(const Stretch& points, Index dimension, bool normal) {
  Matrix result(dimension, points.count);
  LTLPC_DISPATCH(fill_points)(points, dimension, normal, result.data());
  return result;
}

}  // namespace ltlpc::solver
#endif
