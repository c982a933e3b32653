#include "identify/learned/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "ltlpc/solver/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "identify/learned/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::runtime::learned::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int widest = 8;
constexpr hn::CappedTag<double, widest> d;
constexpr hn::Rebind<float, decltype(d)> narrow;
using Vec = hn::Vec<decltype(d)>;

HWY_INLINE Vec widened(const float* values) { return hn::PromoteTo(d, hn::LoadU(narrow, values)); }

/// Indices that move each lane up by `distance`; a negative one copies the last lane to all.
HWY_INLINE auto slide(int distance) {
  const auto lanes = static_cast<int>(hn::Lanes(d));
  std::array<std::int64_t, widest> from{};
  for (int i = 0; i < lanes; ++i) from[i] = distance < 0 ? lanes - 1 : std::max(0, i - distance);
  return hn::SetTableIndices(d, from.data());
}

// A vector holds one state at consecutive times: x(t + i) = A^(i+1)·x(t - 1) + Σ A^(i-k)·B·v(t +
// k).
void respond_kernel(const Realisation& form, double* state, const double* inputs, Index count,
                    double* first, double* second) {
  const auto lanes = static_cast<int>(hn::Lanes(d));
  alignas(64) std::array<std::array<std::array<double, widest>, widest + 3>, 3> table{};
  std::array<std::array<double, 3>, 4> images{
      {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {form.B[0], form.B[1], form.B[2]}}};
  const double* const A = form.A.data();
  for (int i = 0; i < lanes; ++i) {
    for (int s = 0; s < 3; ++s) {
      for (int k = 0; k + i < lanes; ++k) table[s][3 + k][k + i] = images[3][s];
    }
    for (auto& x : images) {
      x = {A[0] * x[0] + A[3] * x[1] + A[6] * x[2], A[1] * x[0] + A[4] * x[1] + A[7] * x[2],
           A[2] * x[0] + A[5] * x[1] + A[8] * x[2]};
    }
    for (int s = 0; s < 3; ++s) {
      for (int r = 0; r < 3; ++r) table[s][r][i] = images[r][s];
    }
  }
  std::array<double, 6> C{};
  std::copy_n(form.C.data(), C.size(), C.begin());
  const auto last = slide(-1);
  Vec before0 = hn::Set(d, state[0]);
  Vec before1 = hn::Set(d, state[1]);
  Vec before2 = hn::Set(d, state[2]);
  for (Index t = 0; t < count; t += lanes) {
    Vec x0 = hn::Zero(d), x1 = x0, x2 = x0;
    const auto add = [&](int column, Vec factor) HWY_ATTR {
      x0 = hn::MulAdd(hn::Load(d, table[0][column].data()), factor, x0);
      x1 = hn::MulAdd(hn::Load(d, table[1][column].data()), factor, x1);
      x2 = hn::MulAdd(hn::Load(d, table[2][column].data()), factor, x2);
    };
    for (int k = 0; k < lanes; ++k) add(3 + k, hn::Set(d, inputs[t + k]));
    add(0, before0);
    add(1, before1);
    add(2, before2);
    before0 = hn::TableLookupLanes(x0, last);
    before1 = hn::TableLookupLanes(x1, last);
    before2 = hn::TableLookupLanes(x2, last);
    const auto output = [&](int row) HWY_ATTR {
      const Vec sum = hn::MulAdd(hn::Set(d, C[2 + row]), x1, hn::Mul(hn::Set(d, C[row]), x0));
      return hn::MulAdd(hn::Set(d, C[4 + row]), x2, sum);
    };
    hn::StoreU(output(0), d, first + t);
    hn::StoreU(output(1), d, second + t);
  }
  state[0] = hn::GetLane(before0);
  state[1] = hn::GetLane(before1);
  state[2] = hn::GetLane(before2);
}

// Each row maps the level affinely, and a prefix scan composes the maps within a vector.
void errors_kernel(const double* series, double shift, LevelGains gains, Index count,
                   double* carried, float* errors) {
  const auto lanes = static_cast<int>(hn::Lanes(d));
  const auto last = slide(-1);
  const auto by_one = slide(1);
  const auto by_two = slide(2);
  const auto by_four = slide(4);
  const Vec one = hn::Set(d, 1);
  Vec level = hn::Set(d, *carried);
  for (Index t = 0; t < count; t += lanes) {
    const Vec x = hn::Sub(hn::LoadU(d, series + t), hn::Set(d, shift));
    Vec keep = hn::Sub(one, widened(gains.loss + t));
    Vec add = hn::Mul(widened(gains.gain + t), x);
    const auto compose = [&](int distance, const auto& indices) HWY_ATTR {
      if (distance >= lanes) return;
      const auto early = hn::FirstN(d, static_cast<std::size_t>(distance));
      add = hn::MulAdd(keep, hn::IfThenZeroElse(early, hn::TableLookupLanes(add, indices)), add);
      keep = hn::Mul(keep, hn::IfThenElse(early, one, hn::TableLookupLanes(keep, indices)));
    };
    compose(1, by_one);
    compose(2, by_two);
    compose(4, by_four);
    const Vec after = hn::MulAdd(keep, level, add);
    const Vec before = hn::IfThenElse(hn::FirstN(d, 1), level, hn::TableLookupLanes(after, by_one));
    level = hn::TableLookupLanes(after, last);
    const Vec error = hn::Mul(hn::Sub(x, before), widened(gains.scale + t));
    hn::StoreU(hn::DemoteTo(narrow, error), narrow, errors + t);
  }
  *carried = hn::GetLane(level);
}

void products_kernel(const float* left, const float* right, Index stride, Index count,
                     double* result) {
  Vec s00 = hn::Zero(d), s01 = s00, s10 = s00, s11 = s00;
  for (Index t = 0; t < count; t += static_cast<Index>(hn::Lanes(d))) {
    const Vec a0 = widened(left + t);
    const Vec a1 = widened(left + stride + t);
    const Vec b0 = widened(right + t);
    const Vec b1 = widened(right + stride + t);
    s00 = hn::MulAdd(a0, b0, s00);
    s10 = hn::MulAdd(a1, b0, s10);
    s01 = hn::MulAdd(a0, b1, s01);
    s11 = hn::MulAdd(a1, b1, s11);
  }
  result[0] = hn::GetLane(hn::SumOfLanes(d, s00));
  result[1] = hn::GetLane(hn::SumOfLanes(d, s10));
  result[2] = hn::GetLane(hn::SumOfLanes(d, s01));
  result[3] = hn::GetLane(hn::SumOfLanes(d, s11));
}

}  // namespace ltlpc::runtime::learned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::runtime::learned {

void respond(const Realisation& form, Eigen::Vector3d& state, const double* inputs, Index count,
             double* first, double* second) {
  LTLPC_DISPATCH(respond_kernel)(form, state.data(), inputs, count, first, second);
}

void prediction_errors(const double* series, double shift, LevelGains gains, Index count,
                       double& level, float* errors) {
  LTLPC_DISPATCH(errors_kernel)(series, shift, gains, count, &level, errors);
}

Eigen::Matrix2d products(const float* left, const float* right, Index stride, Index count) {
  Eigen::Matrix2d result;
  LTLPC_DISPATCH(products_kernel)(left, right, stride, count, result.data());
  return result;
}

}  // namespace ltlpc::runtime::learned
#endif
