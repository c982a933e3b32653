// Each input gives a half-space that holds the feasible set. Those of the likeliest failures make a
// polyhedron, whose mass is exact however far out. Importance sampling around its faces then gives
// the factor between that mass and the set's own, which is near 1 and so has a small error.
#include "decide/tail_mass.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

/// Plain sampling resolves a side that is larger than this.
constexpr double rare = 0.02;
constexpr double relative_error = 0.05;
/// Searches for each comparison's likeliest failures start at draws that are spread this far.
constexpr Index fewest_starts = 32;
constexpr Index most_starts = 1024;
constexpr double start_spread = 3;
constexpr int tail_steps = 8;
constexpr Index replicates = 16;
constexpr Index tail_draws = 128;
constexpr int tail_rounds = 4;
constexpr std::size_t new_faces = 4;

/// The faces seen from one component of each block: z is outside face k if normals.row(k)·z passes
/// distances[k]. The normals have length 1.
struct Faces {
  Rows normals;
  Vector distances;
};

/// A polyhedron of parameters around the feasible set.
class Envelope {
 public:
  explicit Envelope(const Question& question)
      : question_(question), margins_(question.spec, question.property, question.layout) {}

  [[nodiscard]] const compiler::Margins& margins() const { return margins_; }
  [[nodiscard]] Index size() const { return std::ssize(slopes_); }

  /// The response of a draw's components at z.
  [[nodiscard]] Vector response(solver::Draw draw, const Vector& z) const {
    for (Index first = 0, block = 0; block < std::ssize(draw.components); ++block) {
      const auto& [mean, factor] = component(draw, block).gaussian;
      draw.parameters[block] = mean + factor * z.segment(first, factor.cols());
      first += factor.cols();
    }
    return draw.point(question_.responses);
  }

  /// Adds the face of this response's worst input, for one comparison or any; false if it has none.
  bool add(const Vector& response, std::optional<std::size_t> node) {
    const auto witness = margins_.worst_case(response, node);
    const auto broken = witness ? question_.broken_by(*witness) : std::nullopt;
    if (!broken || broken->b.size() == 0) return false;
    slopes_.emplace_back(-broken->H.row(0));
    constants_.push_back(broken->b[0]);
    return true;
  }

  void drop_last() {
    slopes_.pop_back();
    constants_.pop_back();
  }

  /// The last `count` faces.
  [[nodiscard]] Faces faces(const solver::Draw& draw, Index count) const {
    Faces result{Rows(count, normals_of(draw).size()), Vector(count)};
    for (Index k = 0; k < count; ++k) {
      const Vector& slope = slopes_.end()[k - count];
      double slack = -constants_.end()[k - count];
      for (Index row = 0, first = 0, block = 0; block < std::ssize(draw.components); ++block) {
        const auto& [weight, law, map] = component(draw, block);
        const Vector own =
            slope.segment(std::exchange(row, row + map->shift.size()), map->shift.size());
        const Vector gradient = map->linear.transpose() * own;
        slack -= own.dot(map->shift) + gradient.dot(law.mean);
        result.normals.row(k).segment(first, law.factor.cols()) = law.factor.transpose() * gradient;
        first += law.factor.cols();
      }
      const double length = std::max(result.normals.row(k).norm(), 1e-300);
      result.normals.row(k) /= length;
      result.distances[k] = std::clamp(slack / length, -1e6, 1e6);
    }
    return result;
  }

  [[nodiscard]] solver::SupportSet set() const {
    solver::SupportSet result{.step_set = solver::Polytope::box(Vector::Zero(1), Vector::Ones(1)),
                              .chains = {{}},
                              .constants = Vector::Map(constants_.data(), size())};
    Rows rows(size(), question_.layout.size());
    for (Index k = 0; k < size(); ++k) {
      rows.row(k) = slopes_[k];
      result.chains.front().bounds.push_back({.fixed = k});
    }
    result.rows = rows.sparseView(0, 0);
    return result;
  }

  [[nodiscard]] static Vector normals_of(const solver::Draw& draw) {
    Vector z;
    for (const Vector& own : draw.normals) {
      z.conservativeResize(z.size() + own.size());
      z.tail(own.size()) = own;
    }
    return z;
  }

 private:
  [[nodiscard]] const solver::GaussianMixture::Component& component(const solver::Draw& draw,
                                                                    Index block) const {
    return question_.responses[block].components[draw.components[block]];
  }

  const Question& question_;
  compiler::Margins margins_;
  /// The set lies where slope·response + constant ≤ 0.
  std::vector<Vector> slopes_;
  std::vector<double> constants_;
};

/// Alternates between a plant's worst input and the nearest plant on that input's face. It adds the
/// last face, and returns that plant's z; nothing if there is no face.
Vector descend(Envelope& envelope, const solver::Draw& draw, Vector z, std::size_t node) {
  for (int step = 1; envelope.add(envelope.response(draw, z), node); ++step) {
    const Faces face = envelope.faces(draw, 1);
    const Vector before = std::exchange(z, face.distances[0] * face.normals.row(0).transpose());
    if ((z - before).norm() < 0.1 || step == tail_steps) return z;
    envelope.drop_last();
  }
  return {};
}

/// Adds the faces at the likeliest points of the boundary. False if twice the starts always found
/// more of them, since sampling around some would then miss the others.
bool add_design_points(Envelope& envelope, const solver::Draw& draw, std::uint64_t seed) {
  const solver::Sobol starts(Envelope::normals_of(draw).size(), seed);
  std::vector<Vector> points;
  double known = 0;
  for (Index first = 0, end = fewest_starts; end <= most_starts; first = end, end *= 2) {
    const Matrix spread = start_spread * starts.normals(first, end - first);
    for (const std::size_t node : envelope.margins().nodes()) {
      for (const auto start : spread.colwise()) {
        const Vector z = descend(envelope, draw, start, node);
        if (z.size() == 0) continue;
        const auto is_near = [&](const Vector& point) { return (point - z).norm() < 1; };
        std::ranges::any_of(points, is_near) ? envelope.drop_last() : points.push_back(z);
      }
    }
    double tails = 0;
    for (const Vector& point : points) tails += solver::normal_tail(point.norm());
    if (first > 0 && tails <= known * (1 + relative_error / 5)) return true;
    known = tails;
  }
  return false;
}

