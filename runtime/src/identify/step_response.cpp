#include "identify/step_response.hpp"

#include <algorithm>
#include <boost/math/tools/roots.hpp>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index longest_steps = 1 << 20;

/// A number that is linear in the parameters, and so normal under each component.
struct Normals {
  Vector means;
  Vector deviations;
};

/// Learned plants that stand for all in a step response's band.
constexpr Index banded_plants = 128;

/// How one member's output answers a unit step of one input: regressors·parameters + known.
class Route {
 public:
  Route(const Member& member, Index output, Index input) {
    if (const compiler::Model* model = member.declared()) {
      const Index first = output * model->parameters_per_output();
      for (Index k = 0; k < model->states(); ++k) places_.push_back(first + k);
      if (!model->feedthrough) places_.push_back(first + model->states() + input);
      known_ = model->feedthrough ? (*model->feedthrough)(output, input) : 0;
      delay_ = model->delay;
      basis_ = {model->basis.A, model->basis.B.col(input)};
      return;
    }
    if (member.physical() != nullptr) {
      physical_ = {member, output, input};
      places_.resize(member.parameters());
      std::ranges::iota(places_, 0);
      return;
    }
    Index place = 0;
    for (const learned::Branch& branch : member.learned()->branches) {
      if (branch.input == input) {
        own_.branches.emplace_back(branch).input = 0;
        places_.insert(places_.end(), {place, place + 1});
      }
      place += 2;
    }
  }

  /// Calls visit(time, regressors) for consecutive rows, from the end of any delay up to `length`.
  void walk(Index length, const auto& visit) const {
    if (physical_) return visit(0, physical_->rows({.length = length, .steps = true}));
    if (!basis_) {
      Matrix steps =
          own_.response({1, 1, 0, length}).linear.topLeftCorner(length, std::ssize(places_));
      for (auto column : steps.colwise())
        std::partial_sum(column.begin(), column.end(), column.begin());
      return visit(0, Rows(steps));
    }
    compiler::Filter filter(*basis_);
    const Rows step = Rows::Ones(1024, 1);
    Rows regressors;
    for (Index time = delay_; time < length; time += step.rows()) {
      regressors.setOnes(std::min(step.rows(), length - time), std::ssize(places_));
      filter.run(step.topRows(regressors.rows()), regressors.leftCols(basis_->A.rows()));
      visit(time, regressors);
    }
  }

  /// The regressors once they have settled. A branch that does not has an infinite one.
  [[nodiscard]] Rows steady() const {
    if (physical_) return physical_->rows({.gains = true});
    Rows row = Rows::Ones(1, std::ssize(places_));
    if (basis_) {
      const Matrix leak = Matrix::Identity(basis_->A.rows(), basis_->A.rows()) - basis_->A;
      row.leftCols(leak.rows()) = solver::solve(leak, basis_->B.col(0)).transpose();
    }
    bool settles = true;
    for (Index b = 0; b < std::ssize(own_.branches); ++b) {
      row.middleCols(2 * b, 2) = own_.branches[b].steady_gain().transpose();
      if (!own_.branches[b].settles() && std::exchange(settles, false))
        row(0, 2 * b) = learned::never;
    }
    return row;
  }

  /// When it has settled to a thousandth, if it does.
  [[nodiscard]] std::optional<Index> settling(const Member& member) const {
    try {
      return (basis_ || physical_ ? member : Member(own_)).settling(1e-3);
    } catch (const solver::LimitError&) {
      // It is stable, so it has a gain, but it is too slow to follow to its end.
      return longest_steps + 1;
    }
  }

  [[nodiscard]] solver::Gaussian outputs(const solver::Gaussian& parameters, const Rows& regressors,
                                         bool with_spread) const {
    const auto weighed = regressors.leftCols(std::ssize(places_));
    solver::Gaussian law{(weighed * Vector(parameters.mean(places_))).array() + known_};
    if (physical_) law.mean += regressors.rightCols<1>();
    if (with_spread)
      law.factor = weighed * Matrix(parameters.factor(places_, Eigen::indexing::all));
    return law;
  }

 private:
  struct Physical {
    Member member;
    Index output = 0;
    Index input = 0;

