#include "identify/step_response.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "ltlpc/compiler/filter.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index longest_steps = 1 << 20;

/// A number that is linear in the parameters, and so normal under each component.
struct Normals {
  Vector means;
  Vector deviations;
};

/// One output and one input of a posterior.
class View {
 public:
  View(const Posterior& posterior, Index output, Index input) : input_(input) {
    std::tie(block_, output_) = block_of(posterior, output);
    if (input < 0 || input >= members().front().inputs()) {
      throw std::invalid_argument("there is no such input");
    }
  }

  [[nodiscard]] const std::vector<compiler::Model>& members() const { return block_->members; }
  [[nodiscard]] const auto& components() const { return block_->components; }

  /// The law of C·x + D·v under a component, for a unit step of the input that has come through the
  /// delay, and each row x of `states`.
  [[nodiscard]] solver::Gaussian outputs(const Posterior::Component& component, const Rows& states,
                                         bool with_spread) const {
    const compiler::Model& model = members()[component.member];
    const Index first = output_ * model.parameters_per_output();
    const Index direct = first + model.states() + input_;
    const auto& [mean, factor] = component.parameters;
    solver::Gaussian law{states * mean.segment(first, model.states())};
    law.mean.array() += model.feedthrough ? (*model.feedthrough)(output_, input_) : mean[direct];
    if (!with_spread) return law;
    law.factor = states * factor.middleRows(first, model.states());
    if (!model.feedthrough) law.factor.rowwise() += factor.row(direct);
    return law;
  }

  /// Calls visit(component, time, states) with the states under the step, in blocks, from the end
  /// of the delay up to `length`.
  void walk(Index length, const auto& visit) const {
    for (std::size_t m = 0; m < members().size(); ++m) {
      const compiler::Model& model = members()[m];
      compiler::Filter filter(model.basis);
      Rows step = Rows::Zero(1024, model.inputs());
      step.col(input_).setOnes();
      Rows states;
      for (Index time = model.delay; time < length; time += step.rows()) {
        states.resize(std::min(step.rows(), length - time), model.states());
        filter.run(step.topRows(states.rows()), states);
        for (std::size_t c = 0; c < components().size(); ++c) {
          if (components()[c].member == m) visit(c, time, states);
        }
      }
    }
  }

  [[nodiscard]] std::array<double, 3> quantiles(const Normals& normals) const {
    return {quantile(normals, 0.05), quantile(normals, 0.5), quantile(normals, 0.95)};
  }

  [[nodiscard]] std::array<double, 3> gain() const {
    std::vector<Rows> steady;
    for (const compiler::Model& model : members()) {
      const Matrix leak = Matrix::Identity(model.states(), model.states()) - model.basis.A;
      steady.emplace_back(Vector(leak.partialPivLu().solve(model.basis.B.col(input_))).transpose());
    }
    Normals normals{Vector(components().size()), Vector(components().size())};
    for (Index c = 0; c < normals.means.size(); ++c) {
      const solver::Gaussian law = outputs(components()[c], steady[components()[c].member], true);
      normals.means[c] = law.mean[0];
      normals.deviations[c] = law.factor.norm();
    }
    return quantiles(normals);
  }

 private:
  [[nodiscard]] double quantile(const Normals& normals, double probability) const {
    const auto excess = [&](double x) {
      double below = 0;
      for (Index c = 0; c < normals.means.size(); ++c) {
        const double z = (x - normals.means[c]) / std::max(normals.deviations[c], 1e-300);
        below += components()[c].weight * std::erfc(-z / std::numbers::sqrt2) / 2;
      }
      return below - probability;
    };
    const double low = (normals.means - 2 * normals.deviations).minCoeff();
    const double high = (normals.means + 2 * normals.deviations).maxCoeff();
    if (!(excess(low) < 0)) return low;
    if (!(excess(high) > 0)) return high;
    std::uintmax_t budget = 60;
    const auto close = [&](double a, double b) { return b - a <= 1e-9 * (high - low); };
    const auto [a, b] = boost::math::tools::toms748_solve(excess, low, high, close, budget);
    return (a + b) / 2;
  }

  const Posterior::Block* block_ = nullptr;
  Index output_ = 0;
  Index input_;
};

