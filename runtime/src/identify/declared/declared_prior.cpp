#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "identify/declared/evidence.hpp"
#include "identify/kernels.hpp"
#include "ltlpc/solver/orthogonal.hpp"

namespace ltlpc::runtime {
namespace {

/// τ for the unknown starts: the size that the prior gives the response, or the output's if larger.
double start_size(const Regression& regression, const solver::Gaussian& prior) {
  const Structure& structure = regression.structure();
  const Vector powers = prior.mean.cwiseAbs2() + prior.factor.rowwise().squaredNorm();
  const double expected = powers.head(structure.states()).dot(structure.scale.cwiseAbs2());
  const SignalStatistics& values = regression.data().outputs[regression.output()];
  return std::sqrt(std::max({expected / static_cast<double>(structure.states()),
                             std::pow(values.deviation, 2), regression.least_variance()}));
}

}  // namespace

Update condition(const Regression& regression, const Setting& setting,
                 const solver::Gaussian& belief, Index first) {
  const Index weights = regression.structure().weights();
  const auto centred = [&](const solver::Gaussian& law) {
    return regression.centred(
        {law.mean.segment(first, weights), law.factor.middleRows(first, weights)});
  };
  Update update{belief};
  solver::Gaussian& result = update.belief;
  if (!regression.structure().model.offset) {
    // Only the first column is to move the centred offset, whose prior can be vastly wider than the
    // rest, and would otherwise swamp every column.
    solver::Reflection(centred(belief).factor.row(weights - 1)).turn(result.factor);
  }
  const solver::Gaussian prior = centred(result);

  Rows work;
  const Index corner = regression.corner();
  update.log_determinant =
      regression.integrate_starts(setting.start_deviations(regression.structure()), work);
  const Matrix gram =
      work.block(corner, corner, weights + 1, weights + 1).selfadjointView<Eigen::Upper>();
  update.rank = eliminate(work, corner, corner + weights).rank;
  update.least_squares = std::max(0.0, work(corner + weights, corner + weights));

  // With weights = mean + factor·z, the prior on z is the identity, however singular the belief.
  const Index free = prior.factor.cols();
  Matrix change = Matrix::Zero(weights + 1, free + 1);
  change.topRows(weights) << prior.factor, -prior.mean;
  change(weights, free) = 1;
  work.setZero(free + 1, padded(free + 1));
  work.leftCols(free + 1) = Matrix(change.transpose() * (gram * change)) / setting.variance;
  work.diagonal().head(free).array() += 1;
  update.log_determinant += eliminate(work, 0, free).log_product;
  const Vector z = back_substitute(work, 0, free);
  result.mean += result.factor * z;
  result.factor *= inverse_factor(work, 0, free);

  // At the posterior mean, since the last pivot loses its digits when the prior mean is far off.
  Vector residual(weights + 1);
  residual << -(prior.mean + prior.factor * z), 1;
  update.surprise =
      std::max(0.0, residual.dot(gram * residual)) + setting.variance * z.squaredNorm();
  return update;
}

std::vector<Setting> declared_settings(const Regression& regression,
                                       const solver::Gaussian& prior) {
  const double size = start_size(regression, prior);
  if (const auto variance = regression.known_variance()) {
    return {{.size = size / std::sqrt(*variance), .variance = *variance}};
  }
  const auto setting_at = [&](double log_variance) {
    return Setting{.size = size * std::exp(-log_variance / 2), .variance = std::exp(log_variance)};
  };
  const auto at = [&](double log_variance) {
    Setting setting = setting_at(log_variance);
    const Update update = condition(regression, setting, prior, 0);
    const double squares = update.surprise + regression.count() * regression.least_variance();
    setting.log_weight =
        -(update.log_determinant + regression.count() * log_variance + squares / setting.variance) /
        2;
    return setting;
  };
  // The noise lies between what the best weights leave and what the prior's mean does. A prior that
  // the records contradict gives a peak near each.
  const auto log_mean = [&](double squares) {
    return std::log(squares / regression.count() + regression.least_variance());
  };
  const double lowest =
      log_mean(condition(regression, setting_at(log_mean(0)), prior, 0).least_squares);
  const double highest =
      log_mean(condition(regression, setting_at(log_mean(0) + 200), prior, 0).surprise);
  double peak = lowest;
  double height = at(peak).log_weight;
  for (int step = 1; lowest + 2 * step < highest + 2; ++step) {
    const double here = at(lowest + 2 * step).log_weight;
    if (here > height) std::tie(peak, height) = std::pair(lowest + 2 * step, here);
  }
  const auto depth = [&](double shift) { return -at(peak + shift).log_weight; };
  peak += boost::math::tools::brent_find_minima(depth, -2.0, 2.0, 14).first;

  const double step = std::sqrt(2 / regression.count()) / 2;
  std::vector<Setting> settings{at(peak)};
  height = settings.front().log_weight;
  for (const int direction : {-1, 1}) {
    for (int k = 1; k <= 100 && (k == 1 || settings.back().log_weight > height - 9); ++k) {
      settings.push_back(at(peak + direction * k * step));
    }
  }
  std::ranges::sort(settings, {}, &Setting::variance);
  return settings;
}

}  // namespace ltlpc::runtime
