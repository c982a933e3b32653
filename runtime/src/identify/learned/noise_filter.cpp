#include "identify/learned/noise_filter.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <utility>

#include "identify/kernels.hpp"

namespace ltlpc::runtime::learned {

NoiseFilter::NoiseFilter(const Observations& seen, const Hypothesis& hypothesis) : seen_(&seen) {
  std::vector<double> partials;
  for (const auto& [kind, input, shape, spread, place] : hypothesis) {
    if (kind == Kind::partial) partials.push_back(std::tanh(shape[0]));
    if (kind <= Kind::smooth)
      add_drift({std::exp(-std::exp(-shape[0])), 1 / (1 + std::exp(-shape[1]))});
  }
  if (drifts_.empty()) add_drift({});
  if (!partials.empty()) add_autoregression(Vector::Map(partials.data(), std::ssize(partials)));
}

Index NoiseFilter::lead_in() const { return padded(ar_.size() * seen_->spacing); }

void NoiseFilter::add_autoregression(const Vector& partials) {
  const Index order = partials.size();
  ar_ = Colour{partials}.ar();
  weights_.assign(ar_.begin(), ar_.end());
  short_rows_.resize(order + 2);
  short_errors_.setZero(order + 1, order + 1);
  for (Index m = 0; m <= order; ++m) {
    const double scale = std::sqrt((1 - partials.tail(order - m).array().square()).prod());
    short_errors_(0, m) = static_cast<float>(scale);
    short_errors_.col(m).segment(1, m) = (-scale * Colour{partials.head(m)}.ar()).cast<float>();
  }
  const Eigen::ArrayXd log_scales = short_errors_.row(0).cast<double>().array().log();
  for (const Span& span : seen_->spans) {
    // For each phase of the measurements, how many came before the last one without a break.
    std::vector<Index> runs(seen_->spacing, -1);
    auto phase = runs.begin();
    for (Index t = span.begin; t < span.begin + span.length; ++t) {
      const Index known = *phase = seen_->used[t] ? std::min(order, *phase + 1) : -1;
      if (++phase == runs.end()) phase = runs.begin();
      if (known == order && t >= span.begin + lead_in()) continue;
      short_rows_[known + 1].push_back(t);
      if (known >= 0) log_determinant_ -= 2 * log_scales[known];
    }
  }
}

void NoiseFilter::add_drift(Drift drift) {
  constexpr Index step = padded(1);
  const double a = drift.persistence;
  const double push = drift.push();
  const double settled = 1 - drift.white;
  // The level's variance is N / D, and a row that is unused, or used, maps (N, D) linearly. So no
  // row waits for a division.
  const std::array<std::array<double, 4>, 2> maps{
      {{a * a, push, 0, 1}, {a * a * drift.white + push, push * drift.white, 1, drift.white}}};
  const bool* const used = seen_->used.data();
  double product = 1;
  for (const Span& span : seen_->spans) {
    const Index end = span.begin + span.length;
    double variance = push / (1 - a * a);
    bool listing = false;
    for (Index t = span.begin; t < end; t += step) {
      if (std::abs(variance - settled) <= 1e-6 * settled) {
        const auto* const unused = static_cast<const bool*>(std::memchr(used + t, 0, end - t));
        const Index last = unused != nullptr ? (unused - used) / step * step : end;
        if (last > t) drift.stretches.push_back({t = last}), listing = false;
        if (t == end) break;
      }
      if (!std::exchange(listing, true)) drift.stretches.push_back({0, std::ssize(drift.gains)});
      drift.stretches.back().end = t + step;
      Eigen::Array<double, step + 1, 1> N;
      Eigen::Array<double, step + 1, 1> D;
      Eigen::Array<double, step, 1> taken;
      N[0] = variance;
      D[0] = 1;
      for (Index k = 0; k < step; ++k) {
        const std::array<double, 4>& map = maps[used[t + k] ? 1 : 0];
        N[k + 1] = map[0] * N[k] + map[1] * D[k];
        D[k + 1] = map[2] * N[k] + map[3] * D[k];
        taken[k] = map[2];
      }
      variance = N[step] / D[step];
      const Eigen::Array<double, step, 1> shares = taken / D.tail<step>();
      const Eigen::Array<float, step, 1> scales = (shares * D.head<step>()).cast<float>().sqrt();
      drift.gains.append_range((a * shares * N.head<step>()).eval());
      drift.scales.append_range(scales);
      product *= (scales.cast<double>() + (1 - taken)).prod();
      if (product < 1e-100) log_determinant_ -= 2 * std::log(std::exchange(product, 1));
    }
  }
  log_determinant_ -= 2 * std::log(product);
  drifts_.push_back(std::move(drift));
}

void NoiseFilter::whiten(Columns& series, const Eigen::Vector2d& shift, const Span& span,
                         Index count, Pair& errors) const {
  const Index end = span.begin + count;
  for (const Drift& drift : drifts_) {
    Tracker tracker{drift.persistence, drift.persistence - drift.pole()};
    if (&drift == drifts_.data()) tracker.shift = {shift[0], shift[1]};
    auto stretch = std::ranges::upper_bound(drift.stretches, span.begin, {}, &Stretch::end);
    for (Index t = span.begin; t < end; t = stretch++->end) {
      const bool listed = stretch->place >= 0;
      prediction_errors(tracker, listed ? &drift.gains[stretch->place] : nullptr,
                        listed ? &drift.scales[stretch->place] : nullptr, &series(t, 0),
                        std::min(end, stretch->end) - t,
                        &drift == &drifts_.back() ? &errors(t, 0) : nullptr, errors.rows());
    }
  }
  if (ar_.size() == 0) return;
  float* const left = &errors(0, 0);
  float* const right = &errors(0, 1);
  const Index spacing = seen_->spacing;
  struct Short {
    Index row;
    float left = 0;
    float right = 0;
  };
  std::vector<Short> shorts;
  for (Index terms = 0; terms < std::ssize(short_rows_); ++terms) {
    const std::vector<Index>& all = short_rows_[terms];
    const std::span rows(std::ranges::lower_bound(all, span.begin),
                         std::ranges::lower_bound(all, end));
    const std::size_t before = shorts.size();
    shorts.resize(before + rows.size());
    for (std::size_t r = 0; r < rows.size(); ++r) {
      Short sum{rows[r]};
      for (Index k = 0; k < terms; ++k) {
        const float weight = short_errors_(k, terms - 1);
        sum.left += weight * left[sum.row - k * spacing];
        sum.right += weight * right[sum.row - k * spacing];
      }
      shorts[before + r] = sum;
    }
  }
  const Index first = std::min(end, span.begin + lead_in());
  subtract_autoregression(weights_, spacing, left + first, end - first);
  subtract_autoregression(weights_, spacing, right + first, end - first);
  for (const Short& own : shorts) left[own.row] = own.left, right[own.row] = own.right;
}

Pair NoiseFilter::whitened(Columns series, const Eigen::Vector2d& shift) const {
  Pair errors(series.rows(), 2);
  for (const Span& span : seen_->spans) whiten(series, shift, span, span.length, errors);
  return errors;
}

std::pair<Colour, double> NoiseFilter::colour() const {
  const auto colour_of = [&](const Drift& drift, Colour result) {
    result.persistence = std::pow(drift.persistence, seen_->spacing);
    const double variance = drift.push() / (1 - std::pow(drift.persistence, 2));
    result.wander = std::sqrt(variance * (1 - std::pow(result.persistence, 2)) / drift.white);
    return result;
  };
  // A colour has one drift, so the one that is sooner forgotten joins the autoregression.
  const auto [brief, lasting] = std::ranges::minmax_element(drifts_, {}, &Drift::pole);
  Colour result = Colour::of_ar(ar_);
  if (brief != lasting) result = Colour::of_ar(as_autoregression(colour_of(*brief, result)).first);
  return {colour_of(*lasting, result), lasting->white};
}

double NoiseFilter::unsettled() const {
  return static_cast<double>(drifts_.front().gains.size()) / static_cast<double>(seen_->rows());
}

Index NoiseFilter::memory() const {
  const double drift = 10 / (1 - std::ranges::max_element(drifts_, {}, &Drift::pole)->pole());
  return (ar_.size() + static_cast<Index>(drift)) * seen_->spacing;
}

double NoiseFilter::white_gain() const {
  // The settled filters' response to the autoregression's weights. A second drift may be absent.
  const double p = drifts_[0].pole();
  const double g = drifts_[0].persistence - p;
  const double q = drifts_.size() > 1 ? drifts_[1].pole() : 0;
  const double h = drifts_.size() > 1 ? drifts_[1].persistence - q : 0;
  double sum = 0;
  double first = 0;
  double second = 0;
  for (Index t = 0; t <= ar_.size() * seen_->spacing; ++t) {
    const double x = t == 0 ? 1 : t % seen_->spacing == 0 ? -ar_[t / seen_->spacing - 1] : 0;
    sum += std::pow(x - first - second, 2);
    second = q * second + h * (x - first);
    first = p * first + g * x;
  }
  // What the two levels still give, by their observability Gramian.
  const double w22 = 1 / (1 - q * q);
  const double w12 = (1 - q * h * w22) / (1 - p * q);
  const double w11 = (1 - 2 * p * h * w12 + h * h * w22) / (1 - p * p);
  return sum + w11 * first * first + 2 * w12 * first * second + w22 * second * second;
}

double NoiseFilter::power(double angle) const {
  const std::complex<double> z = std::polar(1.0, angle);
  const std::complex<double> step = std::polar(1.0, angle * static_cast<double>(seen_->spacing));
  std::complex<double> predicted;
  for (const double weight : ar_.reverse()) predicted = (predicted + weight) * step;
  double power = std::norm(1.0 - predicted);
  for (const Drift& drift : drifts_) {
    power *= std::norm(1.0 - drift.persistence * z) / std::norm(1.0 - drift.pole() * z);
  }
  return power;
}

}  // namespace ltlpc::runtime::learned
