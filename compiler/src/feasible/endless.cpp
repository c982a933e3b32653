#include "feasible/endless.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "feasible/finite.hpp"
#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {
namespace {

/// The shares of the tolerance by which a limit is moved, and that the tail may take up. The gap
/// between them covers rounding, and the response past working precision.
constexpr double moved_share = 0.9;
constexpr double tail_share = 0.89;
/// About how many facets the outer set is given. With more it is tighter, and k is smaller.
constexpr double outer_facets = 1500;

bool is_offset(const Term& term) { return term.kind == Term::Kind::offset; }

/// The terms that are zero at rest, against a limit of 0.
Comparison moving_part(const Comparison& comparison) {
  Comparison moving{comparison.terms};
  std::erase_if(moving.terms, is_offset);
  return moving;
}

/// Moves the limit towards rest by a share of its distance. Scaling the other side does that, and
/// leaves exact the point at which the distance is zero.
Comparison tightened(Comparison comparison, double share) {
  for (Term& term : comparison.terms) term.coefficient /= is_offset(term) ? 1 : 1 - share;
  return comparison;
}

class Ender {
 public:
  Ender(const Specification& spec, const Property& property, const CompileOptions& options)
      : spec_(spec),
        model_(*spec.model),
        property_(property),
        options_(options),
        layout_(response_layout(spec, property, std::array{&model_})),
        window_(model_.states() + model_.delay + longest_lag(property) + 1) {
    // A start that is first looked at late must decay from its size then.
    const Index settled = layout_.states == 0 ? 0 : layout_.length;
    for (const Obligation& obligation : property.convex) {
      if (obligation.times.back().last != forever) continue;
      std::set<Index> outputs;
      for (const Term& term : comparison(obligation).terms) {
        if (term.kind == Term::Kind::swing) outputs.insert(term.signal);
      }
      groups_[outputs].push_back(&obligation);
      layout_.length =
          std::max(layout_.length, first_time(obligation) + std::max(settled, window_ + 1));
    }
    last_ = layout_.length - 1;
    // What is zero for so long stays zero, by Cayley and Hamilton.
    layout_.length += window_;
    response_ = model_.response(layout_);
  }

  Property run() && {
    ended_ = property_;
    for (const Obligation& obligation : property_.convex) {
      if (obligation.times.back().last != forever) obligations_.push_back(obligation);
    }
    for (const auto& [outputs, group] : groups_) {
      if (outputs.empty() || response_ends()) {
        for (const Obligation* obligation : group) end(*obligation, last_, false);
        continue;
      }
      const Index length = outer_length(group, std::ssize(outputs));
      const solver::Generators outer = shortened(group, length, true).generators.value();
      for (const Obligation* obligation : group) {
        const Vector shares = tail_shares(*obligation, outer);
        // The shares are known only in the outer set, so the result must lie in it.
        const Index time = first_within(shares, first_time(*obligation) + length);
        end(*obligation, time, shares[time] > 0);
      }
    }
    return with_obligations(std::move(ended_), std::move(obligations_));
  }

 private:
  [[nodiscard]] const Comparison& comparison(const Obligation& obligation) const {
    return property_.nodes[obligation.node].comparison;
  }

  /// The earliest time that may stand for the endless ones. From rest, later times imply any.
  [[nodiscard]] Index first_time(const Obligation& obligation) const {
    return layout_.states == 0 ? longest_lag(property_) : obligation.times.back().first;
  }

  [[nodiscard]] bool response_ends() const {
    const Index tail = layout_.length - last_ - 1;
    return response_.linear.middleRows(layout_.impulse(0, last_ + 1, 0), tail * layout_.inputs)
               .isZero(0) &&
           response_.linear.middleRows(layout_.free(0, last_ + 1, 0), tail * layout_.states)
               .isZero(0);
  }

