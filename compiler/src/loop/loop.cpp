#include "ltlpc/compiler/loop.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ltlpc::compiler {

const Specification& Specification::seen() const { return loop ? loop->seen : *this; }

std::string Tunable::text(double number) const {
  return fmt::format("{:.14g}{}{}", number / unit_size, unit.empty() ? "" : " ", unit);
}

const Node* Loop::measured_in(const Property& property) const {
  const auto found = std::ranges::find_if(property.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.comparison.terms, [&](const Term& term) {
      return term.kind != Term::Kind::input && term.signal >= signals;
    });
  });
  return found == property.nodes.end() ? nullptr : &*found;
}

void Loop::require_tuned() const {
  const auto open = std::ranges::find(tunables, false, &Tunable::is_set);
  if (open == tunables.end()) return;
  throw grammar::SourceError(
      seen.source, open->span,
      fmt::format("this tunable has no value; give one, as in `--set {}={:g}`, or let `ltlpc tune` "
                  "choose it",
                  open->name, open->value));
}

bool is_rewired(const Specification& spec) {
  return spec.loop && (spec.loop->is_closed() || spec.loop->entries.size() > spec.inputs.size());
}

bool needs_loop(const Specification& spec, const Property& property) {
  return is_rewired(spec) || (spec.loop && spec.loop->measured_in(property) != nullptr);
}

}  // namespace ltlpc::compiler
