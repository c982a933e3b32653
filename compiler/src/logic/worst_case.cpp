#include "logic/worst_case.hpp"

#include <algorithm>
#include <cmath>

#include "logic/plant_units.hpp"
#include "ltlpc/solver/admissible.hpp"

namespace ltlpc::compiler::logic {
namespace {

/// From rest, the bound stands for every earlier time of its comparison too. This finds the first
/// of them at which the older inputs, left out, would change neither the margin's first 9 digits
/// nor its sign. The last bound of a response that was cut also stands for every later time.
Index earliest_time(const Property& property, const solver::Tightest& worst, const Vector& gains,
                    bool from_rest) {
  const double spare = 1e-9 * std::min(std::abs(worst.slack), gains.sum());
  Index time = gains.size() - 1;
  for (double lost = gains[time]; from_rest && time > 0 && lost <= spare; lost += gains[time])
    --time;
  const auto& times =
      std::ranges::find(property.convex, worst.bound->label, &Obligation::node)->times;
  return std::max(time, std::ranges::lower_bound(times, time, {}, &Interval::last)->first);
}

/// A vertex of the input set in plant units. Where rounding puts it outside an assumption, it is
/// moved towards rest by a few units in the last place.
Vector admissible(const Specification& spec, const Vector& swing) {
  solver::AdmissibleSet set{swing, swing, spec.assumptions};
  Vector values = swing;
  for (Index i = 0; i < swing.size(); ++i) {
    values[i] = input_value(spec.inputs[i], swing[i]);
    set.lower[i] = spec.inputs[i].lower;
    set.upper[i] = spec.inputs[i].upper;
  }
  return spec.assumptions.H.rows() == 0 ? values
                                        : set.nudged(values, spec.rest(), 1e-14).value_or(values);
}

}  // namespace

Witness worst_case(const Specification& spec, const Property& property,
                   const solver::SupportSet& set, const solver::Tightest& worst,
                   const Vector& response) {
  const Vector values = set.rows * response + set.constants;
  const solver::SupportSet::Bound& bound = *worst.bound;
  const Index inputs = set.step_set.dimension();
  const Index states = spec.initial_set.dimension();
  const Rows weights =
      bound.sign * Rows::Map(values.data() + worst.chain->first_row, bound.length, inputs);
  Vector gains(bound.length);
  for (Index step = 0; step < bound.length; ++step)
    gains[step] = set.step_set.support(weights.row(step));

  Witness witness;
  witness.time = earliest_time(property, worst, gains, states == 0);
  witness.clock = property.clock;
  witness.comparison = comparison_text(spec, property.nodes[bound.label]);
  witness.failures = {{bound.label, witness.time}};
  witness.inputs = spec.rest().transpose().replicate(witness.time + 1, 1);
  for (Index step = 0; step <= witness.time; ++step) {
    // With `initial`, rest may not be admissible.
    if (states == 0 && (step >= bound.length || gains[step] <= 0)) continue;
    const Vector own = step < bound.length ? Vector(weights.row(step)) : Vector::Zero(inputs);
    witness.inputs.row(witness.time - step) = admissible(spec, set.step_set.farthest(own));
  }
  Vector start_weights = Vector::Zero(states);
  if (!spec.initial_set.is_point()) start_weights = values.segment(bound.fixed + 1, states);
  witness.initial_state = spec.initial_set.farthest(start_weights);
  return witness;
}

}  // namespace ltlpc::compiler::logic
