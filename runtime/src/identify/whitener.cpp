#include "identify/whitener.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index batch = 64;

}  // namespace

Whitener::Whitener(const Colour& colour, Index width, Index spacing)
    : colour_(colour),
      ar_(colour.ar()),
      spacing_(spacing),
      stationary_(ar_.size(), ar_.size()),
      history_(3 * ar_.size(), width),
      gain_(ar_.size()),
      drift_(colour),
      level_(width) {
  const Vector covariances = colour.autocovariances();
  for (Index i = 0; i < ar_.size(); ++i) {
    for (Index j = 0; j < ar_.size(); ++j) stationary_(i, j) = covariances[std::abs(i - j)];
  }
  restart();
}

void Whitener::restart() {
  history_.topRows(ar_.size()).setZero();
  doubt_ = stationary_;
  unsure_ = ar_.size();
  idle_ = -1;
  drift_ = DriftFilter(colour_);
  level_.setZero();
}

double Whitener::take_log_determinant() { return std::exchange(log_determinant_, 0); }

void Whitener::step(double* row) {
  const Index order = ar_.size();
  const Index last = order - 1;
  const Index width = history_.cols();
  gain_.noalias() = doubt_.lazyProduct(ar_.reverse());
  const double variance = 1 + std::max(0.0, gain_.dot(ar_.reverse()));
  const double learned = row != nullptr ? 1 / variance : 0;
  for (Index j = 0; j < last; ++j) {
    for (Index i = 0; i < last; ++i) {
      doubt_(i, j) = doubt_(i + 1, j + 1) - learned * gain_[i + 1] * gain_[j + 1];
    }
  }
  for (Index i = 0; i < last; ++i) {
    doubt_(i, last) = doubt_(last, i) = row != nullptr ? 0 : gain_[i + 1];
  }
  doubt_(last, last) = row != nullptr ? 0 : variance;

  auto newest = history_.row(order);
  auto error = history_.row(order + 1);
  if (row != nullptr) {
    std::copy_n(row, width, newest.data());
  } else {
    newest.setZero();
  }
  subtract_prediction(ar_, newest.data(), 1, width, error.data());
  for (Index i = 0; i < last; ++i) {
    history_.row(i) = history_.row(i + 1) + learned * gain_[i + 1] * error;
  }
  if (row != nullptr) {
    history_.row(last) = newest;
    Eigen::RowVectorXd::Map(row, width) = error * std::sqrt(learned);
    log_determinant_ += std::log(variance);
    --unsure_;
  } else {
    history_.row(last) = -error;
    unsure_ = order;
  }
}

void Whitener::run_consecutive(double* rows, Index count) {
  const Index order = ar_.size();
  const Index width = history_.cols();
  for (; count > 0 && unsure_ > 0; --count, rows += width) step(rows);
  // Only the first rows reach back into the history.
  const Index early = std::min(order, count);
  double* const fresh = history_.row(order).data();
  double* const next = std::copy_n(rows, early * width, fresh);
  std::copy_n(rows + (count - early) * width, early * width, next);
  subtract_prediction(ar_, rows + early * width, count - early, width, rows + early * width);
  subtract_prediction(ar_, fresh, early, width, rows);
  if (count > 0)
    std::copy_n(count > order ? next : next - order * width, order * width, history_.data());
}

void Whitener::remove_drift(Rows& rows, Index count) {
  for (Index first = 0; first < count; first += batch) {
    double determinant = 1;
    for (Index t = first; t < std::min(count, first + batch); ++t) {
      const auto [gain, variance] = drift_.next();
      track_level(rows.row(t).data(), level_.data(), level_.size(), gain, colour_.persistence,
                  1 / std::sqrt(variance));
      determinant *= variance;
    }
    log_determinant_ += std::log(determinant);
  }
}

Index Whitener::run(Rows& rows, Index count, Index key) {
  const bool coloured = ar_.size() > 0;
  Index kept = 0;
  Index done = 0;
  const auto catch_up = [&] {
    if (coloured) run_consecutive(rows.data() + done * rows.cols(), kept - done);
    done = kept;
  };
  for (Index t = 0, end = 0; t < count; t = end + 1) {
    for (end = t; end < count && !std::isnan(rows(end, key));) ++end;
    if (end > t) {
      const Index missed = coloured && idle_ > 0 ? noise_steps(idle_ + 1, spacing_) - 1 : 0;
      if (missed > 0) catch_up();
      for (Index k = 0; k < missed; ++k) step(nullptr);
      idle_ = 0;
      if (kept != t) std::copy_n(&rows(t, 0), (end - t) * rows.cols(), &rows(kept, 0));
      kept += end - t;
    }
    if (end < count && idle_ >= 0) ++idle_;
  }
  catch_up();
  if (colour_.wander > 0) remove_drift(rows, kept);
  return kept;
}

}  // namespace ltlpc::runtime
