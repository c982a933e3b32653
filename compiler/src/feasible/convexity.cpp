#include "feasible/convexity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::compiler {
namespace {

std::string_view choice_in(const Node& node) {
  if (node.kind == Node::Kind::any) return "a choice between alternatives";
  return "a choice between times";
}

}  // namespace

void require_convex(const Specification& spec, const Property& property) {
  if (needs_loop(spec, property)) {
    throw grammar::SourceError(spec.source, property.span,
                               "`compile` lists no set for a loop, an unrecorded disturbance or "
                               "`measured`; `ltlpc verify` can decide this");
  }
  if (property.is_convex()) return;
  std::vector<Obligation> choices;
  for (const Scenario& part : property.parts()) choices.append_range(part.choices);
  const auto place = [&](const Obligation& choice) {
    return property.nodes[choice.node].span.begin;
  };
  const Node& node = property.nodes[std::ranges::min_element(choices, {}, place)->node];
  throw grammar::SourceError(
      spec.source, node.span,
      fmt::format("`{}`{} leaves {}, so `{}` is not convex and its feasible set need not be a "
                  "polyhedron; `ltlpc verify` and `ltlpc check` can decide it",
                  spec.source.excerpt(node.span), node.negated ? ", being negated," : "",
                  choice_in(node), property.name));
}

}  // namespace ltlpc::compiler
