#include "design/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ltlpc/grammar/spelling.hpp"

namespace ltlpc::runtime {
namespace {

Index input_named(const compiler::Specification& spec, const std::string& name) {
  std::vector<std::string> names;
  for (const compiler::Input& input : spec.inputs) names.push_back(input.name);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw std::invalid_argument(fmt::format("a test range names {}, which is no input; use {}",
                                          grammar::ticked(name), grammar::alternatives(names)));
}

}  // namespace

InputLimits::InputLimits(const compiler::Specification& spec, const DesignOptions& options)
    : admissible_{spec.rest(), spec.rest(), spec.assumptions},
      hold_(options.hold),
      centre_(std::ssize(spec.inputs)) {
  for (Index i = 0; i < inputs(); ++i) {
    admissible_.lower[i] = spec.inputs[i].lower;
    admissible_.upper[i] = spec.inputs[i].upper;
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
  set_ = spec.inputs_within(admissible_.lower, admissible_.upper);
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
  home_ = spec.rest().cwiseMax(admissible_.lower).cwiseMin(admissible_.upper);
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
