#include "decide/drawn_slack.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ltlpc::runtime {
namespace {

using compiler::Term;
using learned::Branch;
using learned::never;

/// A `G` with no end is followed until this much is left of what dies away.
constexpr double negligible_tail = 1e-5;

/// A product in which 0 beats infinity: an input that cannot move a way gains nothing by it.
double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

/// The least and the greatest value that some terms reach.
struct Reach {
  double low = 0;
  double high = 0;

  [[nodiscard]] Reach scaled(double factor) const {
    const double from = times(factor, low);
    const double to = times(factor, high);
    return {std::min(from, to), std::max(from, to)};
  }
};

/// The factor s at which swing(s) = room, for a swing that is nearly proportional to s.
double scale_at(double room, double whole, const auto& swing, bool straight) {
  if (room < 0 || !(whole > 0)) return room < 0 ? 0 : never;
  double scale = room / whole;
  for (int round = 0; round < 6 && !straight && scale > 0; ++round) {
    const double here = swing(scale);
    if (here > 0) scale *= std::pow(room / here, 0.8);
  }
  return scale;
}

}  // namespace

/// One chain's response for one plant, in blocks of lags.
class ConjunctSlacks::Walk {
 public:
  Walk(const compiler::Specification& spec, const Chain& chain, const DrawnPlant& plant)
      : spec_(spec), weights_(0, plant.parameters.front().cols()) {
    for (const Term& term : chain.terms) add(term, plant);
    Index end = 1;
    for (const Branch& branch : branches_) end = std::max(end, branch.memory(negligible_tail));
    std::vector<Index> cuts;
    for (const Chain::Bound& bound : chain.bounds) {
      if (bound.length < compiler::forever) cuts.push_back(bound.length);
    }
    endless_ = chain.bounds.back().length == compiler::forever;
    if (endless_) {
      // The last block is one lag, which stands for all later ones.
      end = std::max(end, cuts.empty() ? 0 : cuts.back());
      cuts.insert(cuts.end(), {end, end + 1});
    } else if (std::ranges::all_of(branches_, &Branch::settles)) {
      for (Index& cut : cuts) cut = std::min(cut, end);
    }
    blocks_ = learned::block_sums(branches_, cuts);
    for (const Chain::Bound& bound : chain.bounds) {
      counts_.push_back(std::ranges::upper_bound(blocks_.ends, bound.length) -
                        blocks_.ends.begin());
    }
    for (Index column = 0; column < blocks_.sums.cols(); column += 2) {
      Index& rows = lives_.emplace_back(blocks_.sums.rows());
      while (rows > 0 && blocks_.sums(rows - 1, column) == 0 &&
             blocks_.sums(rows - 1, column + 1) == 0)
        --rows;
    }
    values_.resize(blocks_.sums.rows(), std::ssize(spec.inputs));
  }

  /// Takes one draw, with these gains on the outputs; none for gains of 1.
  void load(Index draw, const Vector& gains) {
    values_.setZero();
    const Index last = values_.rows() - 1;
    Vector sizes = Vector::Zero(values_.cols());
    for (Index b = 0; b < std::ssize(branches_); ++b) {
      const double gain = outputs_[b] >= 0 && gains.size() > 0 ? gains[outputs_[b]] : 1;
      const Eigen::Vector2d own = gain * weights_.block<2, 1>(2 * b, draw);
      const auto sums = blocks_.sums.middleCols(2 * b, 2);
      const auto alive = sums.topRows(lives_[b]);
      values_.col(branches_[b].input).head(lives_[b]) +=
          own[0] * alive.col(0) + own[1] * alive.col(1);
      if (!branches_[b].settles()) sizes[branches_[b].input] += std::abs(sums.row(last).dot(own));
    }
    for (Index i = 0; i < sizes.size() && endless_; ++i) {
      // What is left of a branch that does not settle adds up for ever, unless it cancels.
      double& value = values_(last, i);
      if (sizes[i] != 0 && !(std::abs(value) < 1e-3 * sizes[i]))
        value = std::copysign(never, value);
    }
  }

