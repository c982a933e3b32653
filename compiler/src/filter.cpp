#include "ltlpc/compiler/filter.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "ltlpc/solver/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::compiler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
using Vec = hn::Vec<decltype(d)>;

/// A state that has died away would otherwise linger as a subnormal number, which is slow.
HWY_INLINE Vec flushed(Vec x) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), hn::Set(d, 1e-290)), x);
}

HWY_INLINE void store_first(Vec x, Index count, double* place) {
  if (count >= static_cast<Index>(hn::Lanes(d))) return hn::StoreU(x, d, place);
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN double values[8];
  hn::Store(x, d, values);
  // A call of memcpy would take longer than the step.
  for (Index k = 0; k < 7; ++k) {
    if (k < count) place[k] = values[k];
  }
#else
  hn::BlendedStore(x, hn::FirstN(d, static_cast<std::size_t>(count)), d, place);
#endif
}

/// Takes `leap` rows at a time, 1 or 4, from row `time` for as long as so many are left. `weights`
/// has a row for each state and then for each input of each of those rows, and gives the `leap`
/// states that follow side by side. Returns the row it stopped at.
template <Index leap>
HWY_INLINE Index advance(const Rows& weights, const Index* feeders, Index time,
                         const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows>& states,
                         Rows& state) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const Index order = states.cols();
  const Index channels = inputs.cols();
  const Index stride = weights.cols();
  const Index width = stride / leap;
  const Index in_stride = inputs.outerStride();
  const Index out_stride = states.outerStride();
  const double* const all = weights.data();
  const double* input = inputs.data() + time * in_stride;
  double* row = states.data() + time * out_stride;
  double* now = state.data();
  double* next = now + state.cols();
  for (const Index end = inputs.rows(); time + leap <= end; time += leap) {
    for (Index i = 0; i < order; i += lanes) {
      Vec s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0;
      const auto add = [&](Index source, double value) HWY_ATTR {
        const double* const w = all + source * stride + i;
        const Vec x = hn::Set(d, value);
        s3 = hn::MulAdd(hn::Load(d, w + (leap - 1) * width), x, s3);
        if constexpr (leap == 4) {
          s0 = hn::MulAdd(hn::Load(d, w), x, s0);
          s1 = hn::MulAdd(hn::Load(d, w + width), x, s1);
          s2 = hn::MulAdd(hn::Load(d, w + 2 * width), x, s2);
        }
      };
      for (Index c = 0; c < channels; ++c) {
        for (Index j = 0; j < leap; ++j) add(order + j * channels + c, input[j * in_stride + c]);
      }
      for (Index k = feeders[i / 8 * 2]; k < feeders[i / 8 * 2 + 1]; ++k) add(k, now[k]);
      hn::Store(flushed(s3), d, next + i);
      const auto write = [&](Index j, Vec x)
                             HWY_ATTR { store_first(x, order - i, row + j * out_stride + i); };
      write(0, hn::Load(d, now + i));
      if constexpr (leap == 4) {
        write(1, flushed(s0));
        write(2, flushed(s1));
        write(3, flushed(s2));
      }
    }
    std::swap(now, next);
    input += leap * in_stride;
    row += leap * out_stride;
  }
  if (now != state.data()) std::copy_n(now, state.cols(), state.data());
  return time;
}

Index advance_by(Index leap, const Rows& weights, const Index* feeders, Index time,
                 const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows>& states, Rows& state) {
  return leap == 4 ? advance<4>(weights, feeders, time, inputs, states, state)
                   : advance<1>(weights, feeders, time, inputs, states, state);
}

}  // namespace ltlpc::compiler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::compiler {

Filter::Stride::Stride(Rows padded_weights, Index states, Index leap)
    : weights(std::move(padded_weights)) {
  const Index width = weights.cols() / leap;
  for (Index group = 0; group < width; group += 8) {
    const auto idle = [&](Index k) {
      return weights.row(k).reshaped(width, leap).middleRows<8>(group).isZero(0);
    };
    Index first = 0;
    Index end = states;
    while (first < end && idle(first)) ++first;
    while (first < end && idle(end - 1)) --end;
    feeders.insert(feeders.end(), {first, end});
  }
}

Filter::Filter(const Basis& basis) : states_(basis.A.rows()) {
  const Index width = (states_ + 7) / 8 * 8;
  Rows weights = Rows::Zero(states_ + basis.B.cols(), width);
  weights.topLeftCorner(states_, states_) = basis.A.transpose();
  weights.bottomLeftCorner(basis.B.cols(), states_) = basis.B.transpose();
  single_ = Stride(std::move(weights), states_, 1);
  state_.setZero(2, width);
}

// A small filter spends its time waiting for the state before. With x(t+j) = A^j x(t) + ... it
// waits once for four rows.
Filter::Stride Filter::quadruple() const {
  const Index width = state_.cols();
  const Index channels = single_.weights.rows() - states_;
  Rows weights = Rows::Zero(states_ + 4 * channels, 4 * width);
  Rows power = single_.weights;
  for (Index j = 0; j < 4; ++j) {
    if (j > 0) power = power.leftCols(states_).lazyProduct(single_.weights.topRows(states_)).eval();
    weights.block(0, j * width, states_, width) = power.topRows(states_);
    for (Index row = 0; row + j < 4; ++row) {
      weights.block(states_ + row * channels, (row + j) * width, channels, width) =
          power.bottomRows(channels);
    }
  }
  return {std::move(weights), states_, 4};
}

Filter::Filter(const Basis& basis, const Vector& start) : Filter(basis) { restart(start); }

void Filter::restart(const Vector& state) {
  if (state.size() != states_) throw std::invalid_argument("a start needs one value a state");
  state_.row(0).head(states_) = state;
}

void Filter::run(const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows> states) {
  if (inputs.cols() != single_.weights.rows() - states_ || states.cols() != states_ ||
      states.rows() < inputs.rows()) {
    throw std::invalid_argument("a filter's inputs and states do not match its basis");
  }
  Index time = 0;
  const auto advance = [&](Index leap, const Stride& stride) {
    time = LTLPC_DISPATCH(advance_by)(leap, stride.weights, stride.feeders.data(), time, inputs,
                                      states, state_);
  };
  if (fourfold_.feeders.empty() && states_ <= 48 && inputs.rows() >= 64 + 4 * states_ &&
      single_.weights.cwiseAbs().sum() < 1e30) {
    fourfold_ = quadruple();
  }
  if (!fourfold_.feeders.empty()) advance(4, fourfold_);
  advance(1, single_);
}

}  // namespace ltlpc::compiler
#endif
