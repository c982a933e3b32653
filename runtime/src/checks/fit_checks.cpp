#include <fmt/format.h>

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "checks/checks.hpp"

namespace ltlpc::runtime {
namespace {

using enum Check::Status;

/// The chance of a larger χ². Far out it is 0, where the series for it would overflow.
double chi_square_tail(double value, double freedom) {
  if (freedom < 1 || value < freedom / 2) return 1;
  if (!(value < 2 * freedom + 1000)) return 0;
  return boost::math::gamma_q(freedom / 2, value / 2);
}

Check dynamics_check(const std::string& output, const Finding& finding, bool declared) {
  if (finding.status == ok) {
    return {"dynamics", ok, fmt::format("Past inputs explain no more of '{}'.", output)};
  }
  return {"dynamics", finding.status,
          fmt::format("The model misses part of how '{}' responds: past inputs and a constant "
                      "explain {:.0f}% of what it leaves over. {}",
                      output, finding.percent,
                      declared ? "Change its order, poles, delay or offset, or remove the model "
                                 "statement to have one learned."
                               : "The plant may have several resonances, or run under feedback. "
                                 "Record it open-loop, or declare a model that has its modes.")};
}

Check linearity_check(const std::string& output, const Finding& finding) {
  if (finding.status == ok) {
    return {"linearity", ok, fmt::format("'{}' shows no marked curvature.", output)};
  }
  return {"linearity", finding.status,
          fmt::format("'{}' is not linear over the range tested: curves in the input or the output "
                      "explain {:.0f}% of what the model leaves over. Test and verify a narrower "
                      "range, or undo the curve in the record.",
                      output, finding.percent)};
}

Check outlier_check(const Task& task, const ResidualSums& sums, double variance) {
  const std::string& output = task.data.spec->outputs[task.output].name;
  const double deviations = sums.largest / std::sqrt(variance);
  if (deviations < 7) return {"outliers", ok, fmt::format("'{}' has no wild measurement.", output)};
  return {
      "outliers", warning,
      fmt::format("'{}' is {:.3g} from the model in data row {} of {}, which is {:.0f} times the "
                  "noise. If that is a glitch, empty its cell.",
                  output, sums.largest, sums.row + 1, task.data.segments[sums.segment].record->name,
                  deviations)};
}

Check colour_check(const std::string& output, const ResidualSums& sums, double variance) {
  const double correlation = sums.products / std::max(1.0, sums.pairs) / variance;
  const bool real = chi_square_tail(correlation * correlation * sums.pairs, 1) < significance;
  if (!real || std::abs(correlation) <= 0.15) {
    return {"noise colour", ok, fmt::format("The noise on '{}' looks white.", output)};
  }
  return {"noise colour", std::abs(correlation) > 0.3 ? misfit : warning,
          fmt::format("The noise on '{}' is declared white, but neighbouring residuals correlate "
                      "at {:.2f}. Remove the noise statement to have its colour learned.",
                      output, correlation)};
}

Check level_check(const std::string& output, const Residuals::Share& own, double declared) {
  const double found = own.after / std::max(1.0, own.freedom);
  if (found <= 1.2 * declared ||
      chi_square_tail(own.after / declared, own.freedom) >= significance) {
    return {"noise level", ok, fmt::format("'{}' is no noisier than declared.", output)};
  }
  return {"noise level", found > 1.5 * declared ? misfit : warning,
          fmt::format("The residuals of '{}' have variance {:.3g}, {:.3g} times the declared one. "
                      "Raise it, or write noise white() to have it learned.",
                      output, found, found / declared)};
}

}  // namespace

Finding judge(const Residuals::Share& share, double least) {
  if (share.terms < 1 || share.freedom < 5 || share.after >= share.before) return {};
  const double chance = share.terms * share.after / share.freedom;
  const double part = (share.before - share.after - chance) /
                      std::max(share.before, least * (share.freedom + share.terms));
  if (part < 0.03) return {ok, 100 * std::max(0.0, part)};
  const double p =
      boost::math::ibeta(share.freedom / 2, share.terms / 2, share.after / share.before);
  return {p >= significance ? ok : part < 0.1 ? warning : misfit, 100 * part};
}

std::vector<Check> residual_checks(const Task& task, const Explorer& explorer,
                                   const Residuals& residuals) {
  const compiler::Specification& spec = *task.data.spec;
  const std::string& output = spec.outputs[task.output].name;
  const auto regression = explorer.regression(explorer.best());
  const std::optional<double> declared = regression->known_variance();
  const double least = declared.value_or(10 * regression->least_variance());
  const double variance = std::max(least, residuals.sums.squares / regression->count());
  std::vector<Check> checks{
      dynamics_check(output, judge(residuals.lags, least), spec.model.has_value()),
      linearity_check(output, judge(residuals.curves, least)),
      outlier_check(task, residuals.sums, variance)};
  if (spec.noise) checks.push_back(colour_check(output, residuals.sums, variance));
  if (declared) checks.push_back(level_check(output, residuals.own, *declared));
  return checks;
}

Check prior_check(const std::string& output, const PriorConflict& conflict) {
  const auto freedom = static_cast<double>(conflict.freedom);
  const double p = chi_square_tail(conflict.chi_square, freedom);
  if (p >= significance) {
    return {"prior", ok, fmt::format("The records of '{}' agree with the prior.", output)};
  }
  return {
      "prior", p < 1e-6 ? misfit : warning,
      fmt::format("The records put the parameters of '{}' {:.3g} standard deviations from the "
                  "prior, where about {:.2g} is usual. Correct or widen the prior, or remove it.",
                  output, std::sqrt(conflict.chi_square), std::sqrt(freedom))};
}

}  // namespace ltlpc::runtime