/// Long enough for every member of any weight to settle; absent if one does not.
std::optional<Index> settled_length(const View& view) {
  std::vector<double> weights(view.members().size());
  for (const auto& component : view.components()) weights[component.member] += component.weight;
  Index length = 2;
  for (std::size_t m = 0; m < weights.size(); ++m) {
    if (weights[m] < 0.005) continue;
    try {
      const std::optional<Index> own = compiler::settling_length(view.members()[m], 1e-3);
      if (!own) return std::nullopt;
      length = std::max(length, *own + 1);
    } catch (const solver::LimitError&) {
      // It is stable, so it has a gain, but it is too slow to follow to its end.
      length = longest_steps + 1;
    }
  }
  return length;
}

/// When the size of a step response first reaches a level, between samples.
double crossing(const Vector& steps, double level) {
  Index t = 0;
  while (std::abs(steps[t]) < level) ++t;
  const double before = t > 0 ? std::abs(steps[t - 1]) : 0;
  return static_cast<double>(t - 1) + (level - before) / (std::abs(steps[t]) - before);
}

/// The root mean square of the step response about its mean, at one time.
double spread_at(const View& view, Index time, double mean) {
  double variance = 0;
  view.walk(time + 1, [&](std::size_t c, Index first, const Rows& states) {
    if (first + states.rows() <= time) return;
    const solver::Gaussian law = view.outputs(view.components()[c], states.bottomRows(1), true);
    variance +=
        view.components()[c].weight * (std::pow(law.mean[0] - mean, 2) + law.factor.squaredNorm());
  });
  return std::sqrt(variance);
}

}  // namespace

std::pair<const Posterior::Block*, Index> block_of(const Posterior& posterior, Index output) {
  for (const Posterior::Block& block : posterior.blocks) {
    if (0 <= output && output < block.members.front().outputs) return {&block, output};
    output -= block.members.front().outputs;
  }
  throw std::invalid_argument("there is no such output");
}

Rows step_response(const Identified& plant, Index output, Index input, Index length) {
  const View view(plant, output, input);
  const Index count = std::ssize(view.components());
  if (length < 0) throw std::invalid_argument("a step response cannot have a negative length");
  if (length > 32 * longest_steps / count) {
    throw solver::LimitError("a step response is limited to 2^25 rows × posterior components");
  }
  Matrix means = Matrix::Zero(count, length);
  Matrix deviations = means;
  view.walk(length, [&](std::size_t c, Index time, const Rows& states) {
    const solver::Gaussian law = view.outputs(view.components()[c], states, true);
    means.row(static_cast<Index>(c)).segment(time, states.rows()) = law.mean;
    deviations.row(static_cast<Index>(c)).segment(time, states.rows()) =
        law.factor.rowwise().norm();
  });
  if (!means.allFinite() || !deviations.allFinite()) {
    throw solver::LimitError("the step response overflows");
  }
  Rows bands(length, 3);
  for (Index t = 0; t < length; ++t) {
    bands.row(t) = Eigen::RowVector3d(view.quantiles({means.col(t), deviations.col(t)}).data());
  }
  return bands;
}

PathSummary path_of(const Posterior& posterior, Index output, Index input) {
  const View view(posterior, output, input);
  const std::optional<Index> length = settled_length(view);
  if (!length) return {};
  PathSummary path{.gain = view.gain()};
  if (*length > longest_steps) return path;
  Vector& steps = path.steps = Vector::Zero(*length);
  view.walk(*length, [&](std::size_t c, Index time, const Rows& states) {
    const Posterior::Component& component = view.components()[c];
    steps.segment(time, states.rows()) +=
        component.weight * view.outputs(component, states, false).mean;
  });
  const double peak = steps.cwiseAbs().maxCoeff();
  if (!(peak > 0) || !steps.allFinite()) return path;
  const auto halfway = static_cast<Index>(std::ceil(crossing(steps, peak / 2)));
  if (std::abs(steps[halfway]) < 2 * spread_at(view, halfway, steps[halfway])) return path;
  const double start = 1.5 * crossing(steps, 0.1 * peak) - 0.5 * crossing(steps, 0.3 * peak);
  path.delay = std::max<Index>(0, std::lround(start));
  Index settled = *length;
  while (settled > 0 && std::abs(steps[settled - 1] - steps[*length - 1]) <= 0.05 * peak) --settled;
  path.settling_time = settled;
  return path;
}

}  // namespace ltlpc::runtime