  /// The set where a group of comparisons holds for `length` samples, and at rest.
  [[nodiscard]] solver::Description shortened(const std::vector<const Obligation*>& group,
                                              Index length, bool generators) const {
    Property outer = property_;
    std::vector<Obligation> obligations;
    for (const Obligation* obligation : group) {
      obligations.push_back(
          {obligation->node, {{first_time(*obligation), first_time(*obligation) + length}}});
      add_rest_condition(*obligation, outer, obligations);
    }
    return finite_set(spec_, with_obligations(std::move(outer), std::move(obligations)),
                      {generators, std::max<Index>(options_.max_facets, generators ? 100'000 : 1),
                       options_.execution});
  }

  /// The samples for the outer set.
  [[nodiscard]] Index outer_length(const std::vector<const Obligation*>& group,
                                   Index outputs) const {
    const auto facets = [&](Index length) {
      // Roughly: a choice of one step less than there are parameters, for each input apart.
      double count = layout_.states == 0 ? 2 : static_cast<double>(length);
      const Index steps = (length - model_.delay) * layout_.inputs + layout_.states;
      for (Index i = 1; i < model_.states() * outputs; ++i) {
        count *= std::max(1.0, static_cast<double>(steps - i + 1) / static_cast<double>(i));
      }
      return std::max(count, std::exp2(static_cast<double>(model_.states())));
    };
    const Index enough = settling_length(model_, std::min(100 * options_.tolerance, 0.5)).value();
    // A model with so many states is refused sooner on its facets than on these vertices.
    if (facets(window_) > outer_facets)
      std::ignore = shortened(group, std::max(enough, window_), false);
    Index most = enough;
    for (const Obligation* obligation : group)
      most = std::min(most, last_ - first_time(*obligation));
    Index length = window_;
    while (length < most && facets(length + 1) <= outer_facets) ++length;
    return length;
  }

  /// For each time k, the largest share of the distance from rest that the plant can add after k.
  [[nodiscard]] Vector tail_shares(const Obligation& obligation,
                                   const solver::Generators& outer) const {
    const Comparison& whole = comparison(obligation);
    Property moving{.nodes = {{.comparison = moving_part(whole)}},
                    .convex = {{0, {{first_time(obligation), layout_.length - 1}}}}};
    const solver::SupportSet set = solver::preimage(lower(spec_, moving, layout_), response_);
    Vector shares = Vector::Zero(layout_.length);
    for (const auto& [points, weight] : {std::pair{&outer.vertices, 1.0}, {&outer.rays, 0.0}}) {
      for (const auto& row : points->rowwise()) {
        const Vector theta = row;
        double distance = weight * whole.limit;
        for (const Term& term : whole.terms) {
          if (!is_offset(term)) continue;
          const Index at = layout_.offset(term.signal);
          distance -= term.coefficient *
                      (response_.linear.row(at).dot(theta) + weight * response_.shift[at]);
        }
        const Vector added = tails(set, set.rows * theta + weight * set.constants);
        shares = shares.cwiseMax((added.array() > 0).select(added / std::max(distance, 0.0), 0));
      }
    }
    return shares;
  }

  /// For each time k, a bound on how far the comparison's worst case at any later time lies above
  /// that at k: the later steps, the largest later start term, and the loss of that at k.
  [[nodiscard]] Vector tails(const solver::SupportSet& set, const Vector& values) const {
    const solver::SupportSet::Chain& chain = set.chains.front();
    const Vector signed_values = chain.bounds.front().sign * values;
    const Vector opposite = -values;
    Vector added = Vector::Zero(layout_.length);
    for (Index k = layout_.length - 2; k >= 0; --k) {
      const Index step = chain.first_row + (k + 1) * layout_.inputs;
      added[k] = added[k + 1] + set.step_set.support(signed_values.segment(step, layout_.inputs));
    }
    const auto start = [&](const Vector& from, Index fixed) {
      return from[fixed] +
             set.start_set.support(from.segment(fixed + 1, set.start_set.dimension()));
    };
    double later = 0;
    for (auto bound = chain.bounds.rbegin(); bound != chain.bounds.rend(); ++bound) {
      added[bound->length - 1] += later + std::max(start(opposite, bound->fixed), 0.0);
      later = std::max(later, start(values, bound->fixed));
    }
    return added;
  }

  [[nodiscard]] Index first_within(const Vector& shares, Index first) const {
    for (Index time = first; time <= last_; ++time) {
      if (shares[time] <= tail_share * options_.tolerance) return time;
    }
    throw grammar::SourceError(
        spec_.source, property_.endless,
        fmt::format("no polyhedron can be guaranteed to lie within {} of the feasible set of this "
                    "`G` with no end, as when a limit is at rest, or inputs and limits are both "
                    "one-sided; give it bounds, or use `ltlpc verify`, which needs no polyhedron",
                    options_.tolerance));
  }

  /// The plant may be left to settle, so what holds forever holds at rest. From rest, any one time
  /// implies that.
  void add_rest_condition(const Obligation& obligation, Property& property,
                          std::vector<Obligation>& obligations) const {
    if (layout_.states == 0) return;
    Node node = property_.nodes[obligation.node];
    std::erase_if(node.comparison.terms, [](const Term& term) { return !is_offset(term); });
    node.comparison.strict = false;
    obligations.push_back({property.nodes.size(), {{0, 0}}});
    property.nodes.push_back(std::move(node));
  }

  void end(const Obligation& obligation, Index time, bool move_limit) {
    Obligation finite = obligation;
    if (layout_.states == 0) finite.times = {{time, time}};
    finite.times.back().last = time;
    if (layout_.states > 0 || !move_limit) obligations_.push_back(std::move(finite));
    add_rest_condition(obligation, ended_, obligations_);
    if (!move_limit) return;
    Node node = property_.nodes[obligation.node];
    node.comparison = tightened(node.comparison, moved_share * options_.tolerance);
    obligations_.push_back({ended_.nodes.size(), {{time, time}}});
    ended_.nodes.push_back(std::move(node));
  }

  const Specification& spec_;
  const Model& model_;
  const Property& property_;
  const CompileOptions& options_;
  ResponseLayout layout_;
  /// So many samples in a row show all that the parameters can do.
  Index window_;
  /// The time by which the response is below rounding error.
  Index last_ = 0;
  solver::AffineMap response_;
  /// The endless obligations, by the outputs that they read.
  std::map<std::set<Index>, std::vector<const Obligation*>> groups_;
  Property ended_;
  std::vector<Obligation> obligations_;
};

}  // namespace

Property with_an_end(const Specification& spec, const Property& property,
                     const CompileOptions& options) {
  return Ender(spec, property, options).run();
}

}  // namespace ltlpc::compiler