    /// The steps or the gain that a layout asks for, with one more column for what is known.
    [[nodiscard]] Rows rows(compiler::ResponseLayout layout) const {
      layout.inputs = member.physical()->model->inputs();
      const solver::AffineMap map = member.response(layout);
      const auto own =
          layout.gains ? Eigen::seqN(layout.gain(output, input), Index{1}, layout.inputs)
                       : Eigen::seqN(layout.step(output, 0, input), layout.length, layout.inputs);
      Rows result(own.size(), map.linear.cols() + 1);
      result << map.linear(own, Eigen::indexing::all), map.shift(own);
      return result.array().isNaN().select(learned::never, result);
    }
  };

  std::optional<Physical> physical_;
  std::vector<Index> places_;
  double known_ = 0;
  Index delay_ = 0;
  /// One of the two, for this input alone.
  std::optional<compiler::Basis> basis_;
  learned::Plant own_;
};

/// One output and one input of a posterior, or of its first few plants.
class View {
 public:
  View(const Posterior& posterior, Index output, Index input, Index plants) {
    const auto [block, place] = block_of(posterior, output);
    block_ = block->thinned(plants);
    const Member& first = block_.members.front();
    const Index inputs = first.plant(block_.components.front().parameters.mean).inputs;
    if (input < 0 || input >= inputs) throw std::invalid_argument("there is no such input");
    for (const Member& member : block_.members) routes_.emplace_back(member, place, input);
  }

  [[nodiscard]] const std::vector<Identified::Component>& components() const {
    return block_.components;
  }
  [[nodiscard]] std::optional<Index> settling() const {
    return routes_.front().settling(block_.members.front());
  }

  /// Calls visit(component, time, law) for consecutive rows of the step response up to `length`.
  /// Rows before `spread_from` may come with no spread.
  void walk(Index length, Index spread_from, const auto& visit) const {
    for (std::size_t m = 0; m < routes_.size(); ++m) {
      routes_[m].walk(length, [&](Index time, const Rows& regressors) {
        const bool with_spread = time + regressors.rows() > spread_from;
        for (Index c = 0; c < std::ssize(components()); ++c) {
          if (components()[c].member != m) continue;
          visit(c, time, routes_[m].outputs(components()[c].parameters, regressors, with_spread));
        }
      });
    }
  }

  [[nodiscard]] std::array<double, 3> quantiles(const Normals& normals) const {
    return {quantile(normals, 0.05), quantile(normals, 0.5), quantile(normals, 0.95)};
  }

  /// Only plants that settle have one, so the median is theirs; the others widen the interval.
  [[nodiscard]] std::array<double, 3> gain() const {
    std::vector<Rows> steady;
    for (const Route& route : routes_) steady.push_back(route.steady());
    const Index count = std::ssize(components());
    Normals normals{Vector(count), Vector(count)};
    double middle = 0.5;
    for (Index c = 0; c < count; ++c) {
      const auto& [weight, member, parameters] = components()[c];
      const solver::Gaussian law = routes_[member].outputs(parameters, steady[member], true);
      if (std::isinf(law.mean[0])) middle -= std::copysign(weight / 2, law.mean[0]);
      normals.means[c] = law.mean[0];
      normals.deviations[c] = std::isinf(law.mean[0]) ? 0 : law.factor.norm();
    }
    return {quantile(normals, 0.05), quantile(normals, std::clamp(middle, 0.05, 0.95)),
            quantile(normals, 0.95)};
  }

 private:
  [[nodiscard]] double quantile(const Normals& normals, double probability) const {
    const auto excess = [&](double x) {
      double below = 0;
      for (Index c = 0; c < normals.means.size(); ++c) {
        const double z = (x - normals.means[c]) / std::max(normals.deviations[c], 1e-300);
        below += components()[c].weight * solver::normal_tail(-z);
      }
      return below - probability;
    };
    const auto finite = normals.means.array().isFinite();
    if (!finite.all()) {
      constexpr double huge = std::numeric_limits<double>::max();
      if (excess(-huge) >= 0) return -learned::never;
      if (excess(huge) <= 0) return learned::never;
    }
    const double low =
        finite.select(normals.means - 2 * normals.deviations, learned::never).minCoeff();
    const double high =
        finite.select(normals.means + 2 * normals.deviations, -learned::never).maxCoeff();
    if (!(excess(low) < 0)) return low;
    if (!(excess(high) > 0)) return high;
    std::uintmax_t budget = 60;
    const auto close = [&](double a, double b) { return b - a <= 1e-9 * (high - low); };
    const auto [a, b] = boost::math::tools::toms748_solve(excess, low, high, close, budget);
    return (a + b) / 2;
  }

