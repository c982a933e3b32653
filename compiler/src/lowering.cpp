#include "ltlpc/compiler/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

using solver::SupportSet;

constexpr Index max_entries = 20'000'000;

/// A comparison at one time, on the chain of its moving terms.
struct Instance {
  Index time = 0;
  int sign = 1;
  std::size_t node = 0;
};

/// From the moving terms, with the first made positive, to the comparisons that share them.
using Chains = std::map<std::vector<Term>, std::vector<Instance>>;

void check_size(const Specification& spec, const Property& property, Index entries) {
  if (entries <= max_entries) return;
  throw grammar::SourceError(
      spec.source, property.span,
      fmt::format(
          "this property passes the limit of {} terms over its horizon; shorten or split it",
          max_entries));
}

std::vector<Term> terms_of(const Comparison& comparison, bool moving) {
  std::vector<Term> terms = comparison.terms;
  std::erase_if(terms,
                [&](const Term& term) { return (term.kind == Term::Kind::offset) == moving; });
  return terms;
}

/// From rest the reachable sets nest, so only a comparison's last time counts.
Chains gather(const Specification& spec, const Property& property, const ResponseLayout& layout) {
  Chains chains;
  Index entries = 0;
  for (const auto& [node, times] : property.convex) {
    std::vector<Term> moving = terms_of(property.nodes[node].comparison, true);
    const int sign = !moving.empty() && moving.front().coefficient < 0 ? -1 : 1;
    for (Term& term : moving) term.coefficient *= sign;
    std::vector<Instance>& instances = chains[moving];
    if (layout.states == 0) {
      instances.push_back({std::min(times.back().last, layout.length - 1), sign, node});
      continue;
    }
    for (const Interval& interval : times) {
      const Index last = std::min(interval.last, layout.length - 1);
      entries += (last - interval.first + 1) * (layout.states + 1) * (std::ssize(moving) + 1);
      check_size(spec, property, entries);
      for (Index time = interval.first; time <= last; ++time)
        instances.push_back({time, sign, node});
    }
  }
  for (const auto& [moving, instances] : chains) {
    const Index last = std::ranges::max(instances, {}, &Instance::time).time;
    entries += (last + 1) * layout.inputs * std::max<Index>(std::ssize(moving), 1);
    check_size(spec, property, entries);
  }
  return chains;
}

/// Drops each instance for which another has the same left side and a limit as tight, at the same
/// time or, where the reachable sets nest, a later one. The rest are left in order of time.
void drop_implied(std::vector<Instance>& instances, const Property& property, bool nested) {
  const auto tightness = [&](const Instance& instance) {
    const Comparison& comparison = property.nodes[instance.node].comparison;
    return std::pair(comparison.limit, !comparison.strict);
  };
  std::ranges::stable_sort(instances, {}, [&](const Instance& instance) {
    return std::pair(-instance.time, tightness(instance));
  });
  std::map<std::pair<int, std::vector<Term>>, Instance> tightest;
  std::vector<Instance> kept;
  for (const Instance& instance : instances) {
    const auto [entry, first] = tightest.try_emplace(
        {instance.sign, terms_of(property.nodes[instance.node].comparison, false)}, instance);
    Instance& other = entry->second;
    if (!first && (nested || other.time == instance.time) &&
        tightness(other) <= tightness(instance)) {
      continue;
    }
    other = instance;
    kept.push_back(instance);
  }
  instances.assign(kept.rbegin(), kept.rend());
}

/// Writes the rows of a SupportSet over the response.
class RowWriter {
 public:
  RowWriter(const solver::Polytope& initial_set, const ResponseLayout& layout)
      : layout_(layout),
        is_point_(initial_set.is_point()),
        point_(initial_set.farthest(Vector::Zero(layout.states))) {}

  [[nodiscard]] Index rows() const { return std::ssize(constants_); }

