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
    // For each phase of the measurements, how many came before the last one without a break.
    std::vector<Index> runs(seen_->spacing, -1);
    auto phase = runs.begin();
    for (Index t = span.begin; t < span.begin + span.length; ++t) {
      const Index known = *phase = seen_->used[t] ? std::min(order, *phase + 1) : -1;
      if (++phase == runs.end()) phase = runs.begin();
      if (known == order) continue;
      short_rows_.emplace_back(t, known);
      if (known >= 0) log_determinant_ -= 2 * log_scales[known];
    }
  }
}

void NoiseFilter::add_drift(Drift drift) {
  const double a = drift.persistence;
  const double push = drift.push();
  double scales = 1;
  for (const Span& span : seen_->spans) {
    double variance = push / (1 - a * a);
    bool settled = false;
    std::array<float, 3> row{};
    bool shared = false;
    const Index end = span.begin + span.length;
    for (Index t = span.begin; t < end; ++t) {
      if (t % page_rows == 0) {
        const bool steady =
            settled && t + page_rows <= end && seen_->used.segment(t, page_rows).all();
        const bool again = std::exchange(shared, steady) && steady;
        if (!again) drift.gains.emplace_back();
        drift.pages.push_back(drift.gains.size() - 1);
        if (again) {
          log_determinant_ -= 2 * page_rows * std::log(static_cast<double>(row[2]));
          t += page_rows - 1;
          continue;
        }
      }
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
      for (Index k = 0; k < 3; ++k) drift.gains.back()(t % page_rows, k) = row[k];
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
  Eigen::Matrix<double, page_rows, 1> left;
  for (const Drift& drift : drifts_) {
    const bool later = &drift != drifts_.data();
    double level = 0;
    for (Index t = first, rows = 0; t < first + count; t += rows) {
      const Index row = t % page_rows;
      rows = std::min(page_rows - row, first + count - t);
      const Page& page = drift.gains[drift.pages[t / page_rows]];
      if (later) left.head(rows) = own.segment(t - first, rows).cast<double>();
      prediction_errors(later ? left.data() : series + t, later ? 0 : shift,
                        {&page(row, 0), &page(row, 1), &page(row, 2)}, rows, level, errors + t);
    }
  }
  if (ar_.size() == 0) return;
  // In place, and so from the last page to the first.
  auto row = std::ranges::lower_bound(short_rows_, std::pair<Index, Index>(first + count, -1));
  Eigen::Vector<float, page_rows> page;
  for (Index end = count; end > 0; end -= page_rows) {
    const Index rows = std::min(page_rows, end);
    const Index from = end - rows;
    page.head(rows) = own.segment(from, rows);
    for (Index k = 0; k < ar_.size(); ++k) {
      const Index lag = (k + 1) * seen_->spacing;
      const Index kept = std::min(rows, end - lag);
      if (kept <= 0) break;
      page.segment(rows - kept, kept) -=
          static_cast<float>(ar_[k]) * own.segment(end - lag - kept, kept);
    }
    for (; row != short_rows_.begin() && row[-1].first >= first + from; --row) {
      const Index t = row[-1].first - first;
      page[t - from] = 0;
      for (Index k = 0; k <= row[-1].second; ++k) {
        page[t - from] += short_errors_(row[-1].second, k) * own[t - k * seen_->spacing];
      }
    }
    own.segment(from, rows) = page.head(rows);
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
