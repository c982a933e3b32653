#include "identify/learned/revise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "identify/learned/columns.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// A wild reading is this many usual steps of the residuals from the median of the seven around it.
/// White noise gets there once in 10^8 rows, and a random walk once in 10^5. In longer records than
/// these the bar rises as the largest of so many normal values does.
constexpr double wild_steps = 6.3;
constexpr double usual_record = 5000;
constexpr Index neighbours = 3;
/// An input that makes fewer full moves than this in a dead time is taken to have held still before
/// its record. That keeps the first rows, which in a step test are the only ones before the step.
constexpr double seldom = 0.05;

/// The two bends for these values, in their own units. Each has its best straight line taken out,
/// or a cube could stand in for an input of two levels.
Linearisation::Bends bends_of(const Vector& values) {
  const double low = values.minCoeff();
  const double high = values.maxCoeff();
  if (!(high > low)) return {};
  const auto s = (2 * values.array() - (low + high)) / (high - low);
  const auto centred = s - s.mean();
  const double power = centred.square().sum();
  const double square = prior::bend[0] * (high - low) / 2;
  const double cube = prior::bend[1] * (high - low) / 2;
  return {{{low, high, {-square * (centred * s.square()).sum() / power, square, 0}},
           {low, high, {-cube * (centred * s.cube()).sum() / power, 0, cube}}}};
}

Vector levels_of(const Observations& seen, const Drive& drive) {
  const bool from_rest =
      std::ranges::any_of(seen.spans, [](const Span& span) { return span.segment.at_rest; });
  Vector values = Vector::Zero(seen.rows() + (from_rest ? 1 : 0));
  for (std::size_t s = 0; s < seen.spans.size(); ++s) {
    const Span& span = seen.spans[s];
    values.segment(span.begin, span.length) = drive.values[s].tail(span.length);
  }
  return values;
}

/// What a bend adds to an input. It has no past, since invented levels would read as a curve.
Signal bent_by(const Observations& seen, const Drive& drive, const Curve& bend) {
  Signal signal;
  for (std::size_t s = 0; s < seen.spans.size(); ++s) {
    const auto values = drive.values[s].tail(seen.spans[s].length);
    signal.mean +=
        signal.values.emplace_back(values.unaryExpr([&](double v) { return bend(v) - v + 1e-30; }))
            .sum();
  }
  signal.mean /= static_cast<double>(seen.rows());
  return signal;
}

Vector before_the_sensor(const Fit& fit) {
  return fit.contribution(Kind::lag, Kind::direct) +
         fit.contribution(Kind::actuator, Kind::actuator);
}

double fold_of(const Curve& curve, const Vector& signal) {
  const auto [low, median, high] = solver::sample_quantiles(signal);
  const Vector values = Vector::LinSpaced(33, low, high).unaryExpr(curve);
  double fall = 0;
  for (Index k = 1; k < values.size(); ++k)
    fall = std::max(fall, values.head(k).maxCoeff() - values[k]);
  return fall > 0 ? fall / (values.maxCoeff() - values.minCoeff()) : 0;
}

Linearisation linearisation_at(const Fit& fit) {
  const Observations& seen = fit.seen();
  const Vector weights = fit.weights();
  Linearisation about{.offset = fit.offset_row().dot(weights)};
  const Vector response = before_the_sensor(fit);
  about.sensed = (response + fit.contribution(Kind::sensor, Kind::sensor)).cast<float>();
  about.sensor = bends_of(response);
  about.misread.resize(seen.rows(), 2);
  for (Index k = 0; k < 2; ++k) {
    about.misread.col(k) =
        response.unaryExpr([&](double x) { return about.sensor[k](x) - x; }).cast<float>();
  }
  for (Index i = 0; i < std::ssize(seen.drives); ++i) {
    const Drive& drive = seen.drives[i];
    const Linearisation::Bends& bends =
        about.actuators.emplace_back(bends_of(levels_of(seen, drive)));
    Pair& bent = about.bent.emplace_back(Pair::Zero(seen.rows(), 2));
    for (Index k = 0; k < 2; ++k) {
      const Signal signal = bent_by(seen, drive, bends[k]);
      // Branches come first among the weights.
      Index column = 0;
      for (const Effect& effect : fit.hypothesis()) {
        if (!is_driven(effect.kind)) continue;
        const Eigen::Vector2d own = weights.segment<2>(std::exchange(column, column + 2));
        if (effect.input != i) continue;
        const Columns responses = forced(seen, seen.prior.branch(effect), signal);
        bent.col(k) += responses.lazyProduct(own).cast<float>();
      }
    }
  }
  return about;
}

/// How far each value lies from the median of those around it, which are mirrored at the ends.
Vector distances(const std::vector<double>& values) {
  const Index count = std::ssize(values);
  Vector result = Vector::Zero(count);
  for (Index t = 0; t < count && count > neighbours; ++t) {
    std::array<double, 2 * neighbours + 1> near{};
    for (Index k = -neighbours; k <= neighbours; ++k) {
      near[k + neighbours] = values[count - 1 - std::abs(count - 1 - std::abs(t + k))];
    }
    std::ranges::nth_element(near, near.begin() + neighbours);
    result[t] = std::abs(values[t] - near[neighbours]);
  }
  return result;
}

