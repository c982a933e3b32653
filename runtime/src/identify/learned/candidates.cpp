#include "identify/learned/candidates.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <set>
#include <unsupported/Eigen/FFT>

#include "identify/kernels.hpp"

namespace ltlpc::runtime::learned {
namespace {

using Complex = std::complex<double>;
using Eigen::VectorXcf;
using Eigen::VectorXf;

class Transform {
 public:
  explicit Transform(Index length) : length_(length) {
    fft_.SetFlag(Eigen::FFT<float>::HalfSpectrum);
  }

  VectorXcf forward(VectorXf series) {
    series.conservativeResizeLike(VectorXf::Zero(length_));
    VectorXcf spectrum(length_ / 2 + 1);
    fft_.fwd(spectrum.data(), series.data(), length_);
    return spectrum;
  }

  VectorXf inverse(const VectorXcf& spectrum) {
    VectorXf series(length_);
    fft_.inv(series.data(), spectrum.data(), length_);
    return series;
  }

 private:
  Index length_;
  Eigen::FFT<float> fft_;
};

/// The residuals times the inverse of the noise's covariance, whose product with any column is its
/// matched filter. Away from the ends, the whitening's transpose is the same filter run backwards.
VectorXf weighted_residuals(const Fit& fit, const VectorXf& innovations) {
  Columns reversed = Columns::Zero(innovations.size(), 2);
  for (const Span& span : fit.seen().spans) {
    reversed.col(0).segment(span.begin, span.length) =
        innovations.segment(span.begin, span.length).reverse().cast<double>();
  }
  VectorXf result = fit.filter().whitened(std::move(reversed)).col(0);
  for (const Span& span : fit.seen().spans)
    result.segment(span.begin, span.length).reverseInPlace();
  return result;
}

/// Replaces each value with the sum of those from it on, forgotten at this time constant.
Vector summed_backwards(Vector values, double time_constant) {
  const double pole = std::exp(-1 / time_constant);
  for (Index t = values.size() - 1; t-- > 0;) values[t] += pole * values[t + 1];
  return values;
}

/// A lag that comes `late` rows after its input, partly through a second lag.
Effect lag_effect(Kind kind, Index input, double time_constant, double late) {
  const double second = std::min(late, time_constant) / 2;
  return {
      kind, input, {std::log(time_constant), std::log(1.5 + second), std::log1p(late - second)}};
}

/// `correlation` is that of the residuals with the input, from lag 1 on. Returns the best delays.
std::set<Index> add_lags(const Prior& prior, Index input, const Vector& correlation,
                         std::vector<Effect>& found) {
  std::set<Index> delays;
  const Axis& speeds = prior.axes(Kind::lag)[0];
  for (double log_time = -0.5; log_time < speeds.high + 1; log_time += 1) {
    // Past the usual ones, an integrator stands for all.
    if (log_time > speeds.usual_high) log_time = speeds.high + 0.5;
    const double time_constant = std::exp(log_time);
    Index late = 0;
    summed_backwards(correlation, time_constant).cwiseAbs().maxCoeff(&late);
    found.push_back(lag_effect(Kind::lag, input, time_constant, 0));
    if (log_time > 2 && log_time < speeds.high) {
      found.push_back({Kind::lag, input, {log_time, log_time - 1, 0}});
    }
    if (late == 0) continue;
    found.push_back(lag_effect(Kind::lag, input, time_constant, static_cast<double>(late)));
    if (log_time < 0) delays.insert(late);
  }
  return delays;
}

/// Bands of frequencies within about 0.5% of each other. The conjugate of a mode's response is
/// 1 / (1 - pole·turn), which is w / (p - (pole - 1)) for w = 1 / turn and p = w - 1. That form
/// keeps slow modes apart in single precision.
Spectrum bands(const NoiseFilter& filter, const VectorXcf& cross, const VectorXcf& input,
               double delay) {
  std::vector<std::array<Complex, 3>> found;
  const double unit = full_turn / static_cast<double>(2 * (cross.size() - 1));
  const Complex step = std::polar(1.0, unit * delay);
  Complex phase = 1;
  for (Index first = 1, count = 1; first < cross.size(); first += count) {
    count = std::min(1 + first / 200, cross.size() - first);
    const double angle = unit * (static_cast<double>(first) + static_cast<double>(count - 1) / 2);
    const Complex turn = std::polar(1.0, angle);
    Complex sum;
    for (Index k = first; k < first + count; ++k) sum += Complex(cross[k]) * (phase *= step);
    const double power = filter.power(angle) * input.segment(first, count).squaredNorm();
    found.push_back({std::conj(turn) - 1.0, sum * std::conj(turn), power});
  }
  Spectrum result = Spectrum::Zero(padded(std::ssize(found)), 5);
  for (Index row = 0; const auto& [point, weight, power] : found) {
    result.row(row++) = Eigen::RowVector<double, 5>(point.real(), point.imag(), weight.real(),
                                                    weight.imag(), power.real())
                            .cast<float>();
  }
  return result;
}

/// The log period at which a mode of this damping explains most. Negative damping is growth.
double best_period(const Axis& periods, const Spectrum& spectrum, double damping) {
  double best = periods.low;
  double most = 0;
  const double step = std::max(0.015, std::abs(damping) / 2);
  for (double log_period = periods.low; log_period < periods.usual_high; log_period += step) {
    const double angle = full_turn / std::exp(log_period);
    const double power =
        matched_power(spectrum, std::polar(std::exp(-damping * angle), -angle) - 1.0);
    if (!(power > most)) continue;
    most = power;
    best = log_period;
  }
  return best;
}

void add_modes(const Fit& fit, Index input, std::set<Index> delays, const VectorXcf& cross,
               const VectorXcf& spectrum, std::vector<Effect>& found) {
  const Prior& prior = fit.seen().prior;
  delays.insert(0);
  for (const Effect& effect : fit.hypothesis()) {
    if (!is_driven(effect.kind) || effect.input != input) continue;
    // Modes often share a dead time with the first branch that was found.
    delays.insert(std::lround(std::expm1(effect.shape[2])));
    break;
  }
  // A resonance that fits badly may be the mirror image of an oscillation that grows.
  for (const Effect& effect : fit.hypothesis()) {
    if (!effect.is_like({Kind::resonance, input})) continue;
    const double period = effect.shape[0];
    found.push_back({Kind::oscillation, input, {period - std::log(0.1 * full_turn), period, 0}});
  }
  const Axis& periods = prior.axes(Kind::resonance)[0];
  // A matched filter misses what the fit's own branches can partly mimic, as where poles repeat.
  for (const Effect& effect : fit.hypothesis()) {
    if (!effect.is_like({Kind::lag, input}) && !effect.is_like({Kind::resonance, input})) continue;
    const double period = effect.shape[0] + (effect.kind == Kind::lag ? std::log(full_turn) : 0);
    for (const double step : {-0.7, 0.7}) {
      found.push_back({Kind::resonance, input, {period + step, std::log(0.5), effect.shape[2]}});
    }
  }
  const Axis& growth = prior.axes(Kind::growth)[0];
  for (const Index delay : delays) {
    const double late = std::log1p(delay);
    const Spectrum binned = bands(fit.filter(), cross, spectrum, std::exp(late));
    for (const double damping : {0.03, 0.2}) {
      found.push_back({Kind::resonance,
                       input,
                       {best_period(periods, binned, damping), std::log(damping), late}});
    }
    if (delay > 0) continue;
    for (const double damping : {0.03, 0.15}) {
      const double period = best_period(periods, binned, -damping);
      found.push_back(
          {Kind::oscillation, input, {period - std::log(damping * full_turn), period, 0}});
    }
    for (double log_time = growth.high; log_time > growth.low; log_time -= 1) {
      found.push_back({Kind::growth, input, {log_time, 0.5, 0}});
    }
  }
}

void add_loads(const Prior& prior, const VectorXf& weighted, std::vector<Effect>& found) {
  const Vector steps = summed_backwards(weighted.cast<double>(), never);
  const double rows = prior.setting().rows;
  for (double log_time = 0; log_time < prior.axes(Kind::load)[0].high; log_time += 1.5) {
    Index row = 0;
    summed_backwards(steps, std::exp(log_time)).cwiseAbs().maxCoeff(&row);
    found.push_back({Kind::load, 0, {log_time, 0.4, static_cast<double>(row) / rows}});
  }
}

}  // namespace

Candidates::Candidates(const Observations& seen)
    : seen_(seen),
      length_(static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(seen.rows() * 3 / 2)))) {
  Transform transform(length_);
  for (const Drive& drive : seen.drives) {
    VectorXf series(seen.rows());
    for (std::size_t s = 0; s < seen.spans.size(); ++s) {
      const Span& span = seen.spans[s];
      const double before = span.segment.at_rest ? 0 : drive.mean;
      series.segment(span.begin, span.length) =
          (drive.values[s].tail(span.length).array() - before).cast<float>();
    }
    spectra_.push_back(transform.forward(std::move(series)));
  }
}

