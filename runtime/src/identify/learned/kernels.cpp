#include "identify/learned/kernels.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <array>

#include "ltlpc/solver/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "identify/learned/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::runtime::learned::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
constexpr hn::Rebind<float, decltype(d)> narrow;
constexpr hn::CappedTag<float, 8> df;
using Vec = hn::Vec<decltype(d)>;

// Highway's portable vectors may have one lane, and a row needs two.
typedef double Row __attribute__((vector_size(16), aligned(8), may_alias));
typedef float Floats __attribute__((vector_size(16), aligned(4), may_alias));

HWY_INLINE Row loaded(const double* place) { return *reinterpret_cast<const Row*>(place); }
HWY_INLINE Floats loaded(const float* place) { return *reinterpret_cast<const Floats*>(place); }
HWY_INLINE void store(double* place, Row value) { *reinterpret_cast<Row*>(place) = value; }
HWY_INLINE void store(float* place, Floats value) { *reinterpret_cast<Floats*>(place) = value; }

HWY_INLINE Vec widened(const float* values) { return hn::PromoteTo(d, hn::LoadU(narrow, values)); }

/// The map of the outputs z and the third state s under one `Recursion::Step`.
struct Leap {
  Row diagonal, across, third, input;
  double third_pole, third_input;
};

HWY_INLINE Leap leap_of(const double* step) {
  return {Row{step[0], step[4]},
          Row{step[3], step[1]},
          Row{step[6], step[7]},
          Row{step[9], step[10]},
          step[8],
          step[11]};
}

/// The terms that wait for the step before come last.
HWY_INLINE Row outputs_after(const Leap& leap, Row driven, Row z, Row s) {
  return driven + leap.third * s + leap.diagonal * z +
         leap.across * __builtin_shufflevector(z, z, 1, 0);
}

void recursion_kernel(const double* one_step, const double* two_steps, double* state,
                      const double* inputs, Index count, double* outputs) {
  const Leap one = leap_of(one_step);
  const Leap two = leap_of(two_steps);
  Row z = loaded(state);
  Row s{state[2], state[2]};
  Index t = 0;
  for (; t + 1 < count; t += 2) {
    const Row first{inputs[t], inputs[t]};
    const Row second{inputs[t + 1], inputs[t + 1]};
    store(outputs + 2 * t, outputs_after(one, one.input * first, z, s));
    z = outputs_after(two, two.input * first + one.input * second, z, s);
    s = two.third_input * first + one.third_input * second + two.third_pole * s;
    store(outputs + 2 * t + 2, z);
  }
  if (t < count) {
    z = outputs_after(one, one.input * inputs[t], z, s);
    s = one.third_input * inputs[t] + one.third_pole * s;
    store(outputs + 2 * t, z);
  }
  store(state, z);
  state[2] = s[0];
}

/// Two rows as floats.
HWY_INLINE Floats narrowed(Row first, Row second) {
  return __builtin_convertvector(__builtin_shufflevector(first, second, 0, 1, 2, 3), Floats);
}

template <bool steady, bool in_place>
void track(Tracker& tracker, const double* gains, const float* scales, double* series, Index count,
           float* errors, Index stride) {
  const double persistence = tracker.persistence;
  const double steady_gain = tracker.steady_gain;
  const Row shift = loaded(tracker.shift.data());
  Row level = loaded(tracker.level.data());
  const auto two_rows = [&](Index t) HWY_ATTR {
    const double gain0 = steady ? steady_gain : gains[t];
    const double gain1 = steady ? steady_gain : gains[t + 1];
    const double keep0 = persistence - gain0;
    const double keep1 = persistence - gain1;
    const Row x0 = loaded(series + 2 * t) - shift;
    const Row x1 = loaded(series + 2 * t + 2) - shift;
    const Row error0 = x0 - level;
    const Row error1 = x1 - gain0 * x0 - keep0 * level;
    level = (keep1 * gain0) * x0 + gain1 * x1 + (keep1 * keep0) * level;
    if constexpr (in_place) {
      store(series + 2 * t, steady ? error0 : error0 * static_cast<double>(scales[t]));
      store(series + 2 * t + 2, steady ? error1 : error1 * static_cast<double>(scales[t + 1]));
    }
    return narrowed(error0, error1);
  };
  for (Index t = 0; t < count; t += 4) {
    const Floats early = two_rows(t);
    const Floats late = two_rows(t + 2);
    if constexpr (!in_place) {
      const Floats scale = steady ? Floats{1, 1, 1, 1} : loaded(scales + t);
      store(errors + t, scale * __builtin_shufflevector(early, late, 0, 2, 4, 6));
      store(errors + stride + t, scale * __builtin_shufflevector(early, late, 1, 3, 5, 7));
    }
  }
  store(tracker.level.data(), level);
}

void errors_kernel(Tracker& tracker, const double* gains, const float* scales, double* series,
                   Index count, float* errors, Index stride) {
  const auto listed = errors != nullptr ? track<false, false> : track<false, true>;
  const auto steady = errors != nullptr ? track<true, false> : track<true, true>;
  (gains != nullptr ? listed : steady)(tracker, gains, scales, series, count, errors, stride);
}

