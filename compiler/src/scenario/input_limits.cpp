#include "scenario/input_limits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace ltlpc::compiler {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Takes coefficient·x ≤ limit into the range of x.
void narrow(double coefficient, double limit, double& low, double& high) {
  double end = limit / std::abs(coefficient);
  if (std::fma(end, std::abs(coefficient), -limit) < 0) end = std::nextafter(end, unlimited);
  if (coefficient > 0) high = std::min(high, end);
  if (coefficient < 0) low = std::max(low, 0 - end);
}

}  // namespace

std::vector<Restriction> with_assumptions(const Specification& spec,
                                          std::vector<Restriction> premise) {
  for (Index row = 0; row < spec.assumptions.H.rows(); ++row) {
    Comparison inequality{{}, spec.assumptions.b[row], false};
    for (Index input = 0; input < spec.assumptions.H.cols(); ++input) {
      const double coefficient = spec.assumptions.H(row, input);
      if (coefficient == 0) continue;
      inequality.terms.push_back({Term::Kind::input, input, 0, coefficient});
      inequality.limit -= coefficient * spec.inputs[input].rest;
    }
    // Rest is admissible, whatever the rounding.
    inequality.limit = std::max(inequality.limit, 0.0);
    premise.push_back({std::move(inequality), {{0, forever}}});
  }
  return premise;
}

bool is_equality(const Restriction& half, const std::vector<Restriction>& all) {
  const Comparison wanted = half.comparison.opposite();
  return !half.comparison.strict && std::ranges::any_of(all, [&](const Restriction& other) {
    return !other.comparison.strict && other.comparison.limit == wanted.limit &&
           other.comparison.terms == wanted.terms && other.times == half.times &&
           other.period == half.period;
  });
}

InputLimits::InputLimits(const Specification& spec, const std::vector<Restriction>& restrictions,
                         Index horizon)
    : lower(horizon + 1, spec.inputs.size()),
      upper(horizon + 1, spec.inputs.size()),
      fall(Rows::Constant(horizon + 1, lower.cols(), -unlimited)),
      rise(-fall) {
  for (Index i = 0; i < lower.cols(); ++i) {
    lower.col(i).setConstant(spec.inputs[i].lower - spec.inputs[i].rest);
    upper.col(i).setConstant(spec.inputs[i].upper - spec.inputs[i].rest);
  }
  for (const Restriction& restriction : restrictions) {
    const Comparison& comparison = restriction.comparison;
    const bool is_rate = comparison.is_rate();
    bool is_other = false;
    restriction.for_each_time(horizon, [&](Index time) {
      const auto begun = [&](const Term& term) { return term.lag <= time; };
      const auto term = std::ranges::find_if(comparison.terms, begun);
      const Index count = std::ranges::count_if(comparison.terms, begun);
      if (count == 0) {
        broken = broken || comparison.limit < 0 || (comparison.limit == 0 && comparison.strict);
      } else if (count == 1 || is_rate) {
        narrow(term->coefficient, comparison.limit,
               (count == 1 ? lower : fall)(time - term->lag, term->signal),
               (count == 1 ? upper : rise)(time - term->lag, term->signal));
      } else {
        is_other = true;
      }
    });
    if (is_other) others.push_back(restriction);
  }
}

bool InputLimits::is_held(Index time, Index input) const {
  if (time == 0) return false;
  const double value = lower(time, input);
  return (fall(time, input) >= 0 && rise(time, input) <= 0) ||
         (upper(time, input) == value && lower(time - 1, input) == value &&
          upper(time - 1, input) == value);
}

}  // namespace ltlpc::compiler
