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

/// Left to right, as a reader of the file would add it up.
template <class Number>
Number weighted_sum(const Eigen::Ref<const Eigen::RowVectorXd>& weights, const Vector& u) {
  Number sum = 0;
  for (Index i = 0; i < u.size(); ++i) sum += Number{weights[i]} * Number{u[i]};
  return sum;
}

}  // namespace

InputLimits::InputLimits(const compiler::Specification& spec, const DesignOptions& options)
    : assumptions_(spec.assumptions),
      lower_(std::ssize(spec.inputs)),
      upper_(lower_.size()),
      hold_(options.hold),
      centre_(lower_.size()) {
  for (Index i = 0; i < inputs(); ++i) {
    lower_[i] = spec.inputs[i].lower;
    upper_[i] = spec.inputs[i].upper;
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
    lower_[i] = lower;
    upper_[i] = upper;
  }
  set_ = spec.inputs_within(lower_, upper_);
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
}

Rows InputLimits::gauge() const {
  const Index count = assumptions_.b.size() + 2 * inputs();
  Rows normals(count, inputs());
  Vector limits(count);
  normals << Rows::Identity(inputs(), inputs()), -Rows::Identity(inputs(), inputs()),
      assumptions_.H;
  limits << upper_, -lower_, assumptions_.b;
  const Vector room = limits - normals * centre_;
  const Vector rounding =
      1e-13 * (normals.cwiseAbs() * corners_.cwiseAbs().colwise().maxCoeff().transpose());
  const Vector factors = (room.array() > rounding.array()).select(room.cwiseInverse(), 0);
  return factors.asDiagonal() * normals;
}

bool InputLimits::contains(const Vector& u, bool strictly) const {
  if (u != clamped(u)) return false;
  for (Index row = 0; row < assumptions_.b.size(); ++row) {
    const auto normal = assumptions_.H.row(row);
    if (weighted_sum<double>(normal, u) > assumptions_.b[row]) return false;
    if (strictly && weighted_sum<long double>(normal, u) > assumptions_.b[row]) return false;
  }
  return true;
}

Vector InputLimits::clamped(const Vector& u) const { return u.cwiseMax(lower_).cwiseMin(upper_); }

std::optional<Index> InputLimits::first_breach(const Rows& inputs) const {
  Index changed = 0;
  for (Index t = 0; t < inputs.rows(); ++t) {
    if (t > 0 && inputs.row(t) == inputs.row(t - 1)) continue;
    if ((t > 0 && t - changed < hold_) || !contains(inputs.row(t), false)) return t;
    changed = t;
  }
  return std::nullopt;
}

/// Solves each broken assumption for one of its inputs; `turn` picks which.
Vector InputLimits::onto_broken_faces(Vector u, Index turn) const {
  for (Index pass = 0; pass < inputs(); ++pass) {
    for (Index row = 0; row < assumptions_.b.size(); ++row) {
      const auto normal = assumptions_.H.row(row);
      if (weighted_sum<double>(normal, u) <= assumptions_.b[row]) continue;
      Index i = turn % inputs();
      while (normal[i] == 0) i = (i + 1) % inputs();
      u[i] = 0;
      u[i] = (assumptions_.b[row] - weighted_sum<double>(normal, u)) / normal[i];
    }
  }
  return u;
}

std::optional<Vector> InputLimits::pulled_inside(const Vector& u) const {
  const auto pulled = [&](int step) {
    return clamped(u + std::ldexp(1, step - 53) * (centre_ - u));
  };
  if (contains(clamped(u), true)) return clamped(u);
  for (int step = 0; step < 24; ++step) {
    if (const Vector near = pulled(step); contains(near, true)) return near;
  }
  // The set is flat, as under u1 + u2 == 1, and only some doubles lie on it.
  for (int step = 0; step <= 53; ++step) {
    for (Index turn = 0; turn < inputs(); ++turn) {
      if (Vector near = onto_broken_faces(pulled(step), turn); contains(near, false)) return near;
    }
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
    const std::optional<Vector> inside = pulled_inside(wanted);
    if (!inside) {
      throw std::invalid_argument(
          "no input in floating point meets the assumptions exactly; give their equalities a "
          "little room");
    }
    inputs.row(t) = *inside;
  }
  return inputs;
}

}  // namespace ltlpc::runtime
