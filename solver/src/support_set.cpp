#include "ltlpc/solver/support_set.hpp"

#include <cmath>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver {

Tightest tightest(const SupportSet& set, const Vector& point) {
  const Vector values = set.rows * point + set.constants;
  const Vector opposite = -values;
  const Index width = set.step_set.dimension();
  const Index starts = set.start_set.dimension();
  Tightest best;
  for (const SupportSet::Chain& chain : set.chains) {
    double up = 0;
    double down = 0;
    Index step = 0;
    for (const SupportSet::Bound& bound : chain.bounds) {
      for (; step < bound.length; ++step) {
        up += set.step_set.support(values.segment(chain.first_row + step * width, width));
        down += set.step_set.support(opposite.segment(chain.first_row + step * width, width));
      }
      const double start = set.start_set.support(values.segment(bound.fixed + 1, starts));
      const double slack = 0 - (start + (bound.sign > 0 ? up : down) + values[bound.fixed]);
      if (!std::isfinite(slack)) {
        throw LimitError("the signals overflow; use smaller numbers or a shorter horizon");
      }
      if (slack < best.slack || (slack == best.slack && bound.strict && !best.bound->strict)) {
        best = {slack, &chain, &bound};
      }
    }
  }
  return best;
}

Vector tangent(const SupportSet& set, const Tightest& worst, const Vector& point) {
  const Vector values = set.rows * point + set.constants;
  const SupportSet::Bound& bound = *worst.bound;
  const Index width = set.step_set.dimension();
  const Index starts = set.start_set.dimension();
  Vector weights = Vector::Zero(values.size());
  for (Index step = 0, row = worst.chain->first_row; step < bound.length; ++step, row += width) {
    weights.segment(row, width) =
        bound.sign * set.step_set.farthest(bound.sign * values.segment(row, width));
  }
  weights[bound.fixed] = 1;
  weights.segment(bound.fixed + 1, starts) =
      set.start_set.farthest(values.segment(bound.fixed + 1, starts));
  return weights;
}

SupportSet preimage(const SupportSet& set, const AffineMap& map) {
  const Rows slopes = set.rows * map.linear;
  return {set.step_set, set.start_set, set.chains, slopes.sparseView(0, 0),
          set.rows * map.shift + set.constants};
}

}  // namespace ltlpc::solver
