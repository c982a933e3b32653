#include "identify/learned/noise_filter.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <utility>

#include "identify/learned/kernels.hpp"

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

void NoiseFilter::add_autoregression(const Vector& partials) {
  const Index order = partials.size();
  ar_ = Colour{partials}.ar();
  short_errors_.setZero(order, order);
  for (Index m = 0; m < order; ++m) {
    const double scale = std::sqrt((1 - partials.tail(order - m).array().square()).prod());
    short_errors_(m, 0) = static_cast<float>(scale);
    short_errors_.row(m).segment(1, m) = (-scale * Colour{partials.head(m)}.ar()).cast<float>();
  }
  const Eigen::ArrayXd log_scales = short_errors_.col(0).cast<double>().array().log();
  for (const Span& span : seen_->spans) {
    for (Index t = span.begin; t < span.begin + span.length; ++t) {
      Index known = -1;
      for (Index row = t; known < order && row >= span.begin && seen_->used[row];
           row -= seen_->spacing)
        ++known;
      if (known == order) continue;
      short_rows_.emplace_back(t, known);
      if (known >= 0) log_determinant_ -= 2 * log_scales[known];
    }
  }
}

void NoiseFilter::add_drift(Drift drift) {
  const double a = drift.persistence;
  const double push = drift.push();
  drift.gains.resize(seen_->rows(), 3);
  double scales = 1;
  for (const Span& span : seen_->spans) {
    double variance = push / (1 - a * a);
    bool settled = false;
    std::array<float, 3> row{};
    for (Index t = span.begin; t < span.begin + span.length; ++t) {
      if (!seen_->used[t]) {
        row = {static_cast<float>(1 - a), 0, 0};
        variance = a * a * variance + push;
        settled = false;
      } else if (!settled) {
        const double weight = 1 / (variance + drift.white);
        const double gain = a * variance * weight;
        row = {static_cast<float>(1 - a + gain), static_cast<float>(gain),
               static_cast<float>(std::sqrt(weight))};
        const double next = a * gain * drift.white + push;
        settled = std::abs(next - variance) <= 1e-7 * row[0] * variance;
        variance = next;
      }
      for (Index k = 0; k < 3; ++k) drift.gains(t, k) = row[k];
      scales *= row[2] > 0 ? row[2] : 1;
      if (scales < 1e-100 || scales > 1e100) {
        log_determinant_ -= 2 * std::log(std::exchange(scales, 1));
      }
    }
  }
  log_determinant_ -= 2 * std::log(scales);
  drifts_.push_back(std::move(drift));
}

void NoiseFilter::whiten(const double* series, double shift, const Span& span, Index count,
                         float* errors) const {
  const Index first = span.begin;
  auto own = Eigen::VectorXf::Map(errors + first, count);
  Vector left;
  for (const Drift& drift : drifts_) {
    if (&drift != drifts_.data()) left = own.cast<double>();
    const LevelGains gains{&drift.gains(first, 0), &drift.gains(first, 1), &drift.gains(first, 2)};
    prediction_errors(left.size() > 0 ? left.data() : series + first, std::exchange(shift, 0),
                      gains, count, own.data());
  }
  if (ar_.size() == 0) return;
  const Eigen::VectorXf values = own;
  for (Index k = 0; k < ar_.size(); ++k) {
    const Index kept = std::max<Index>(0, count - (k + 1) * seen_->spacing);
    own.tail(kept) -= static_cast<float>(ar_[k]) * values.head(kept);
  }
  auto row = std::ranges::lower_bound(short_rows_, std::pair<Index, Index>(first, -1));
  for (; row != short_rows_.end() && row->first < first + count; ++row) {
    const Index t = row->first - first;
    own[t] = 0;
    for (Index k = 0; k <= row->second; ++k) {
      own[t] += short_errors_(row->second, k) * values[t - k * seen_->spacing];
    }
  }
}

void NoiseFilter::whiten(const double* series, double shift, float* errors) const {
  for (const Span& span : seen_->spans) whiten(series, shift, span, span.length, errors);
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

Index NoiseFilter::memory() const {
  const double drift = 10 / (1 - std::ranges::max_element(drifts_, {}, &Drift::pole)->pole());
  return (ar_.size() + static_cast<Index>(drift)) * seen_->spacing;
}

double NoiseFilter::white_gain() const {
  double gain = 1 + ar_.squaredNorm();
  for (const Drift& drift : drifts_) {
    gain *= 1 + std::pow(drift.persistence - drift.pole(), 2) / (1 - std::pow(drift.pole(), 2));
  }
  return gain;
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
