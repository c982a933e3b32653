// Each free value of an input is anchor + span·ξ with ξ in [0, 1], which is the step set. The
// anchor is the end of its range that is nearer to rest, so that a slack of exactly 0 stays exact.
#include "scenario/scenario_set.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "scenario/sequences.hpp"
#include "set_writer.hpp"

namespace ltlpc::compiler {
namespace {

/// Past these, drawing plants is quicker than integrating over the set.
constexpr Index max_scenario_rows = 60'000;
constexpr Index max_steps_compared = 20'000'000;

/// The vertices of a set of more values than this take too long to list.
constexpr Index max_listed_values = 8;

/// One value of an input, which lasts over some lags.
struct FreeValue {
  Index newest = 0;
  Index oldest = 0;
  Index input = 0;
  double span = 0;

  friend auto operator<=>(const FreeValue&, const FreeValue&) = default;
};

class ScenarioWriter {
 public:
  ScenarioWriter(const Specification& spec, const Property& property, const ResponseLayout& layout)
      : property_(property),
        depth_(layout.length + property.behind),
        writer_(spec.initial_set, layout) {}

  /// False if that makes the set too large.
  bool add(const Sequences& sequences, std::size_t node, Index time) {
    const Comparison& comparison = property_.nodes[node].comparison;
    const Index fixed = writer_.add_bound(comparison, time);
    std::vector<FreeValue> steps;
    for (const auto& [input, times, low, high, held] : sequences.segments()) {
      const Interval lags{std::max<Index>(time - times.last, 0),
                          std::min(time - times.first, depth_)};
      if (lags.first > lags.last) continue;
      const double anchor = std::abs(high) < std::abs(low) ? high : low;
      const double span = anchor == low ? high - low : low - high;
      writer_.add_weight(fixed, comparison.terms, input, lags, anchor);
      if (span != 0 && held) steps.push_back({lags.first, lags.last, input, span});
      for (Index lag = lags.first; lag <= lags.last && span != 0 && !held; ++lag)
        steps.push_back({lag, lag, input, span});
    }
    if (!std::ranges::is_sorted(steps)) std::ranges::sort(steps);
    compared_ += std::ssize(steps) + std::ssize(sequences.segments());
    int sign = 1;
    std::vector<Term> terms = moving_terms(comparison, sign);
    chain_for(std::move(terms), steps)
        .bounds.push_back({std::ssize(steps), sign, fixed, comparison.strict, node});
    return steps_ + writer_.rows() <= max_scenario_rows && compared_ <= max_steps_compared;
  }

  solver::SupportSet finish() && {
    solver::SupportSet set{.step_set = solver::Polytope::box(Vector::Zero(1), Vector::Ones(1))};
    for (SharedChain& chain : chains_) {
      std::ranges::stable_sort(chain.bounds, {}, &solver::SupportSet::Bound::length);
      set.chains.push_back({writer_.rows(), std::move(chain.bounds)});
      for (const auto& [newest, oldest, input, span] : chain.steps) {
        writer_.add_weight(writer_.add_rows(1), chain.terms, input, {newest, oldest}, span);
      }
    }
    writer_.finish(set);
    return set;
  }

 private:
  struct SharedChain {
    std::vector<Term> terms;
    std::vector<FreeValue> steps;
    std::vector<solver::SupportSet::Bound> bounds;
  };

  /// A chain whose first steps are these: one that began alike if it fits, and otherwise a new one.
  SharedChain& chain_for(std::vector<Term> terms, const std::vector<FreeValue>& steps) {
    std::vector<std::size_t>& alike =
        by_start_[{terms, steps.empty() ? FreeValue{} : steps.front()}];
    auto fit = std::find_if(alike.rbegin(), alike.rend(), [&](std::size_t index) {
      const auto [old_step, new_step] = std::ranges::mismatch(chains_[index].steps, steps);
      compared_ += new_step - steps.begin();
      return old_step == chains_[index].steps.end() || new_step == steps.end();
    });
    if (fit == alike.rend()) {
      alike.push_back(chains_.size());
      chains_.push_back({std::move(terms)});
      fit = alike.rbegin();
    }
    SharedChain& chain = chains_[*fit];
    for (; chain.steps.size() < steps.size(); ++steps_)
      chain.steps.push_back(steps[chain.steps.size()]);
    return chain;
  }

  const Property& property_;
  Index depth_;
  SetWriter writer_;
  std::vector<SharedChain> chains_;
  std::map<std::pair<std::vector<Term>, FreeValue>, std::vector<std::size_t>> by_start_;
  Index steps_ = 0;
  Index compared_ = 0;
};

/// Where the sequences' vertices are listed, each time has one step, whose set they are.
std::optional<solver::SupportSet> by_corners(const Specification& spec, const Property& property,
                                             const ResponseLayout& layout, ConvexScenario convex) {
  convex.sequences.list_corners(max_listed_values);
  const Rows& corners = convex.sequences.corners();
  if (corners.size() == 0) return std::nullopt;
  Index anchor = 0;
  corners.rowwise().squaredNorm().minCoeff(&anchor);
  solver::SupportSet set{.step_set =
                             solver::Polytope::hull(corners.rowwise() - corners.row(anchor))};
  SetWriter writer(spec.initial_set, layout);
  for (const auto& [node, times] : convex.decisive) {
    const Comparison& comparison = property.nodes[node].comparison;
    for (const auto& [first, last] : times) {
      for (Index time = first; time <= last; ++time) {
        const Index fixed = writer.add_bound(comparison, time);
        set.chains.push_back({writer.rows(), {{1, 1, fixed, comparison.strict, node}}});
        for (Index k = 0; k < corners.cols(); ++k) {
          const Sequences::Segment& value = convex.sequences.segments()[k];
          const Interval lags{time - value.times.last, time - value.times.first};
          writer.add_weight(fixed, comparison.terms, value.input, lags, corners(anchor, k));
          writer.add_weight(writer.add_rows(1), comparison.terms, value.input, lags, 1);
        }
        if (std::ssize(set.chains) * corners.rows() > max_scenario_rows) return std::nullopt;
      }
    }
  }
  writer.finish(set);
  return set;
}

}  // namespace

std::optional<solver::SupportSet> scenario_set(const Specification& spec, const Property& property,
                                               const ResponseLayout& layout) {
  ScenarioWriter writer(spec, property, layout);
  std::vector<Scenario> parts = property.parts();
  for (Scenario& part : parts) {
    const ConvexScenario convex(spec, std::move(part), layout);
    if (!convex.sequences.is_segmented())
      return parts.size() == 1 ? by_corners(spec, property, layout, convex) : std::nullopt;
    for (const auto& [node, times] : convex.decisive) {
      for (const auto& [first, last] : times) {
        for (Index time = first; time <= last; ++time) {
          if (!writer.add(convex.sequences, node, time)) return std::nullopt;
        }
      }
    }
  }
  return std::move(writer).finish();
}

}  // namespace ltlpc::compiler
