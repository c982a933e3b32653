#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>

#include "checks/checks.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/solver/sampling.hpp"

// The worst input follows the sign of every ripple of a response, so doubt about a response that is
// truly zero adds up to a swing. An input that follows only what the records show gains nothing
// from that doubt: its swing is linear in the response, and errors of either sign cancel.
namespace ltlpc::runtime {
namespace {

using solver::SupportSet;

/// A part of a response is seen when it is this many deviations from zero.
constexpr double deviations_needed = 3;
/// A strained basis makes ripples of up to this share of the largest lobe.
constexpr double ripple_size = 0.25;

/// The median of some draws, and their deviation from quantiles, which rare wild members leave be.
struct Spread {
  explicit Spread(Eigen::RowVectorXd draws) {
    std::sort(draws.begin(), draws.end());
    const Index count = draws.size();
    median = draws[count / 2];
    deviation = (draws[count - 1 - count / 6] - draws[count / 6]) / 2;
  }
  /// The median if it is seen, and otherwise 0.
  [[nodiscard]] double seen() const {
    return std::abs(median) > deviations_needed * deviation ? median : 0;
  }

  double median = 0;
  double deviation = 0;
};

/// The medians of a response's lobes that are seen. The steps between two such lobes are pooled,
/// and are 0 unless their sum is seen.
Vector seen_lobes(const Rows& steps, const Vector& medians, bool ripples) {
  const auto sum = [&](Index from, Index to) {
    return Spread(steps.middleRows(from, to - from).colwise().sum()).seen();
  };
  std::vector<std::tuple<Index, Index, double>> lobes;
  double largest = 0;
  for (Index from = 0, to = 0; from < steps.rows(); from = to) {
    while (to < steps.rows() && (medians[to] > 0) == (medians[from] > 0)) ++to;
    const double size = std::abs(sum(from, to));
    lobes.emplace_back(from, to, size);
    largest = std::max(largest, size);
  }
  Vector result = Vector::Zero(steps.rows());
  Index pooled = 0;
  const double least = ripples ? ripple_size * largest : 0;
  double neighbour = 0;
  const auto pool_until = [&](Index to) {
    if (to == pooled) return;
    double total = sum(pooled, to);
    // Ripples beside a lobe cancel its overshoot, so the input must not reverse for them.
    if (std::abs(total) < least && total * neighbour <= 0) total = 1e-9 * neighbour;
    result.segment(pooled, to - pooled).fill(total / static_cast<double>(to - pooled));
  };
  for (const auto& [from, to, size] : lobes) {
    if (size <= least) continue;
    neighbour = medians.segment(from, to - from).sum();
    pool_until(from);
    result.segment(from, to - from) = medians.segment(from, to - from);
    pooled = to;
  }
  pool_until(steps.rows());
  return result;
}

Vector medians_of(const Rows& draws) {
  return Vector::NullaryExpr(draws.rows(),
                             [&](Index row) { return Spread(draws.row(row)).median; });
}

/// What `view` makes of some drawn responses, one a column of `size` numbers.
Rows drawn(const solver::Distribution& responses, std::uint64_t seed, Index size,
           const auto& view) {
  // Fewer draws where each is large, to keep them within about 80 MB.
  Rows values(size, std::clamp<Index>(10'000'000 / size, 16, 128));
  Index column = 0;
  for (const solver::Draw& draw : solver::draw(responses, seed, 0, values.cols())) {
    values.col(column++) = view(draw.point(responses));
  }
  return values;
}

/// The median response, with only the lobes that are seen.
Vector seen_response(const compiler::ResponseLayout& layout, const Rows& draws, bool ripples) {
  Vector response = medians_of(draws);
  for (Index o = 0; o < layout.outputs; ++o) {
    for (Index i = 0; i < layout.inputs; ++i) {
      const auto rows = Eigen::seqN(layout.impulse(o, 0, i), layout.length, layout.inputs);
      response(rows) = seen_lobes(draws(rows, Eigen::all), response(rows), ripples);
    }
  }
  return response;
}

/// The point of the set that is farthest in a direction, at rest where the direction is 0.
Vector push(const solver::Polytope& set, const Vector& direction) {
  Vector point = set.farthest(direction);
  for (const solver::Polytope::Factor& factor : set.factors) {
    if (direction(factor.axes).isZero(0)) point(factor.axes).setZero();
  }
  return point;
}

/// Gathers the half-spaces that a set's bounds become under definite inputs.
class Witnesses {
 public:
  /// `values` has the set's v for each draw, one a column.
  Witnesses(const SupportSet& set, const Rows& values, const Doubt& doubt)
      : set_(set), scale_(1 / (1 + doubt.share)), medians_(medians_of(values)) {
    const Vector by_step = Vector::NullaryExpr(
        values.rows(), [&](Index row) { return Spread(values.row(row)).seen(); });
    const Index width = set.step_set.dimension();
    Vector by_lobe = Vector::Zero(values.rows());
    for (const SupportSet::Chain& chain : set.chains) {
      if (chain.bounds.empty()) continue;
      for (Index axis = 0; axis < width; ++axis) {
        const auto rows = Eigen::seqN(chain.first_row + axis, chain.bounds.back().length, width);
        by_lobe(rows) = seen_lobes(values(rows, Eigen::all), medians_(rows), doubt.ripples);
      }
      for (const int sign : {1, -1}) {
        add(chain, sign, by_lobe);
        // A lobe may end in a tail so doubtful that it hides what the first steps prove.
        if (!doubt.ripples) add(chain, sign, by_step);
      }
    }
  }

