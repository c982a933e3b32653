#include "ltlpc/compiler/property.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace ltlpc::compiler {

Comparison Comparison::opposite() const {
  Comparison other{terms, 0 - limit, !strict};
  for (Term& term : other.terms) term.coefficient = -term.coefficient;
  return other;
}

bool Comparison::reads_output() const {
  return !terms.empty() && terms.back().kind != Term::Kind::input;
}

bool Comparison::reads_final() const {
  return !terms.empty() && terms.back().kind == Term::Kind::final;
}

bool Comparison::is_rate() const {
  return terms.size() == 2 && terms[1] == Term{Term::Kind::input, terms[0].signal, terms[0].lag + 1,
                                               -terms[0].coefficient};
}

std::vector<Interval> merged(std::vector<Interval> times) {
  std::ranges::sort(times, {}, &Interval::first);
  std::vector<Interval> apart;
  for (const Interval& next : times) {
    if (apart.empty() || next.first - 1 > apart.back().last) apart.push_back(next);
    apart.back().last = std::max(apart.back().last, next.last);
  }
  return apart;
}

std::vector<Interval> widened(std::vector<Interval> times, Interval window) {
  if (window.last < window.first) return {};
  for (Interval& span : times) {
    const bool endless = span.last == forever || window.last == forever;
    span = {span.first + window.first, endless ? forever : span.last + window.last};
  }
  return merged(std::move(times));
}

// 0.15 s at a period of 0.1 s is a half, although the doubles give 1.4999999999999998.
double nearest_sample(double seconds, double period) {
  return std::floor(seconds / period * (1 + 1e-9) + 0.5);
}

std::string Clock::operator()(Interval times) const {
  const auto number = [&](Index time) {
    // A period from a record's time stamps is seldom round, and its last digits name no sample.
    const double exact = period * static_cast<double>(time);
    const double slack = std::min(period / 20, 1e-4 * std::abs(exact));
    double scale = 1;
    while (std::abs(std::round(exact * scale) / scale - exact) > slack) scale *= 10;
    return fmt::format("{:.9g}", std::round(exact * scale) / scale);
  };
  return number(times.first) + (times.last > times.first ? ".." + number(times.last) : "") +
         (unit.empty() ? "" : " " + unit);
}

Interval Node::asks(std::size_t child) const {
  if ((kind != Kind::until && kind != Kind::release) || child > 0) return window;
  return window.first < 0 ? Interval{window.first + 1, 0} : Interval{0, window.last - 1};
}

bool Restriction::binds(Index time) const {
  const auto run = std::ranges::lower_bound(times, time, {}, &Interval::last);
  return run != times.end() && time >= run->first &&
         (period == 0 || (time - run->first + 1) % period != 0);
}

Index Scenario::premise_horizon() const {
  Index horizon = 0;
  for (const Restriction& restriction : premise) {
    const auto [first, last] = restriction.times.back();
    horizon = std::max(horizon, last == forever ? first : last);
  }
  return horizon;
}

bool Property::is_convex() const {
  return choices.empty() && std::ranges::all_of(scenarios, [](const Scenario& scenario) {
           return scenario.choices.empty();
         });
}

bool Property::reads_final() const {
  return std::ranges::any_of(nodes, &Comparison::reads_final, &Node::comparison);
}

bool depends_on_response(const Property& property, Index output) {
  return std::ranges::any_of(property.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.comparison.terms, [&](const Term& term) {
      using enum Term::Kind;
      return (term.kind == swing || term.kind == final) && term.signal == output;
    });
  });
}

std::vector<Scenario> Property::parts() const {
  std::vector<Scenario> all{{.convex = convex, .choices = choices}};
  all.append_range(scenarios);
  std::erase_if(all,
                [](const Scenario& part) { return part.convex.empty() && part.choices.empty(); });
  return all;
}

}  // namespace ltlpc::compiler