  /// For each input, the sums of the negative and of the positive blocks that a bound sees.
  void parts(std::size_t bound, std::vector<Reach>& sums) const {
    const Index first = bound > 0 ? counts_[bound - 1] : 0;
    for (Index i = 0; i < values_.cols(); ++i) {
      const auto own = values_.col(i).segment(first, counts_[bound] - first).array();
      sums[i] = {sums[i].low + own.min(0).sum(), sums[i].high + own.max(0).sum()};
      // A mode has overflowed.
      if (own.hasNaN()) sums[i] = {-never, never};
    }
  }

  /// What the blocks that a bound sees beyond the one before reach, under inputs that are tied.
  [[nodiscard]] Reach tied(std::size_t bound, const solver::Polytope::Factor& factor) const {
    const Index first = bound > 0 ? counts_[bound - 1] : 0;
    const auto own = values_(Eigen::seqN(first, counts_[bound] - first), factor.axes);
    if (!own.allFinite()) return {-never, never};
    const Matrix values = Matrix(own).lazyProduct(factor.vertices.transpose());
    return {values.rowwise().minCoeff().sum(), values.rowwise().maxCoeff().sum()};
  }

  /// The reach at each bound.
  [[nodiscard]] std::vector<Reach> reaches() const {
    std::vector<Reach> result;
    std::vector<Reach> sums(spec_.inputs.size());
    Reach ties;
    for (std::size_t bound = 0; bound < counts_.size(); ++bound) {
      parts(bound, sums);
      for (const solver::Polytope::Factor& factor : spec_.input_set.factors) {
        if (factor.axes.size() == 1) continue;
        const Reach own = tied(bound, factor);
        ties = {ties.low + own.low, ties.high + own.high};
      }
      const Reach own = reach(spec_, sums, {}, 1);
      result.push_back({ties.low + own.low, ties.high + own.high});
    }
    return result;
  }

  /// The reach from the parts of the inputs that have ranges of their own, through any actuators.
  static Reach reach(const compiler::Specification& spec, std::span<const Reach> parts,
                     std::span<const learned::Curve> actuators, double scale) {
    Reach sum;
    for (const auto& [axes, vertices] : spec.input_set.factors) {
      if (axes.size() > 1) continue;
      std::array range{scale * vertices.minCoeff(), scale * vertices.maxCoeff()};
      if (!actuators.empty()) range = actuators[axes[0]].range(range[0], range[1]);
      const Reach& own = parts[axes[0]];
      sum.low += times(own.high, range[0]) + times(own.low, range[1]);
      sum.high += times(own.high, range[1]) + times(own.low, range[0]);
    }
    return sum;
  }

 private:
  void add(const Term& term, const DrawnPlant& plant) {
    const auto lag = static_cast<double>(term.lag);
    const Index first = weights_.rows();
    if (term.kind == Term::Kind::input) {
      branches_.push_back({Branch::Kind::direct, term.signal, lag});
      outputs_.push_back(-1);
      weights_.conservativeResize(first + 2, Eigen::NoChange);
      weights_.bottomRows(2).setConstant(term.coefficient);
      return;
    }
    for (const Branch& branch : plant.outputs[term.signal]->branches) {
      branches_.emplace_back(branch).delay += lag;
      outputs_.push_back(term.signal);
    }
    const Index count = 2 * std::ssize(branches_) - first;
    weights_.conservativeResize(first + count, Eigen::NoChange);
    weights_.bottomRows(count) = term.coefficient * plant.parameters[term.signal].topRows(count);
  }

  const compiler::Specification& spec_;
  std::vector<Branch> branches_;
  /// Each branch's output, or -1 for an input itself; and two weights for it in each draw.
  std::vector<Index> outputs_;
  Matrix weights_;
  learned::BlockSums blocks_;
  /// How many blocks each bound sees.
  std::vector<Index> counts_;
  /// For each branch, the blocks before it has died away.
  std::vector<Index> lives_;
  bool endless_ = false;
  /// The response in each block, for each input.
  Matrix values_;
};

