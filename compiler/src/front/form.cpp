#include "form.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace ltlpc::compiler {
namespace {

void add_terms(std::vector<Term>& sum, const std::vector<Term>& terms, double factor) {
  const auto key = [](const Term& term) { return std::tuple(term.kind, term.signal, term.lag); };
  for (const Term& term : terms) {
    auto place = std::ranges::lower_bound(sum, key(term), {}, key);
    if (place == sum.end() || key(*place) != key(term)) {
      place = sum.insert(place, {term.kind, term.signal, term.lag, 0});
    }
    place->coefficient += factor * term.coefficient;
    if (place->coefficient == 0) sum.erase(place);
  }
}

}  // namespace

bool operator==(const Form&, const Form&) = default;

Form Form::input(Index signal) {
  const Term term{Term::Kind::input, signal, 0, 1};
  return {0, {term}, {term}, {}};
}

Form Form::output(Index signal) {
  return {0, {{Term::Kind::swing, signal, 0, 1}, {Term::Kind::offset, signal, 0, 1}}, {}, {}};
}

bool Form::is_constant() const { return terms.empty() && input_rests.empty() && absolutes.empty(); }

bool Form::is_finite() const {
  const auto finite = [](const Term& term) { return std::isfinite(term.coefficient); };
  return std::isfinite(constant) && std::ranges::all_of(terms, finite) &&
         std::ranges::all_of(input_rests, finite) &&
         std::ranges::all_of(absolutes, [](const Absolute& a) { return std::isfinite(a.weight); });
}

Index Form::size() const {
  Index total = std::ssize(terms) + 1;
  for (const Absolute& absolute : absolutes) total += absolute.inner.size();
  return total;
}

Index Form::absolute_count() const {
  Index total = std::ssize(absolutes);
  for (const Absolute& absolute : absolutes) total += absolute.inner.absolute_count();
  return total;
}

void Form::add(const Form& other, double factor) {
  const bool had_signals = !is_constant();
  constant += factor * other.constant;
  add_terms(terms, other.terms, factor);
  add_terms(input_rests, other.input_rests, factor);
  for (const Absolute& absolute : other.absolutes) {
    auto same = std::ranges::find(absolutes, absolute.inner, &Absolute::inner);
    if (same == absolutes.end()) same = absolutes.insert(same, {0, absolute.inner});
    same->weight += factor * absolute.weight;
    if (same->weight == 0) absolutes.erase(same);
  }
  cancelled = is_constant() && (had_signals || cancelled || other.cancelled);
}

void Form::scale(double numerator, double denominator) {
  constant = constant * numerator / denominator;
  for (std::vector<Term>* list : {&terms, &input_rests}) {
    for (Term& term : *list) term.coefficient = term.coefficient * numerator / denominator;
    std::erase_if(*list, [](const Term& term) { return term.coefficient == 0; });
  }
  for (Absolute& absolute : absolutes) absolute.weight = absolute.weight * numerator / denominator;
  std::erase_if(absolutes, [](const Absolute& absolute) { return absolute.weight == 0; });
}

void Form::delay(Index samples) {
  for (Term& term : terms) term.lag += term.kind == Term::Kind::offset ? 0 : samples;
  for (Absolute& absolute : absolutes) absolute.inner.delay(samples);
}

void Form::settle() {
  std::erase_if(terms, [](const Term& term) { return term.kind != Term::Kind::offset; });
  for (Absolute& absolute : absolutes) absolute.inner.settle();
}

void Form::make_final() {
  const bool had_signals = !is_constant();
  for (Term term : std::exchange(terms, {})) {
    if (term.kind == Term::Kind::swing) term.kind = Term::Kind::final;
    term.lag = 0;
    add_terms(terms, {term}, 1);
  }
  for (Absolute& absolute : absolutes) absolute.inner.make_final();
  cancelled = had_signals && is_constant();
}

bool Form::make_measured(Index signals) {
  if (reads_from(signals) || Comparison{terms}.reads_final()) return false;
  for (Term& term : terms) term.signal += term.kind == Term::Kind::input ? 0 : signals;
  return std::ranges::all_of(absolutes,
                             [&](Absolute& own) { return own.inner.make_measured(signals); });
}

bool Form::reads_from(Index output) const {
  return std::ranges::any_of(terms, [&](const Term& term) {
    return term.kind != Term::Kind::input && term.signal >= output;
  });
}

}  // namespace ltlpc::compiler
