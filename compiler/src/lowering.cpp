#include "ltlpc/compiler/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "scenario/scenario_set.hpp"
#include "set_writer.hpp"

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

std::vector<Term> offsets_of(const Comparison& comparison) {
  std::vector<Term> terms = comparison.terms;
  std::erase_if(terms, [](const Term& term) { return term.kind != Term::Kind::offset; });
  return terms;
}

/// From rest the reachable sets nest, so only a comparison's last time counts.
Chains gather(const Specification& spec, const Property& property, const ResponseLayout& layout) {
  Chains chains;
  Index entries = 0;
  for (const auto& [node, times] : property.convex) {
    int sign = 1;
    const std::vector<Term> moving = moving_terms(property.nodes[node].comparison, sign);
    std::vector<Instance>& instances = chains[moving];
    if (layout.states == 0) {
      instances.push_back({std::min(times.back().last, layout.length - 1), sign, node});
      continue;
    }
    for (const Interval& interval : times) {
      const Index last = std::min(interval.last, layout.length - 1);
      const Index first = std::min(interval.first, last);
      entries += (last - first + 1) * (layout.states + 1) * (std::ssize(moving) + 1);
      check_size(spec, property, entries);
      for (Index time = first; time <= last; ++time) instances.push_back({time, sign, node});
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
        {instance.sign, offsets_of(property.nodes[instance.node].comparison)}, instance);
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

/// With `initial`, the rest values need not be admissible.
bool may_rest(const Specification& spec) {
  const auto holds_rest = [](const Input& input) {
    return input.lower <= input.rest && input.rest <= input.upper;
  };
  const auto& [H, b] = spec.assumptions;
  return spec.initial_set.dimension() == 0 ||
         (std::ranges::all_of(spec.inputs, holds_rest) &&
          (b.size() == 0 || (H * spec.rest() - b).maxCoeff() <= 0));
}

}  // namespace

bool has_plain_set(const Specification& spec, const Property& property) {
  return property.is_plain() && may_rest(spec);
}

ResponseLayout response_layout(const Specification& spec, const Property& property,
                               std::optional<Index> settling) {
  spec.require_period();
  ResponseLayout layout{std::ssize(spec.inputs), std::ssize(spec.outputs),
                        spec.initial_set.dimension(), property.horizon + 1};
  layout.gains = property.reads_final();
  if (settling && (property.is_endless() || *settling + property.behind < property.horizon)) {
    layout.length = *settling + property.behind + 1;
    layout.settled = true;
  } else if (property.is_endless()) {
    throw grammar::SourceError(spec.source, property.endless,
                               "a `G` with no end needs a stable model, and this one is not; "
                               "give it bounds, such as G[0,100]");
  }
  check_size(spec, property, layout.size());
  return layout;
}

ResponseLayout response_layout(const Specification& spec, const Property& property,
                               std::span<const Model* const> models) {
  // A shorter horizon is not worth cutting, and keeps its ties exact.
  constexpr Index worth_cutting = 2000;
  const auto longest = property.is_endless() ? std::nullopt : std::optional(property.horizon);
  std::optional<Index> settling;
  if (!models.empty() && longest.value_or(forever) > worth_cutting) settling = 0;
  for (std::size_t i = 0; i < models.size() && settling; ++i) {
    const std::optional<Index> own =
        settling_length(*models[i], std::numeric_limits<double>::epsilon(),
                        spec.initial_set.dimension() > 0, longest);
    settling = own ? std::max(settling, own) : own;
  }
  ResponseLayout layout = response_layout(spec, property, settling);
  layout.steps = !has_plain_set(spec, property) && property.is_convex() &&
                 (!layout.gains || std::ranges::all_of(models, is_stable, &Model::basis));
  return layout;
}

SupportSet lower(const Specification& spec, const Property& property,
                 const ResponseLayout& layout) {
  SupportSet set{.step_set = spec.input_set};
  SetWriter writer(spec.initial_set, layout);
  for (auto& [moving, instances] : gather(spec, property, layout)) {
    drop_implied(instances, property, layout.states == 0);
    SupportSet::Chain& chain = set.chains.emplace_back();
    chain.first_row = writer.rows();
    for (Index lag = 0; lag <= instances.back().time; ++lag) {
      for (Index input = 0; input < layout.inputs; ++input)
        writer.add_weight(writer.add_rows(1), moving, input, {lag, lag}, 1);
    }
    for (const auto& [time, sign, node] : instances) {
      const Comparison& comparison = property.nodes[node].comparison;
      chain.bounds.push_back(
          {time + 1, sign, writer.add_bound(comparison, time), comparison.strict, node});
    }
  }
  writer.finish(set);
  return set;
}

std::optional<SupportSet> support_set(const Specification& spec, const Property& property,
                                      const ResponseLayout& layout) {
  if (!has_plain_set(spec, property) && !layout.steps) return std::nullopt;
  return property.scenarios.empty() && may_rest(spec) ? lower(spec, property, layout)
                                                      : scenario_set(spec, property, layout);
}

SupportSet parameter_set(const Specification& spec, const Property& property) {
  const Model* const model = &spec.declared_model("a set of parameters");
  const ResponseLayout layout = response_layout(spec, property, std::span{&model, 1});
  if (const auto set = support_set(spec, property, layout))
    return solver::preimage(*set, model->response(layout));
  throw grammar::SourceError(
      spec.source, property.span,
      "this property's inequalities cannot be listed, as when a premise limits a rate or ties "
      "inputs together; `ltlpc verify` and `ltlpc check` can decide it");
}

}  // namespace ltlpc::compiler
