#include "decide/loop/sensor_noise.hpp"

#include <algorithm>
#include <boost/random/linear_congruential.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>

#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index longest_noise_memory = 1 << 13;
constexpr Index longest_lead = 1 << 10;

void autoregress(const Vector& ar, Vector& series) {
  for (Index t = 1; t < series.size() && ar.size() > 0; ++t) {
    const Index order = std::min(ar.size(), t);
    series[t] += ar.head(order).dot(series.segment(t - order, order).reverse());
  }
}

}  // namespace

SensorNoise::SensorNoise(const compiler::Specification& spec, const compiler::Property& property,
                         const Identified& plant) {
  const compiler::Node* const node = spec.loop->measured_in(property);
  if (node == nullptr) return;
  if (plant.noise.empty()) {
    throw grammar::SourceError(spec.source, node->span,
                               "`measured` needs the noise's level; give records, or declare it, "
                               "as in `noise white(0.05^2)`");
  }
  Index rows = 0;
  for (const Record& record : *plant.records) rows += record.rows();
  Index lead = 0;
  for (std::size_t o = 0; o < plant.noise.size(); ++o) {
    Source& source = sources_.emplace_back(Source{plant.noise[o]});
    Vector impulse = Vector::Unit(longest_noise_memory, 0);
    autoregress(source.model.ar, impulse);
    const double spread = impulse.squaredNorm();
    for (double left = spread - 1; left > 1e-3 * spread && source.memory + 1 < impulse.size();)
      left -= std::pow(impulse[++source.memory], 2);
    if (!(spec.noise && spec.noise->variance)) source.doubt = 1 / std::sqrt(2.0 * rows);
    lead = std::max(lead, source.memory);
    if (plant.summary.outputs.empty()) continue;
    const OutputSummary& found = plant.summary.outputs[o];
    source.periods = found.tones;
    if (found.trend || found.load_steps > 0) source.periods.push_back(HUGE_VAL);
    if (source.periods.empty()) continue;
    const double unexplained = std::pow(found.noise_level, 2) - spread * source.model.variance;
    source.disturbance = std::sqrt(std::max(unexplained, 0.0) / source.periods.size());
    lead = longest_lead;
  }
  rows_ = property.horizon + 1 + (spec.loop->is_closed() ? std::min(lead, longest_lead) : 0);
}

Rows SensorNoise::operator()(std::uint64_t seed) const {
  Rows noise(rows_, sources_.size());
  boost::random::rand48 random(seed);
  const auto normal = [&] { return boost::random::normal_distribution<>()(random); };
  for (Index o = 0; o < noise.cols(); ++o) {
    const auto& [model, memory, doubt, periods, disturbance] = sources_[o];
    Vector series = Vector::NullaryExpr(memory + rows_, normal);
    autoregress(model.ar, series);
    noise.col(o) = std::sqrt(model.variance) * std::exp(doubt * normal()) * series.tail(rows_);
    for (const double period : periods) {
      const double first = normal();
      const double phase = std::atan2(normal(), first);
      // A tone keeps its amplitude, and a slow disturbance is at any level.
      const double size =
          disturbance * (std::isinf(period) ? std::hypot(normal(), normal()) : std::numbers::sqrt2);
      for (Index t = 0; t < rows_; ++t)
        noise(t, o) += size * std::cos(phase + 2 * std::numbers::pi * t / period);
    }
  }
  return noise;
}

}  // namespace ltlpc::runtime
