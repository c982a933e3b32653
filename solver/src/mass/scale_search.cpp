#include "mass/scale_search.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <limits>

#include "mass/integrate.hpp"

namespace ltlpc::solver {
namespace {

/// The normal quantile of a mass. It is nearly linear in the scale, where the mass is not.
double deviations(double inside, double outside) {
  const double tail = std::clamp(std::min(inside, outside), 1e-300, 0.5);
  return std::copysign(boost::math::quantile(boost::math::normal(), tail), inside - outside);
}

}  // namespace

double search_scale(SupportSet set, const Distribution& distribution, double level, double guess,
                    const Execution& execution) {
  const Polytope steps = set.step_set;
  const double wanted = deviations(level, 1 - level);
  // A relative error e in a tail at b deviations moves the scale by about e/b² or less.
  const double fine = std::min(0.025, 0.001 * std::max(1.0, wanted * wanted));
  const auto surplus = [&](double log_scale) {
    for (std::size_t f = 0; f < steps.factors.size(); ++f) {
      set.step_set.factors[f].vertices = std::exp(log_scale) * steps.factors[f].vertices;
    }
    double found = 0;
    for (const double relative : {0.05, fine}) {
      const Mass mass = integrate(set, distribution, {1, relative}, execution);
      found = deviations(mass.inside, mass.outside) - wanted;
      if (mass.error == 0 || std::abs(found) > 0.2) break;
    }
    return found;
  };
  const double start = guess > 0 && std::isfinite(guess) ? std::log(guess) : 0;
  std::pair<double, double> near{start, surplus(start)};
  const bool upwards = near.second >= 0;
  // The bracket widens until it spans a factor of 1e18.
  for (double step = 0.04; step < 50; step *= 4) {
    const double x = start + (upwards ? step : -step);
    std::pair<double, double> far{x, surplus(x)};
    if ((far.second >= 0) == upwards) {
      near = far;
      continue;
    }
    if (!upwards) std::swap(near, far);
    std::uintmax_t rounds = 40;
    const auto [low, high] = boost::math::tools::toms748_solve(
        surplus, near.first, far.first, near.second, far.second,
        [](double a, double b) { return b - a < 1e-3; }, rounds);
    return std::exp((low + high) / 2);
  }
  return upwards ? std::numeric_limits<double>::infinity() : 0;
}

}  // namespace ltlpc::solver