ConjunctSlacks::ConjunctSlacks(const compiler::Specification& spec,
                               const compiler::Property& property)
    : spec_(spec), property_(property) {
  std::map<std::vector<Term>, std::vector<Chain::Bound>> bounds;
  Index row = 0;
  for (const auto& [node, times] : property.convex) {
    std::vector<Term> terms = property.nodes[node].comparison.terms;
    std::erase_if(terms, [](const Term& term) { return term.kind == Term::Kind::offset; });
    const double sign = terms.empty() ? 1 : terms.front().coefficient;
    for (Term& term : terms) term.coefficient /= sign;
    // From rest the reachable sets nest, so only a comparison's last time counts.
    const Index last = times.back().last;
    bounds[terms].push_back({row++, sign, last == compiler::forever ? last : last + 1});
  }
  for (auto& [terms, own] : bounds) {
    std::ranges::sort(own, {}, &Chain::Bound::length);
    chains_.push_back({terms, std::move(own)});
  }
}

Slacks ConjunctSlacks::operator()(const DrawnPlant& plant) const {
  const Index draws = plant.parameters.front().cols();
  const Matrix unknown = Matrix::Constant(std::ssize(property_.convex), draws, never);
  Slacks slacks{unknown, unknown, unknown};
  const auto runs = plant.runs(spec_, &property_);
  const bool boxed = std::ssize(spec_.input_set.factors) == std::ssize(spec_.inputs);
  const auto room_of = [&](Index row, Index draw, const Vector& levels) {
    const compiler::Comparison& comparison = property_.nodes[property_.convex[row].node].comparison;
    double room = comparison.limit;
    for (const auto& [kind, output, lag, coefficient] : comparison.terms) {
      if (kind != Term::Kind::offset) continue;
      room -=
          coefficient * (plant.parameters[output](Eigen::indexing::last, draw) + levels[output]);
    }
    return room;
  };
  const auto note = [&](Index row, Index draw, double low, double high, double scale) {
    slacks.low(row, draw) = std::min(slacks.low(row, draw), low);
    slacks.high(row, draw) = std::min(slacks.high(row, draw), high);
    slacks.scale(row, draw) = std::min(slacks.scale(row, draw), scale);
  };

  // One output at one time goes through its curves exactly.
  const auto follow_curves = [&](const Chain& chain, Walk& walk, Index draw) {
    const learned::Plant& own = *plant.outputs[chain.terms[0].signal];
    const bool straight = runs.front().size() == 1;
    walk.load(draw, {});
    std::vector<Reach> parts(spec_.inputs.size());
    for (std::size_t b = 0; b < chain.bounds.size(); ++b) {
      walk.parts(b, parts);
      for (std::size_t r = 0; r < runs.size(); ++r) {
        const double factor = chain.bounds[b].sign * own.runs[r % own.runs.size()].gain;
        const auto swing = [&](double scale) {
          const Reach linear = Walk::reach(spec_, parts, own.actuators, scale);
          const auto [low, high] = own.sensor.range(linear.low, linear.high);
          return Reach{low, high}.scaled(factor).high;
        };
        const double room = room_of(chain.bounds[b].row, draw, runs[r].front().levels);
        const double whole = swing(1);
        note(chain.bounds[b].row, draw, room - whole, room - whole,
             scale_at(room, whole, swing, straight));
      }
    }
  };
  const auto try_faces = [&](const Chain& chain, Walk& walk, Index draw) {
    for (const std::vector<DrawnPlant::Face>& faces : runs) {
      std::vector<Reach> swings(chain.bounds.size(), {never, -never});
      for (const DrawnPlant::Face& face : faces) {
        walk.load(draw, face.gains);
        const std::vector<Reach> reaches = walk.reaches();
        for (std::size_t b = 0; b < swings.size(); ++b) {
          const double swing = reaches[b].scaled(chain.bounds[b].sign).high;
          swings[b] = {std::min(swings[b].low, swing), std::max(swings[b].high, swing)};
        }
      }
      for (std::size_t b = 0; b < swings.size(); ++b) {
        const double room = room_of(chain.bounds[b].row, draw, faces.front().levels);
        note(chain.bounds[b].row, draw, room - swings[b].high, room - swings[b].low,
             scale_at(room, swings[b].high, std::identity{}, true));
      }
    }
  };
  for (const Chain& chain : chains_) {
    Walk walk(spec_, chain, plant);
    const bool single = chain.terms.size() == 1 && chain.terms[0].kind == Term::Kind::swing;
    for (Index draw = 0; draw < draws; ++draw) {
      single&& boxed ? follow_curves(chain, walk, draw) : try_faces(chain, walk, draw);
    }
  }
  return slacks;
}

}  // namespace ltlpc::runtime
