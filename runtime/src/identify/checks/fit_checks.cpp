#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "identify/checks/checks.hpp"

namespace ltlpc::runtime {
namespace {

using enum Status;

/// The chance of a larger χ². Far out it is 0, where the series for it would overflow.
double chi_square_tail(double value, double freedom) {
  if (freedom < 1 || value < freedom / 2) return 1;
  if (!(value < 2 * freedom + 1000)) return 0;
  return boost::math::gamma_q(freedom / 2, value / 2);
}

Finding outlier_check(const Account& account, const ResidualSums& sums, double variance,
                      std::span<const Record> records) {
  const double deviation = std::sqrt(variance);
  if (sums.largest < 7 * deviation) return {Cause::outliers, ok, account.output};
  const auto record =
      static_cast<std::size_t>(account.data->segments[sums.segment].record - records.data());
  const RowSpan row{record, sums.row, sums.row};
  return {Cause::outliers, warning, account.output, {}, sums.largest, deviation, row};
}

/// The correlation of neighbouring residuals; 0 unless it is beyond chance.
double neighbour_correlation(const ResidualSums& sums, double variance) {
  const double correlation = sums.products / std::max(1.0, sums.pairs) / variance;
  const bool real = chi_square_tail(correlation * correlation * sums.pairs, 1) < significance;
  return real ? correlation : 0;
}

Finding colour_check(Index output, double correlation) {
  const double size = std::abs(correlation);
  const Status status = size > 0.3 ? misfit : size > 0.15 ? warning : ok;
  return {Cause::noise_colour, status, output, {}, correlation};
}

/// What is left of an output is plainly no white noise once neighbours correlate by a half.
Finding fit_check(Index output, double fit, double correlation) {
  return {Cause::fit, fit < 0.05 && correlation > 0.5 ? warning : ok, output, {}, fit};
}

/// No two runs of a real plant are quite alike, and a verdict already covers their gains.
Finding agreement_check(Index output, const Residuals::Share& parts, double least) {
  Finding finding = judge(Cause::agreement, output, parts, least);
  if (finding.status == misfit && finding.size < 0.3) finding.status = warning;
  return finding;
}

/// Curves are weighed about one fit, which is right for mild ones. A cubic that stands in for a
/// saturation falls a little at its ends.
Finding linearity_check(const Account& account, const Residuals::Share& curves, double least) {
  const Finding finding = judge(Cause::linearity, account.output, curves, least);
  if (account.fold < 0.15) return finding;
  return {Cause::linearity, misfit, account.output, {}, finding.size, account.fold};
}

Finding level_check(Index output, const Residuals::Share& own, double declared) {
  const double found = own.after / std::max(1.0, own.freedom);
  const bool real =
      found > 1.2 * declared && chi_square_tail(own.after / declared, own.freedom) < significance;
  const Status status = !real ? ok : found > 1.5 * declared ? misfit : warning;
  return {Cause::noise_level, status, output, {}, found, declared};
}

}  // namespace

Finding judge(Cause check, Index output, const Residuals::Share& share, double least) {
  if (share.terms < 1 || share.freedom < 5 || share.after >= share.before) {
    return {check, ok, output};
  }
  const double chance = share.terms * share.after / share.freedom;
  const double part = (share.before - share.after - chance) /
                      std::max(share.before, least * (share.freedom + share.terms));
  if (part < 0.03) return {check, ok, output, {}, std::max(0.0, part)};
  const double p =
      boost::math::ibeta(share.freedom / 2, share.terms / 2, share.after / share.before);
  return {check, p >= significance ? ok : part < 0.1 ? warning : misfit, output, {}, part};
}

std::vector<Finding> residual_checks(const Account& account, const Residuals& residuals,
                                     std::span<const Record> records) {
  const Index output = account.output;
  const auto& noise = account.data->spec->noise;
  const bool known = noise && noise->variance;
  const double least = known ? std::max((*noise->variance)[output], account.least_variance)
                             : 10 * account.least_variance;
  const ResidualSums& sums = residuals.sums;
  const double variance = std::max(least, sums.squares / std::max(1.0, sums.count));
  const double correlation = neighbour_correlation(sums, variance);
  std::vector<Finding> findings{judge(Cause::dynamics, output, residuals.lags, least),
                                linearity_check(account, residuals.curves, least),
                                agreement_check(output, residuals.parts, least),
                                outlier_check(account, sums, variance, records),
                                fit_check(output, residuals.fit(), correlation)};
  if (noise) findings.push_back(colour_check(output, correlation));
  if (known) findings.push_back(level_check(output, residuals.own, least));
  return findings;
}

Finding prior_check(Index output, const PriorConflict& conflict) {
  const auto freedom = static_cast<double>(conflict.freedom);
  const double p = chi_square_tail(conflict.chi_square, freedom);
  const Status status = p < 1e-6 ? misfit : p < significance ? warning : ok;
  return {Cause::prior, status, output, {}, std::sqrt(conflict.chi_square), std::sqrt(freedom)};
}

}  // namespace ltlpc::runtime