void autoregression_kernel(const float* ar, Index order, Index spacing, float* x, Index count) {
  const auto lanes = static_cast<Index>(hn::Lanes(df));
  for (Index t = count - lanes; t >= 0; t -= lanes) {
    auto sum = hn::LoadU(df, x + t);
    for (Index k = 1; k <= order; ++k) {
      sum = hn::NegMulAdd(hn::Set(df, ar[k - 1]), hn::LoadU(df, x + t - k * spacing), sum);
    }
    hn::StoreU(sum, df, x + t);
  }
}

// A page of all columns stays in the cache, and the left ones are widened once for it.
void products_kernel(const Product* products, const Product* end, Index stride, Index longest) {
  constexpr Index page = 512;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  alignas(64) std::array<double, 2 * page> wide;
  for (Index first = 0; first < longest; first += page) {
    const float* left = nullptr;
    Index ready = 0;
    for (const Product* product = products; product != end; ++product) {
      const Index count = std::min(page, product->count - first);
      if (count <= 0) continue;
      if (left != product->left + first) left = product->left + first, ready = 0;
      for (; ready < count; ready += lanes) {
        hn::Store(widened(left + ready), d, wide.data() + ready);
        hn::Store(widened(left + stride + ready), d, wide.data() + page + ready);
      }
      const float* const right = product->right + first;
      Vec s00 = hn::Zero(d), s01 = s00, s10 = s00, s11 = s00;
      for (Index t = 0; t < count; t += lanes) {
        const Vec a0 = hn::Load(d, wide.data() + t);
        const Vec a1 = hn::Load(d, wide.data() + page + t);
        const Vec b0 = widened(right + t);
        const Vec b1 = widened(right + stride + t);
        s00 = hn::MulAdd(a0, b0, s00);
        s10 = hn::MulAdd(a1, b0, s10);
        s01 = hn::MulAdd(a0, b1, s01);
        s11 = hn::MulAdd(a1, b1, s11);
      }
      double* const sums = product->sums;
      sums[0] += hn::GetLane(hn::SumOfLanes(d, s00));
      sums[product->left_step] += hn::GetLane(hn::SumOfLanes(d, s10));
      sums[product->right_step] += hn::GetLane(hn::SumOfLanes(d, s01));
      sums[product->left_step + product->right_step] += hn::GetLane(hn::SumOfLanes(d, s11));
    }
  }
}

double matched_kernel(const float* spectrum, Index count, float pole_re, float pole_im) {
  auto sum_re = hn::Zero(df), sum_im = sum_re, power = sum_re;
  for (Index t = 0; t < count; t += static_cast<Index>(hn::Lanes(df))) {
    const auto column = [&](Index k) HWY_ATTR { return hn::LoadU(df, spectrum + k * count + t); };
    const auto re = hn::Sub(column(0), hn::Set(df, pole_re));
    const auto im = hn::Sub(column(1), hn::Set(df, pole_im));
    const auto gain = hn::Div(hn::Set(df, 1), hn::MulAdd(re, re, hn::Mul(im, im)));
    sum_re = hn::MulAdd(gain, hn::MulAdd(im, column(3), hn::Mul(re, column(2))), sum_re);
    sum_im = hn::MulAdd(gain, hn::NegMulAdd(im, column(2), hn::Mul(re, column(3))), sum_im);
    power = hn::MulAdd(gain, column(4), power);
  }
  const double re = hn::GetLane(hn::SumOfLanes(df, sum_re));
  const double im = hn::GetLane(hn::SumOfLanes(df, sum_im));
  return (re * re + im * im) / hn::GetLane(hn::SumOfLanes(df, power));
}

}  // namespace ltlpc::runtime::learned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::runtime::learned {

Recursion::Recursion(const Realisation& form, const Eigen::Vector3d& state) {
  Eigen::Matrix3d change;
  change << form.C, form.C.row(0).cross(form.C.row(1));
  one_ << change * form.A * change.inverse(), change * form.B;
  two_ = one_.leftCols<3>() * one_;
  state_ = change * state;
}

void Recursion::run(std::span<const double> inputs, double* outputs) {
  LTLPC_DISPATCH(recursion_kernel)(one_.data(), two_.data(), state_.data(), inputs.data(),
                                   std::ssize(inputs), outputs);
}

void prediction_errors(Tracker& tracker, const double* gains, const float* scales, double* series,
                       Index count, float* errors, Index stride) {
  LTLPC_DISPATCH(errors_kernel)(tracker, gains, scales, series, count, errors, stride);
}

void subtract_autoregression(std::span<const float> ar, Index spacing, float* x, Index count) {
  LTLPC_DISPATCH(autoregression_kernel)(ar.data(), std::ssize(ar), spacing, x, count);
}

void add_products(std::span<const Product> products, Index stride) {
  if (products.empty()) return;
  LTLPC_DISPATCH(products_kernel)(products.data(), products.data() + products.size(), stride,
                                  std::ranges::max(products, {}, &Product::count).count);
}

double matched_power(const Spectrum& spectrum, std::complex<double> pole) {
  return LTLPC_DISPATCH(matched_kernel)(spectrum.data(), spectrum.rows(),
                                        static_cast<float>(pole.real()),
                                        static_cast<float>(pole.imag()));
}

}  // namespace ltlpc::runtime::learned
#endif
