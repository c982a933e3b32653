#include <algorithm>
#include <array>
#include <cmath>

#include "identify/declared/evidence.hpp"
#include "identify/kernels.hpp"

namespace ltlpc::runtime {
namespace {

constexpr std::array decays{1.0, 0.8, 0.55, 0.3};
/// Sizes are 10^(step / 4): from a tenth of the noise up to what double precision can show.
constexpr int first_step = -4;
constexpr int last_step = 32;
/// Settings this far below the best in log weight are left out.
constexpr double negligible = 7;

/// The prior that is scaled to the records, at one decay.
class Ridge {
 public:
  Ridge(const Regression& regression, double decay)
      : regression_(regression),
        decay_(decay),
        starts_(regression.structure().start_deviations(decay)),
        weights_(regression.structure().weight_deviations(decay, regression.data().input_scale)),
        proper_(weights_.size() - (regression.structure().model.offset ? 0 : 1)),
        log_variances_(2 * weights_.head(proper_).array().log().sum()) {}

  Setting solve(double size) {
    const Index first = regression_.corner();
    const Index last = first + weights_.size();
    double log_determinant = regression_.integrate_starts(size * starts_, work_);
    work_.diagonal().segment(first, proper_).array() +=
        (size * weights_.head(proper_)).array().square().inverse();
    log_determinant += eliminate(work_, first, last).log_product + log_variances_ +
                       2 * static_cast<double>(proper_) * std::log(size);
    const double squares = std::max(work_(last, last), 0.0);
    if (const auto variance = regression_.known_variance()) {
      return {decay_, size, *variance, 0, -(log_determinant + squares / *variance) / 2};
    }
    const double freedom = regression_.count() - static_cast<double>(weights_.size() - proper_);
    const double variance = squares / freedom + regression_.least_variance();
    return {decay_, size, variance, freedom, -(log_determinant + freedom * std::log(variance)) / 2};
  }

  /// For the last size solved, in centred units and under noise of this variance.
  [[nodiscard]] solver::Gaussian posterior(double variance) const {
    const Index first = regression_.corner();
    const Index last = first + weights_.size();
    return {back_substitute(work_, first, last),
            std::sqrt(variance) * inverse_factor(work_, first, last)};
  }

 private:
  const Regression& regression_;
  double decay_;
  Vector starts_;
  Vector weights_;
  /// The weights before the offset, whose prior is flat.
  Index proper_;
  double log_variances_;
  Rows work_;
};

double size_at(int step) { return std::pow(10.0, step / 4.0); }

/// Appends the sizes on both sides of `start`, up the slope and on until they are negligible beside
/// `best`. Returns the step of the heaviest.
int walk(Ridge& ridge, int start, double& best, std::vector<Setting>& settings) {
  settings.push_back(ridge.solve(size_at(start)));
  const double at_start = settings.back().log_weight;
  double peak = at_start;
  int peak_step = start;
  for (const int direction : {1, -1}) {
    double previous = at_start;
    for (int step = start + direction; first_step <= step && step <= last_step; step += direction) {
      settings.push_back(ridge.solve(size_at(step)));
      const double here = settings.back().log_weight;
      if (here > peak) {
        peak = here;
        peak_step = step;
      }
      if (!(here >= previous) && !(here >= std::max(best, peak) - negligible)) break;
      previous = here;
    }
  }
  best = std::max(best, peak);
  return peak_step;
}

int coarse_peak(Ridge& ridge) {
  int peak_step = 0;
  double peak = -std::numeric_limits<double>::infinity();
  for (int step = first_step + 2; step <= last_step; step += 5) {
    const double here = ridge.solve(size_at(step)).log_weight;
    if (here > peak) {
      peak = here;
      peak_step = step;
    }
  }
  return peak_step;
}

}  // namespace

std::vector<Setting> scaled_settings(const Regression& regression) {
  const bool series = !regression.structure().depth.isZero(0);
  std::vector<Setting> settings;
  double best = -std::numeric_limits<double>::infinity();
  int step = 0;
  for (const double decay : std::span(decays).first(series ? decays.size() : 1)) {
    Ridge ridge(regression, decay);
    step = walk(ridge, settings.empty() ? coarse_peak(ridge) : step, best, settings);
  }
  std::erase_if(settings, [&](const Setting& s) { return s.log_weight < best - negligible; });
  return settings;
}

solver::Gaussian scaled_posterior(const Regression& regression, const Setting& setting) {
  Ridge ridge(regression, setting.decay);
  ridge.solve(setting.size);
  return regression.in_plant_units(ridge.posterior(setting.variance));
}

const Setting& heaviest(std::span<const Setting> settings) {
  return *std::ranges::max_element(settings, {}, &Setting::log_weight);
}

double log_total(std::span<const Setting> settings) {
  const double peak = heaviest(settings).log_weight;
  double sum = 0;
  for (const Setting& setting : settings) sum += std::exp(setting.log_weight - peak);
  return peak + std::log(sum);
}

}  // namespace ltlpc::runtime
