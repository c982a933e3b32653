#include "formula_pool.hpp"

#include <algorithm>
#include <unordered_set>

namespace ltlpc::compiler {
namespace {

using Kind = Node::Kind;

Kind dual(Kind kind) {
  switch (kind) {
    case Kind::all:
      return Kind::any;
    case Kind::any:
      return Kind::all;
    case Kind::always:
      return Kind::eventually;
    case Kind::eventually:
      return Kind::always;
    case Kind::until:
      return Kind::release;
    default:
      return Kind::until;
  }
}

Index weight(const FormulaPool::Entry& entry) {
  return 24 + std::ssize(entry.node.children) + 4 * std::ssize(entry.node.comparison.terms);
}

FormulaPool::Entry half_space(const Form& form, bool strict, grammar::Span span, bool negated) {
  return {{.kind = Kind::comparison,
           .comparison = {form.terms, 0 - form.constant, strict},
           .span = span,
           .negated = negated},
          form.input_rests};
}

}  // namespace

std::size_t FormulaPool::add(Entry entry) {
  reporter_.spend(entry.node.span, weight(entry));
  entries_.push_back(std::move(entry));
  return entries_.size() - 1;
}

Formula FormulaPool::truth(bool value, grammar::Span span) {
  const std::size_t always = add({{.kind = Kind::all, .span = span, .negated = !value}, {}});
  const Formula formula{always, add(half_space({.constant = 1}, false, span, value))};
  return value ? formula : !formula;
}

Formula FormulaPool::negative(Form form, bool strict, grammar::Span span) {
  if (!form.is_finite()) reporter_.fail(span, "this comparison overflows; use smaller numbers");
  if (form.absolutes.empty()) {
    const std::size_t yes = add(half_space(form, strict, span, false));
    form.scale(-1);
    return {yes, add(half_space(form, !strict, span, true))};
  }
  // w·|e| is the larger of ±w·e for w > 0, and the smaller for w < 0.
  const Form::Absolute absolute = std::move(form.absolutes.back());
  form.absolutes.pop_back();
  std::vector<Formula> sides;
  for (const double sign : {1.0, -1.0}) {
    Form side = form;
    side.add(absolute.inner, sign * absolute.weight);
    sides.push_back(negative(std::move(side), strict, span));
  }
  return join(absolute.weight > 0 ? Kind::all : Kind::any, sides, span);
}

Formula FormulaPool::join(Kind kind, const std::vector<Formula>& parts, grammar::Span span,
                          Interval window, Index period) {
  Node yes{.kind = kind, .window = window, .period = period, .span = span};
  Node no{.kind = dual(kind), .window = window, .period = period, .span = span, .negated = true};
  bool temporal = kind != Kind::all && kind != Kind::any;
  for (const Formula& part : parts) {
    yes.children.push_back(part.yes);
    no.children.push_back(part.no);
    temporal = temporal || part.temporal;
  }
  const std::size_t first = add({std::move(yes), {}});
  return {first, add({std::move(no), {}}), temporal};
}

Formula FormulaPool::next(Formula body, Index steps, grammar::Span span) {
  const Formula formula = join(Kind::always, {body}, span, {steps, steps});
  entries_[formula.no].node.kind = Kind::always;
  return formula;
}

Formula FormulaPool::implication(Formula premise, Formula conclusion, grammar::Span span) {
  const Formula formula = join(Kind::any, {!premise, conclusion}, span);
  entries_[formula.yes].node.implication = true;
  return formula;
}

std::vector<FormulaPool::Entry> FormulaPool::extract(Formula formula, grammar::Span span) const {
  std::vector<std::size_t> reached{formula.yes};
  std::unordered_set<std::size_t> seen;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    reporter_.spend(span, weight(entries_[reached[i]]));
    for (const std::size_t child : entries_[reached[i]].node.children) {
      if (seen.insert(child).second) reached.push_back(child);
    }
  }
  std::ranges::sort(reached);
  std::vector<Entry> entries;
  entries.reserve(reached.size());
  for (const std::size_t index : reached) {
    for (std::size_t& child : entries.emplace_back(entries_[index]).node.children) {
      child = std::ranges::lower_bound(reached, child) - reached.begin();
    }
  }
  return entries;
}

}  // namespace ltlpc::compiler