  void add_steps(const std::vector<Term>& moving, Index length) {
    const Index first = add_rows(length * layout_.inputs);
    for (const Term& term : moving) {
      if (term.kind == Term::Kind::input) {
        constants_[first + term.lag * layout_.inputs + term.signal] = term.coefficient;
        continue;
      }
      for (Index step = term.lag; step < length; ++step) {
        for (Index input = 0; input < layout_.inputs; ++input) {
          entries_.emplace_back(first + step * layout_.inputs + input,
                                layout_.impulse(term.signal, step - term.lag, input),
                                term.coefficient);
        }
      }
    }
  }

  /// The fixed row, and the start rows; a single initial state goes into the former.
  void add_bound(const Comparison& comparison, Index time) {
    const Index fixed = add_rows(1 + (is_point_ ? 0 : layout_.states));
    constants_[fixed] = -comparison.limit;
    for (const Term& term : comparison.terms) {
      if (term.kind == Term::Kind::offset) {
        entries_.emplace_back(fixed, layout_.offset(term.signal), term.coefficient);
      }
      for (Index k = 0; k < layout_.states && term.kind == Term::Kind::swing; ++k) {
        entries_.emplace_back(is_point_ ? fixed : fixed + 1 + k,
                              layout_.free(term.signal, time - term.lag, k),
                              term.coefficient * (is_point_ ? point_[k] : 1));
      }
    }
  }

  void finish(SupportSet& set) const {
    set.rows.resize(rows(), layout_.size());
    set.rows.setFromTriplets(entries_.begin(), entries_.end());
    set.constants = Vector::Map(constants_.data(), rows());
  }

 private:
  Index add_rows(Index count) {
    constants_.resize(constants_.size() + count);
    return rows() - count;
  }

  ResponseLayout layout_;
  bool is_point_;
  Vector point_;
  std::vector<Eigen::Triplet<double>> entries_;
  std::vector<double> constants_;
};

}  // namespace

ResponseLayout response_layout(const Specification& spec, const Property& property,
                               std::span<const Model* const> models) {
  ResponseLayout layout{std::ssize(spec.inputs), std::ssize(spec.outputs),
                        spec.initial_set.dimension(), property.horizon + 1};
  if (property.is_endless()) {
    Index lag = 0;
    for (const Node& node : property.nodes) {
      for (const Term& term : node.comparison.terms) lag = std::max(lag, term.lag);
    }
    for (const Model* model : models) {
      const std::optional<Index> settled =
          settling_length(*model, std::numeric_limits<double>::epsilon(), layout.states > 0);
      if (!settled) {
        throw grammar::SourceError(spec.source, property.endless,
                                   "a `G` with no end needs a stable model, and this A is not; "
                                   "give it bounds, such as G[0,100]");
      }
      layout.length = std::max(layout.length, *settled + lag + 1);
    }
  }
  check_size(spec, property, layout.size());
  return layout;
}

SupportSet lower(const Specification& spec, const Property& property,
                 const ResponseLayout& layout) {
  SupportSet set;
  set.step_set = spec.input_set;
  if (!spec.initial_set.is_point()) set.start_set = spec.initial_set;
  RowWriter writer(spec.initial_set, layout);
  for (auto& [moving, instances] : gather(spec, property, layout)) {
    drop_implied(instances, property, layout.states == 0);
    SupportSet::Chain& chain = set.chains.emplace_back();
    chain.first_row = writer.rows();
    writer.add_steps(moving, instances.back().time + 1);
    for (const auto& [time, sign, node] : instances) {
      const Comparison& comparison = property.nodes[node].comparison;
      chain.bounds.push_back({time + 1, sign, writer.rows(), comparison.strict, node});
      writer.add_bound(comparison, time);
    }
  }
  writer.finish(set);
  return set;
}

SupportSet parameter_set(const Specification& spec, const Property& property) {
  const Model* const model = &spec.declared_model("a set of parameters");
  const ResponseLayout layout = response_layout(spec, property, {&model, 1});
  return solver::preimage(lower(spec, property, layout), model->response(layout));
}

}  // namespace ltlpc::compiler