/// The median step of normal residuals. It is also read from their ninth decile and from the
/// sensor's resolution, since a coarse sensor makes most steps 0.
double usual_step(std::vector<double> steps, double resolution) {
  if (steps.empty()) return never;
  const auto quantile = [&](double share) {
    const auto place = steps.begin() + std::lround(share * static_cast<double>(steps.size() - 1));
    std::ranges::nth_element(steps, place);
    return *place;
  };
  return std::max({quantile(0.5), quantile(0.9) / 2.44, resolution / 3});
}

/// The rows in which the response to a large move of an input may be arriving.
Mask stirred(const Fit& fit) {
  const Observations& seen = fit.seen();
  Mask rows = Mask::Constant(seen.rows(), false);
  for (Index i = 0; i < std::ssize(seen.drives); ++i) {
    double late = never;
    for (const Effect& effect : fit.hypothesis()) {
      if (is_driven(effect.kind) && effect.input == i) late = std::min(late, effect.shape[2]);
    }
    const Index first = late < never ? static_cast<Index>(std::expm1(late)) : 0;
    for (const Index move : seen.drives[i].moves) {
      const Index row = std::min(move + first, seen.rows());
      rows.segment(row, std::min(neighbours + 1, seen.rows() - row)).setConstant(true);
    }
  }
  return rows;
}

/// Spikes that follow the input's moves more often than by chance are the plant's own.
Mask without_responses(const Mask& wild, const Mask& stirred) {
  const auto count = static_cast<double>(wild.count());
  const double share = static_cast<double>(stirred.count()) / static_cast<double>(stirred.size());
  const double excess = static_cast<double>((wild && stirred).count()) - share * count;
  const bool follow = excess > 1 + 3 * std::sqrt(count * share * (1 - share));
  return follow ? Mask(wild && !stirred) : wild;
}

}  // namespace

Vector explained(const Fit& fit, Kind last) {
  Vector sum = fit.contribution(Kind::lag, last);
  sum.array() += fit.offset_row().dot(fit.weights());
  return sum;
}

double deepest_fold(const Fit& fit, const Plant& plant) {
  double fold = plant.sensor.is_straight() ? 0 : fold_of(plant.sensor, before_the_sensor(fit));
  for (const Drive& drive : fit.seen().drives) {
    const Curve& curve = plant.actuators[drive.input];
    if (curve.is_straight()) continue;
    fold = std::max(fold, fold_of(curve, drive.unit * levels_of(fit.seen(), drive)));
  }
  return fold;
}

Fit relinearised(Observations& seen, const Fit& fit) {
  Hypothesis hypothesis = fit.hypothesis();
  seen.linearisation = linearisation_at(fit);

  const double noise = std::sqrt(fit.variance());
  Effect& size = *std::ranges::find(hypothesis, Kind::size, &Effect::kind);
  size.shape[0] += std::log(noise / std::exchange(seen.noise, noise));
  size.shape[0] = std::max(size.shape[0], seen.prior.axes(Kind::size)[0].usual_low);
  size = seen.prior.clamped(size);

  double hidden = 0;
  for (const Effect& effect : hypothesis) {
    if (!is_driven(effect.kind)) continue;
    const double delay = seen.prior.branch(effect).delay;
    if (seen.drives[effect.input].switching * delay > seldom) hidden = std::max(hidden, delay);
  }
  for (Span& span : seen.spans) {
    span.first = span.segment.at_rest ? 0 : std::min<Index>(std::lround(hidden), span.length / 2);
  }
  seen.use_rows();
  return {seen, std::move(hypothesis)};
}

bool set_aside(Observations& seen, const Fit& fit, double& bar) {
  const Vector residuals = seen.values - explained(fit);
  Vector distance = Vector::Zero(seen.rows());
  std::vector<double> steps;
  double resolution = never;
  for (const Span& span : seen.spans) {
    std::vector<Index> rows;
    std::vector<double> own;
    for (Index t = span.begin + span.first; t < span.begin + span.length; ++t) {
      if (!seen.measured[t]) continue;
      if (!rows.empty()) {
        steps.push_back(std::abs(residuals[t] - own.back()));
        const double change = std::abs(seen.values[t] - seen.values[rows.back()]);
        if (change > 0) resolution = std::min(resolution, change);
      }
      rows.push_back(t);
      own.push_back(residuals[t]);
    }
    distance(rows) = distances(own);
  }
  const double length = std::max(usual_record, static_cast<double>(steps.size()));
  const double least = wild_steps * std::sqrt(std::log(length) / std::log(usual_record)) *
                       std::max(usual_step(std::move(steps), resolution),
                                std::sqrt(std::max(seen.least_variance, seen.declared_variance)));
  bar = std::max(least, std::min(bar, seen.wild.select(0, distance).maxCoeff()) / 4);
  const Mask wild = without_responses(distance.array() > bar, stirred(fit));
  if ((wild == seen.wild).all()) return false;
  seen.wild = wild;
  seen.use_rows();
  return true;
}

}  // namespace ltlpc::runtime::learned
