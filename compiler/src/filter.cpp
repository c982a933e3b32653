#include "ltlpc/compiler/filter.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "filter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::compiler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

void advance(const Rows& weights, const Index* feeders, const Eigen::Ref<const Rows>& inputs,
             Eigen::Ref<Rows>& states, Rows& state) {
  const hn::CappedTag<double, 8> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const Index order = states.cols();
  const Index width = weights.cols();
  const Index channels = inputs.cols();
  const double* const a = weights.data();
  const double* const b = a + order * width;
  // A state that has died away would otherwise linger as a subnormal number, which is slow.
  const auto tiny = hn::Set(d, 1e-290);
  double* now = state.data();
  double* next = now + width;
  for (Index t = 0; t < inputs.rows(); ++t) {
    const double* const input = inputs.data() + t * inputs.outerStride();
    double* const row = states.data() + t * states.outerStride();
    for (Index i = 0; i < order; i += lanes) {
      // Two sums, since the wait for each multiply-add is what limits a small filter.
      auto even = hn::Zero(d);
      auto odd = hn::Zero(d);
      for (Index k = 0; k < channels; ++k) {
        odd = hn::MulAdd(hn::Load(d, b + k * width + i), hn::Set(d, input[k]), odd);
      }
      Index k = feeders[i / 8 * 2];
      const Index end = feeders[i / 8 * 2 + 1];
      for (; k + 1 < end; k += 2) {
        even = hn::MulAdd(hn::Load(d, a + k * width + i), hn::Set(d, now[k]), even);
        odd = hn::MulAdd(hn::Load(d, a + (k + 1) * width + i), hn::Set(d, now[k + 1]), odd);
      }
      if (k < end) even = hn::MulAdd(hn::Load(d, a + k * width + i), hn::Set(d, now[k]), even);
      const auto sum = hn::Add(even, odd);
      hn::Store(hn::IfThenZeroElse(hn::Lt(hn::Abs(sum), tiny), sum), d, next + i);
      hn::SafeCopyN(static_cast<std::size_t>(std::min(lanes, order - i)), d, now + i, row + i);
    }
    std::swap(now, next);
  }
  if (now != state.data()) std::copy_n(now, width, state.data());
}

}  // namespace ltlpc::compiler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::compiler {

HWY_EXPORT(advance);

Filter::Filter(const Basis& basis) : states_(basis.A.rows()) {
  const Index width = (states_ + 7) / 8 * 8;
  weights_.setZero(states_ + basis.B.cols(), width);
  weights_.topLeftCorner(states_, states_) = basis.A.transpose();
  weights_.bottomLeftCorner(basis.B.cols(), states_) = basis.B.transpose();
  state_.setZero(2, width);
  for (Index group = 0; group < width; group += 8) {
    const auto idle = [&](Index k) { return weights_.row(k).segment<8>(group).isZero(0); };
    Index first = 0;
    Index end = states_;
    while (first < end && idle(first)) ++first;
    while (first < end && idle(end - 1)) --end;
    feeders_.insert(feeders_.end(), {first, end});
  }
}

Filter::Filter(const Basis& basis, const Vector& start) : Filter(basis) { restart(start); }

void Filter::restart(const Vector& state) {
  if (state.size() != states_) throw std::invalid_argument("a start needs one value a state");
  state_.row(0).head(states_) = state;
}

void Filter::run(const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows> states) {
  if (inputs.cols() != weights_.rows() - states_ || states.cols() != states_ ||
      states.rows() < inputs.rows()) {
    throw std::invalid_argument("a filter's inputs and states do not match its basis");
  }
  HWY_DYNAMIC_DISPATCH(advance)(weights_, feeders_.data(), inputs, states, state_);
}

}  // namespace ltlpc::compiler
#endif