/// One replicate's weights on the rare side of the polyhedron and of the set, as logarithms.
struct Weighed {
  std::vector<double> polyhedron;
  std::vector<double> set;
  /// The heaviest responses on which the two differ.
  std::multimap<double, Vector, std::greater<>> missed;
};

/// Each draw is moved onto a face, chosen by its tail. Where holding is the rare side, that is the
/// face which the mean is farthest beyond.
Weighed weigh(const Envelope& envelope, std::span<const solver::Draw> draws, bool holding_is_rare) {
  Weighed result;
  std::map<std::vector<std::size_t>, Faces> seen;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const auto [place, is_new] = seen.try_emplace(draws[i].components);
    if (is_new) place->second = envelope.faces(draws[i], envelope.size());
    const auto& [normals, distances] = place->second;
    const Eigen::ArrayXd moves =
        holding_is_rare ? distances.cwiseMin(0).eval() : distances.cwiseMax(0).eval();
    Eigen::ArrayXd odds = (holding_is_rare ? 0.5 : -0.5) * moves.square();
    odds -= odds.maxCoeff();
    odds -= std::log(odds.exp().sum());
    std::vector<double> sums(odds.size());
    const Vector chances = odds.exp();
    std::partial_sum(chances.begin(), chances.end(), sums.begin());
    // The golden ratio's multiples are even, and unrelated to Sobol's points.
    const auto k = static_cast<Index>(
        solver::pick(sums, std::fmod(static_cast<double>(i + 1) * std::numbers::phi, 1)));
    const Vector z = Envelope::normals_of(draws[i]) + moves[k] * normals.row(k).transpose();
    const Eigen::ArrayXd heights = normals * z;
    const Eigen::ArrayXd ratios = odds + moves * (heights - moves / 2);
    const double weight = -ratios.maxCoeff() - std::log((ratios - ratios.maxCoeff()).exp().sum());
    const bool within = (heights <= distances.array()).all();
    const Vector response = within ? envelope.response(draws[i], z) : Vector();
    const bool holds = within && envelope.margins().summary(response).least >= 0;
    if (within == holding_is_rare) result.polyhedron.push_back(weight);
    if (holds == holding_is_rare) result.set.push_back(weight);
    if (holds != within) result.missed.emplace(weight, response);
    if (result.missed.size() > new_faces) result.missed.erase(--result.missed.end());
  }
  return result;
}

/// The ratio of the set's weight to the polyhedron's; NaN if that has none.
solver::Estimate ratio_of(std::span<const Weighed> all) {
  double largest = -std::numeric_limits<double>::infinity();
  for (const Weighed& own : all) {
    for (const double weight : own.polyhedron) largest = std::max(largest, weight);
  }
  const auto total = [&](const std::vector<double>& weights) {
    return (Eigen::ArrayXd::Map(weights.data(), std::ssize(weights)) - largest).exp().sum();
  };
  Vector above(replicates);
  Vector below(replicates);
  for (Index r = 0; r < replicates; ++r) {
    above[r] = total(all[r].set);
    below[r] = total(all[r].polyhedron);
  }
  const double ratio = above.sum() / below.sum();
  return {ratio, solver::replicate_mean(above - ratio * below).error / below.mean()};
}

}  // namespace

std::optional<solver::Mass> tail_mass(const Question& question, const VerifyOptions& options) {
  const solver::Execution& execution = options.execution;
  const solver::Draw draw = solver::draw(question.responses, execution.seed, 0, 1).front();
  Envelope envelope(question);
  const Index tries = std::ssize(envelope.margins().nodes()) * most_starts * tail_steps +
                      tail_rounds * replicates * tail_draws;
  const auto usual = envelope.margins().summary(draw.point(question.responses));
  if (!std::isfinite(usual.least) || usual.work * tries > options.budget / 4 ||
      !add_design_points(envelope, draw, execution.seed)) {
    return std::nullopt;
  }
  for (int round = 0; round < tail_rounds && envelope.size() > 0; ++round) {
    const double error = options.error.value_or(1e-4);
    solver::Mass mass = solver::mass(envelope.set(), question.responses, error, execution);
    const bool holding_is_rare = mass.inside < mass.outside;
    double& small = holding_is_rare ? mass.inside : mass.outside;
    if (small > rare) break;
    std::vector<Weighed> all(replicates);
    execution.for_each(replicates, [&](std::size_t r) {
      const std::uint64_t seed = solver::subseed(solver::subseed(execution.seed, round), r);
      all[r] =
          weigh(envelope, solver::draw(question.responses, seed, 0, tail_draws), holding_is_rare);
    });
    const auto [ratio, doubt] = ratio_of(all);
    if (doubt <= relative_error * ratio / 2 && ratio * small <= 2 * rare) {
      mass.error = std::hypot(ratio * mass.error, doubt * small);
      small *= ratio;
      (holding_is_rare ? mass.outside : mass.inside) = 1 - small;
      mass.converged = mass.converged && mass.error <= options.error.value_or(1);
      return mass;
    }
    for (const Weighed& own : all) {
      for (const auto& [weight, response] : own.missed) envelope.add(response, std::nullopt);
    }
  }
  return std::nullopt;
}

}  // namespace ltlpc::runtime
