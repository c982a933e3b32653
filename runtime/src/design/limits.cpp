#include "design/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/free_signals.hpp"

namespace ltlpc::runtime {
namespace {

Index input_named(const compiler::Specification& spec, const std::string& name) {
  std::vector<std::string> names;
  for (const Index f : designed_signals(spec)) {
    if (names.emplace_back(spec.seen().inputs[f].name) == name) return f;
  }
  throw std::invalid_argument(
      fmt::format("a test range names {}, which is no input that an experiment sets; use {}",
                  grammar::ticked(name), grammar::alternatives(names)));
}

}  // namespace

InputLimits::InputLimits(const compiler::Specification& spec, const DesignOptions& options,
                         const Rows& disturbances)
    : admissible_{spec.seen().rest(), spec.seen().rest(), spec.seen().assumptions},
      hold_(options.hold),
      centre_(admissible_.lower.size()) {
  if (designed_signals(spec).empty()) {
    throw std::invalid_argument(
        "an experiment has nothing to set; declare a `setpoint`, or an `input` with no controller");
  }
  for (const Index i : designed_signals(spec)) {
    admissible_.lower[i] = spec.seen().inputs[i].lower;
    admissible_.upper[i] = spec.seen().inputs[i].upper;
  }
  solver::Polyhedron& faces = admissible_.faces;
  for (Index k = 0; k < faces.b.size() && disturbances.size() > 0; ++k) {
    if (faces.H(k, designed_signals(spec)).isZero(0)) continue;
    faces.b[k] -= std::max(0.0, (disturbances * faces.H.row(k).transpose()).maxCoeff());
  }
  std::set<Index> named;
  for (const auto& [name, lower, upper] : options.ranges) {
    const Index i = input_named(spec, name);
    if (!named.insert(i).second) {
      throw std::invalid_argument(fmt::format("'{}' has two test ranges; give one", name));
    }
    if (!(-1e100 <= lower && lower <= upper && upper <= 1e100)) {
      throw std::invalid_argument(fmt::format(
          "the test range of '{}' must run from low to high within ±1e100, not from {} to {}", name,
          lower, upper));
    }
    admissible_.lower[i] = lower;
    admissible_.upper[i] = upper;
  }
  compiler::Specification free = spec.seen();
  free.assumptions = faces;
  set_ = free.inputs_within(admissible_.lower, admissible_.upper);
  Index total = 0;
  for (const auto& factor : set_.factors) {
    groups_.push_back({total, factor.vertices.rows()});
    total += factor.vertices.rows();
  }
  spokes_ = corners_.setZero(total, inputs());
  for (std::size_t g = 0; g < groups_.size(); ++g) {
    const auto& [axes, vertices] = set_.factors[g];
    const auto own = Eigen::seqN(groups_[g].first, groups_[g].count);
    const Eigen::RowVectorXd mean = vertices.colwise().mean();
    corners_(own, axes) = vertices;
    spokes_(own, axes) = vertices.rowwise() - mean;
    centre_(axes) = mean;
  }
  home_ = free.rest().cwiseMax(admissible_.lower).cwiseMin(admissible_.upper);
  if (!admissible_.contains(home_)) home_ = admissible_.nudged(home_, centre_).value_or(centre_);
}

Rows InputLimits::gauge() const {
  const Index count = admissible_.faces.b.size() + 2 * inputs();
  Rows normals(count, inputs());
  Vector limits(count);
  normals << Rows::Identity(inputs(), inputs()), -Rows::Identity(inputs(), inputs()),
      admissible_.faces.H;
  limits << admissible_.upper, -admissible_.lower, admissible_.faces.b;
  const Vector room = limits - normals * centre_;
  const Vector rounding =
      1e-13 * (normals.cwiseAbs() * corners_.cwiseAbs().colwise().maxCoeff().transpose());
  const Vector factors = (room.array() > rounding.array()).select(room.cwiseInverse(), 0);
  return factors.asDiagonal() * normals;
}

std::optional<Index> InputLimits::first_breach(const Rows& inputs) const {
  Index changed = 0;
  for (Index t = 0; t < inputs.rows(); ++t) {
    if (t > 0 && inputs.row(t) == inputs.row(t - 1)) continue;
    if ((t > 0 && t - changed < hold_) || !admissible_.contains(inputs.row(t))) return t;
    changed = t;
  }
  return std::nullopt;
}

Rows InputLimits::admitted(Rows inputs) const {
  Eigen::RowVectorXd wanted;
  for (Index t = 0; t < inputs.rows(); ++t) {
    if (t > 0 && inputs.row(t) == wanted) {
      inputs.row(t) = inputs.row(t - 1);
      continue;
    }
    wanted = inputs.row(t);
    const std::optional<Vector> inside = admissible_.nudged(wanted, centre_);
    if (!inside) {
      throw std::invalid_argument(
          "no input in floating point meets the assumptions exactly; give their equalities a "
          "little room");
    }
    inputs.row(t) = *inside;
  }
  return inputs;
}

Rows InputLimits::parked(Rows inputs) const {
  // It stays there for a hold too, if the experiment can spare that, since another may follow.
  const Index last = inputs.rows() - (inputs.rows() >= 4 * hold_ ? hold_ : 1);
  Index changed = std::max<Index>(last - 1, 0);
  while (changed > 0 && inputs.row(changed) == inputs.row(changed - 1)) --changed;
  inputs.bottomRows(inputs.rows() - (last - changed < hold_ ? changed : last)).rowwise() =
      home_.transpose();
  return inputs;
}

}  // namespace ltlpc::runtime