  Identified::Block block_;
  std::vector<Route> routes_;
};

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
  view.walk(time + 1, time, [&](Index c, Index first, const solver::Gaussian& law) {
    if (first + law.mean.size() <= time) return;
    variance += view.components()[c].weight * (std::pow(law.mean[time - first] - mean, 2) +
                                               law.factor.bottomRows<1>().squaredNorm());
  });
  return std::sqrt(variance);
}

}  // namespace

std::pair<const Posterior::Block*, Index> block_of(const Posterior& posterior, Index output) {
  for (const Posterior::Block& block : posterior.blocks) {
    if (0 <= output && output < block.members.front().outputs()) return {&block, output};
    output -= block.members.front().outputs();
  }
  throw std::invalid_argument("there is no such output");
}

Rows step_response(const Identified& plant, Index output, Index input, Index length, Index stride) {
  // Fewer learned plants where each is long.
  const Index plants =
      std::clamp<Index>(4 * longest_steps / std::max<Index>(length, 1), 16, banded_plants);
  const View view(plant, output, input, plants);
  const Index count = std::ssize(view.components());
  if (length < 0 || stride < 1) {
    throw std::invalid_argument("a step response needs a length from 0 and a stride from 1");
  }
  if (length > 32 * longest_steps / count) {
    throw solver::LimitError("a step response is limited to 2^25 rows × posterior components");
  }
  Matrix means = Matrix::Zero(count, length);
  Matrix deviations = means;
  view.walk(length, 0, [&](Index c, Index time, const solver::Gaussian& law) {
    means.row(c).segment(time, law.mean.size()) = law.mean;
    deviations.row(c).segment(time, law.mean.size()) = law.factor.rowwise().norm();
  });
  Rows bands((length + stride - 1) / stride, 3);
  for (Index k = 0; k < bands.rows(); ++k) {
    // A few unstable plants in a sample only widen the band.
    const auto finite = (means.col(k * stride) + deviations.col(k * stride)).array().isFinite();
    if (!finite[0]) throw solver::LimitError("the step response overflows");
    const Normals normals{finite.select(means.col(k * stride), learned::never),
                          finite.select(deviations.col(k * stride), 0)};
    bands.row(k) = Eigen::RowVector3d(view.quantiles(normals).data());
  }
  return bands;
}

PathSummary path_of(const Posterior& posterior, Index output, Index input) {
  const View view(posterior, output, input, 1);
  const std::optional<Index> settling = view.settling();
  if (!settling) return {};
  PathSummary path{.gain = View(posterior, output, input, 4 * banded_plants).gain()};
  if (std::isinf((*path.gain)[1])) return {};
  if (*settling >= longest_steps) return path;
  const Index length = *settling + 1;
  Vector& steps = path.steps = Vector::Zero(length);
  view.walk(length, length, [&](Index c, Index time, const solver::Gaussian& law) {
    steps.segment(time, law.mean.size()) += view.components()[c].weight * law.mean;
  });
  const double peak = steps.cwiseAbs().maxCoeff();
  if (!(peak > 0) || !steps.allFinite()) return path;
  const auto halfway = static_cast<Index>(std::ceil(crossing(steps, peak / 2)));
  if (std::abs(steps[halfway]) < 2 * spread_at(view, halfway, steps[halfway])) return path;
  const double start = 1.5 * crossing(steps, 0.1 * peak) - 0.5 * crossing(steps, 0.3 * peak);
  path.delay = std::max<Index>(0, std::lround(start));
  Index settled = length;
  while (settled > 0 && std::abs(steps[settled - 1] - steps[length - 1]) <= 0.05 * peak) --settled;
  path.settling_time = settled;
  return path;
}

}  // namespace ltlpc::runtime