std::vector<Effect> Candidates::operator()(const Fit& fit) const {
  const Prior& prior = seen_.prior;
  Transform transform(length_);
  const VectorXf innovations = fit.innovations() / std::sqrt(fit.variance());
  const VectorXf weighted = weighted_residuals(fit, innovations);
  std::vector<Effect> found;
  {
    const VectorXcf residuals = transform.forward(weighted);
    const auto lags = static_cast<Index>(std::exp(prior.axes(Kind::lag)[2].high));
    for (Index i = 0; i < std::ssize(spectra_); ++i) {
      const VectorXcf cross = residuals.cwiseProduct(spectra_[i].conjugate());
      const Vector correlation = transform.inverse(cross).segment(1, lags).cast<double>();
      add_modes(fit, i, add_lags(prior, i, correlation, found), cross, spectra_[i], found);
    }
  }
  add_loads(prior, weighted, found);
  const Index lowest =
      std::lround(static_cast<double>(length_) / std::exp(prior.axes(Kind::tone)[0].high));
  Index peak = 0;
  transform.forward(innovations).tail(length_ / 2 - lowest + 1).cwiseAbs2().maxCoeff(&peak);
  found.push_back({Kind::tone,
                   0,
                   {std::log(static_cast<double>(length_) / static_cast<double>(lowest + peak))}});
  for (Effect family : prior.families()) {
    const auto is_it = [&](const Effect& effect) { return effect.is_like(family); };
    if (!Prior::is_single(family.kind) || std::ranges::any_of(fit.hypothesis(), is_it)) continue;
    if (is_departure(family.kind) && seen_.linearisation.sensed.size() == 0) continue;
    if (family.kind >= Kind::gains) family.shape[0] = std::log(0.1);
    if (family.kind == Kind::smooth) {
      // A second drift that makes the first smoother, or one that is slower than it.
      family.shape = {std::log(prior.setting().longest / 10), 2};
      found.push_back({Kind::smooth, 0, {std::log(prior.setting().longest), 4}});
    }
    found.push_back(family);
  }
  std::erase_if(found, [&](const Effect& effect) { return prior.rate(effect) == 0; });
  for (Effect& effect : found) effect = prior.clamped(effect);
  return found;
}

}  // namespace ltlpc::runtime::learned