  /// The responses that none of the inputs breaks. It contains the set.
  [[nodiscard]] SupportSet unbroken() const {
    SupportSet::SparseRows weights(std::ssize(bounds_), set_.rows.rows());
    weights.setFromTriplets(weights_.begin(), weights_.end());
    return {set_.step_set, {}, {{0, bounds_}}, weights * set_.rows, weights * set_.constants};
  }

 private:
  /// Adds the tightest bound of each comparison, under the input that follows `seen`.
  void add(const SupportSet::Chain& chain, int sign, const Vector& seen) {
    const Index width = set_.step_set.dimension();
    Vector input(chain.bounds.back().length * width);
    std::map<std::size_t, std::pair<double, const SupportSet::Bound*>> tightest;
    double swing = 0;
    Index done = 0;
    for (const SupportSet::Bound& bound : chain.bounds) {
      if (bound.sign != sign) continue;
      for (; done < bound.length * width; done += width) {
        const Index row = chain.first_row + done;
        input.segment(done, width) =
            scale_ * sign * push(set_.step_set, sign * seen.segment(row, width));
        swing += input.segment(done, width).dot(medians_.segment(row, width));
      }
      const double side = swing + medians_[bound.fixed] + set_.start_set.support(start(bound));
      auto& [most, which] = tightest[bound.label];
      if (which != nullptr && side <= most) continue;
      most = side;
      which = &bound;
    }
    for (const auto& [label, entry] : tightest) {
      const SupportSet::Bound& bound = *entry.second;
      weigh(chain.first_row, input.head(bound.length * width));
      weigh(bound.fixed, Vector::Ones(1));
      weigh(bound.fixed + 1, set_.start_set.farthest(start(bound)));
      bounds_.push_back({.fixed = std::ssize(bounds_), .strict = bound.strict, .label = label});
    }
  }

  [[nodiscard]] Vector start(const SupportSet::Bound& bound) const {
    return medians_.segment(bound.fixed + 1, set_.start_set.dimension());
  }

  void weigh(Index first_row, const Vector& weights) {
    for (Index k = 0; k < weights.size(); ++k) {
      if (weights[k] != 0) weights_.emplace_back(std::ssize(bounds_), first_row + k, weights[k]);
    }
  }

  const SupportSet& set_;
  double scale_;
  Vector medians_;
  std::vector<SupportSet::Bound> bounds_;
  std::vector<Eigen::Triplet<double, Index>> weights_;
};

}  // namespace

bool definitely_violated(const compiler::Specification& spec, const compiler::Property& property,
                         const Posterior& posterior, const VerifyOptions& options,
                         const Doubt& doubt) {
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  const solver::Distribution responses = posterior.responses(layout);
  const std::uint64_t seed = options.execution.seed;
  if (!property.is_convex()) {
    const Rows draws = drawn(responses, seed, layout.size(), std::identity{});
    return compiler::Decider(spec, property, layout)
               .verdict(seen_response(layout, draws, doubt.ripples)) == Verdict::violated;
  }
  const SupportSet set = compiler::lower(spec, property, layout);
  if (set.chains.empty()) return true;
  const Rows values = drawn(responses, seed, set.rows.rows(), [&](const Vector& response) {
    return Vector(set.rows * response + set.constants);
  });
  const solver::Mass mass = solver::mass(Witnesses(set, values, doubt).unbroken(), responses,
                                         options.error.value_or(1e-4), options.execution);
  return verdict_of(mass, options.confidence) == Verdict::violated;
}

}  // namespace ltlpc::runtime
