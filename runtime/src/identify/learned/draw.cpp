#include "identify/learned/draw.hpp"

#include <boost/random/chi_squared_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "identify/learned/columns.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// The sum of two bends, for a signal that is `unit` times larger.
Curve curve_of(const Linearisation::Bends& bends, const Vector& weights, double unit) {
  Curve curve{unit * bends[0].low, unit * bends[0].high};
  for (std::size_t k = 0; k < curve.coefficients.size(); ++k) {
    curve.coefficients[k] =
        unit * (weights[0] * bends[0].coefficients[k] + weights[1] * bends[1].coefficients[k]);
  }
  return curve;
}

/// Gives the plant one departure. The columns were taken at a response that is `shift` greater than
/// this plant's own, since that depends on where the output rests. Returns what the offset gains.
double depart(const Observations& seen, const Effect& effect, const Vector& weights, double shift,
              Plant& plant) {
  const Linearisation& about = seen.linearisation;
  if (effect.kind == Kind::actuator) {
    const Drive& drive = seen.drives[effect.input];
    plant.actuators[drive.input] = curve_of(about.actuators[effect.input], weights, drive.unit);
    return 0;
  }
  if (effect.kind == Kind::sensor) {
    const Curve curve = curve_of(about.sensor, weights, 1);
    plant.sensor = {curve.low - shift, curve.high - shift, curve.coefficients};
    return curve(shift) - shift;
  }
  const auto groups = weights.head(gain_groups(seen));
  plant.runs.resize(groups.size());
  for (Index r = 0; r < groups.size(); ++r) {
    const double own = groups[r] - groups.mean();
    if (effect.kind == Kind::gains) plant.runs[r].gain += own;
    plant.runs[r].level += effect.kind == Kind::gains ? own * shift : own;
  }
  return 0;
}

}  // namespace

std::pair<Plant, solver::Gaussian> plant_of(const Fit& fit, std::mt19937_64* random) {
  const Observations& seen = fit.seen();
  Plant plant{.actuators = std::vector<Curve>(seen.drives.size())};
  Index departures = 0;
  for (const Effect& effect : fit.hypothesis()) {
    if (is_departure(effect.kind)) departures += 2 * pair_count(seen, effect);
    if (!is_driven(effect.kind)) continue;
    const Drive& drive = seen.drives[effect.input];
    Branch& branch = plant.branches.emplace_back(seen.prior.branch(effect));
    branch.input = drive.input;
    branch.gain /= drive.unit;
  }
  double variance = fit.variance();
  if (random != nullptr) {
    const auto freedom = static_cast<double>(seen.count - 1);
    variance *= freedom / boost::random::chi_squared_distribution<>(freedom)(*random);
  }
  const Matrix factor = std::sqrt(variance) * fit.weight_factor();
  Vector mean = fit.weights();
  // The factor is triangular, so its last columns alone move the departures and the constant.
  const Index open = departures > 0 ? mean.size() - departures - 1 : mean.size();
  for (Index k = open; k < mean.size() && random != nullptr; ++k) {
    mean += boost::random::normal_distribution<>()(*random) * factor.col(k);
  }

  const Index weights = plant.parameters() - 1;
  const Vector offset = fit.offset_row();
  solver::Gaussian law{Vector(weights + 1), Matrix(weights + 1, open)};
  law.mean << mean.head(weights), offset.dot(mean);
  law.factor << factor.topLeftCorner(weights, open), offset.transpose() * factor.leftCols(open);
  const double shift = law.mean[weights] - seen.linearisation.offset;
  Index column = open;
  for (const Effect& effect : fit.hypothesis()) {
    if (!is_departure(effect.kind)) continue;
    const Index count = 2 * pair_count(seen, effect);
    law.mean[weights] += depart(seen, effect, mean.segment(column, count), shift, plant);
    column += count;
  }
  law.mean[weights] += seen.centre;
  return {std::move(plant), std::move(law)};
}

}  // namespace ltlpc::runtime::learned
