#include "ltlpc/compiler/specification.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>
#include <set>

#include "ltlpc/compiler/check.hpp"
#include "support/text.hpp"

namespace ltlpc::compiler {
namespace {

using testing::contains;
using testing::repeated;

const std::string signals = "input u in [-1, 3] rest 1\noutput y\n";

Property property_of(const std::string& formula) {
  return parse_specification(signals + "property p = " + formula).properties.at(0);
}

Specification declaring(const std::string& statements) {
  return parse_specification(signals + "property p = true\n" + statements);
}

TEST_CASE("a comparison is brought to its terms and limit") {
  using enum Term::Kind;
  const Property property = property_of("X (2 * (y - rest(y)) - prev(u) / 4 > -2^2 + rest(y))");
  const Comparison& comparison = property.nodes[property.convex.at(0).node].comparison;
  CHECK(comparison.terms ==
        std::vector<Term>{{input, 0, 1, 0.25}, {swing, 0, 0, -2}, {offset, 0, 0, 1}});
  CHECK(comparison.limit == 3.75);
  CHECK(comparison.strict);
}

TEST_CASE("convexity is judged after negations are pushed in") {
  for (const std::string convex :
       {"abs(y) <= 1", "!(abs(y) > 1)", "!F[1,4] (y > 1 | y < 0)", "!X y < 1", "y == 1",
        "!(u > 0 -> y > 0)", "abs(y) + abs(u + 1) <= 2", "!!G y <= 1", "false"}) {
    CHECK_MESSAGE(property_of(convex).is_convex(), convex);
  }
  for (const std::string other : {"abs(y) >= 1", "!(y == 1)", "y != 1", "-abs(y) <= 1",
                                  "!G[0,2] y < 1", "!(y in [0, 1])", "y < 0 U[0,1] u > 0"}) {
    CHECK_MESSAGE(!property_of(other).is_convex(), other);
  }
}

/// A random formula of and, next and always over one atom, and by brute force the times it names.
std::string random_times(std::mt19937& random, int depth, std::set<Index>& times) {
  if (depth == 0) {
    times = {0};
    return "a";
  }
  std::set<Index> left;
  const std::string body = random_times(random, depth - 1, left);
  const auto first = static_cast<Index>(random() % 7);
  const auto last = first + static_cast<Index>(random() % 3);
  for (const Index time : left) {
    for (Index shift = first; shift <= last; ++shift) times.insert(time + shift);
  }
  std::set<Index> right;
  const std::string other = random_times(random, static_cast<int>(random() % depth), right);
  times.merge(right);
  return fmt::format("(G[{},{}] {} & {})", first, last, body, other);
}

TEST_CASE("a comparison's times are those that brute force finds") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 200; ++trial) {
    std::set<Index> expected;
    const std::string formula = random_times(random, 4, expected);
    const Property property = declaring("atom a = y <= 1 property q = " + formula).properties[1];
    std::set<Index> found;
    for (const Interval& interval : property.convex.at(0).times) {
      for (Index time = interval.first; time <= interval.last; ++time)
        CHECK(found.insert(time).second);
    }
    CHECK(found == expected);
    CHECK(property.horizon == *expected.rbegin());
  }
}

TEST_CASE("names that double a formula at each line stay small") {
  std::string text = "property p0 = y <= 1\n";
  for (int i = 1; i <= 200; ++i)
    text += fmt::format("property p{} = p{} & X p{}\n", i, i - 1, i - 1);
  const Property last = declaring(text).properties.back();
  CHECK(last.nodes.size() == 401);
  CHECK(last.convex.at(0).times.at(0).last == 200);
}

TEST_CASE("a limit that names the end of an input's range is met there") {
  const std::string head = "model fir(1) input u in [0.1, 0.9] rest 0.3 output y property p = ";
  for (const auto& [formula, verdict] :
       {std::pair{"10 * u <= 9 & 3 * u >= 0.3 & u - rest(u) <= 0.6", Verdict::holds},
        {"10 * u < 9", Verdict::violated},
        {"u <= 0.89999999999999", Verdict::violated}}) {
    const Specification spec = parse_specification(head + formula);
    CHECK(check(spec, spec.properties[0], Vector::Ones(1)).verdict == verdict);
  }
}

TEST_CASE("what only looks like a misreading is accepted") {
  for (const std::string formula :
       {"next(y) <= 1", "X (y - u) <= 1", "X(y) - rest(y) <= 1", "X ((y) - u <= 1)", "X y <= u",
        "X (2) * y <= u", "0 * y <= 1", "y - y + u <= 1", "abs(y) <= y + 1",
        "G[0,3] (u > 3 -> y > 0)"}) {
    CHECK_NOTHROW_MESSAGE(property_of(formula), formula);
  }
}

TEST_CASE("formulas nest to the stated depth") {
  CHECK(property_of(repeated("X (y <= 1 & ", 400) + "true" + repeated(")", 400)).horizon == 400);
}

TEST_CASE("statements come in any order, with constants anywhere") {
  const Specification spec = parse_specification(R"(
      const n = 0.3 / 0.1
      const limits = [-1, 1] * 2
      property p = G[0,n] u <= 2
      prior normal(covariance = [4, 0, 1], mean = sqrt(4))
      noise white()
      records(time = "t", start = rest, period = 1 / 4);
      output y from 2
      model state_space([0.5, 0; 1, cos(0)], [1, 0], 2, offset = true, feedthrough = 3)
      input u in limits from "Volts" rest -0.5)");
  CHECK(spec.parameter_names() == std::vector<std::string>{"theta1", "theta2", "offset"});
  CHECK(spec.properties[0].horizon == 3);
  CHECK(spec.properties[0].nodes[0].comparison.limit == 2.5);
  CHECK(spec.model->basis.A == Matrix{{0.5, 0}, {1, 1}});
  CHECK(spec.model->delay == 2);
  CHECK(spec.model->feedthrough.value()(0, 0) == 3);
  CHECK(spec.prior->covariance() == Matrix{{4, 0, 0}, {0, 0, 0}, {0, 0, 1}});
  CHECK(spec.records.period == 0.25);
  CHECK(spec.input_set.factors[0].vertices == Rows{{-1.5}, {2.5}});
}

TEST_CASE("linearity, wandering noise and the loop are declared by words that are not reserved") {
  const Specification plain = declaring("model fir(1) noise white()");
  CHECK_FALSE((plain.linear || plain.coloured_noise));
  CHECK(plain.records.loop == RecordSettings::Loop::unsaid);
  const Specification spec = declaring(
      "model linear noise coloured() records(loop = closed) "
      "const linear = 1 const closed = 2 output coloured output loop");
  CHECK((spec.linear && !spec.model));
  CHECK((spec.coloured_noise && !spec.noise));
  CHECK(spec.records.loop == RecordSettings::Loop::closed);
  CHECK(declaring("records(loop = open)").records.loop == RecordSettings::Loop::open);
}

TEST_CASE("durations are rounded to the nearest sample, halves up") {
  for (const auto& [time, samples] :
       std::vector<std::pair<std::string, Index>>{{"1.5 s", 15},
                                                  {"150ms", 2},
                                                  {"149 ms", 1},
                                                  {"0.35 s", 4},
                                                  {"1 min + 3 s", 630},
                                                  {"2 * T", 6},
                                                  {"T / 3", 1},
                                                  {"0.001 h", 36},
                                                  {"2e5 us", 2},
                                                  {"3e8 ns", 3},
                                                  {"3 s / T", 10},
                                                  {"7", 7}}) {
    const Specification spec =
        declaring("const T = 300 ms property q = X[" + time + "] y <= T records(period = 100 ms)");
    CHECK_MESSAGE(spec.properties[1].horizon == samples, time);
    CHECK(spec.properties[1].nodes[0].comparison.limit == 0.3);
  }
}

TEST_CASE("a specification waits for the records' period") {
  Specification spec = declaring(
      "model fir(1, delay = 1 s) prior normal(0, 1) signal d = y - prev(y, 500 ms) "
      "property q = held(u, 2 s) -> G[5, 0.5 min] d <= 1 property r = q");
  spec.keep_properties({"r"});
  REQUIRE(spec.needs_period());
  CHECK(contains(testing::message_of([&] { spec.set_period(std::nullopt); }), "records(period"));
  CHECK_THROWS_AS(std::ignore = check(spec, spec.properties[0], Vector::Ones(1)),
                  grammar::SourceError);
  spec.set_period(0.25);
  REQUIRE(spec.properties.size() == 1);
  CHECK(spec.model->delay == 4);
  CHECK(spec.properties[0].horizon == 120);
  CHECK(spec.properties[0].behind == 2);
  CHECK(spec.properties[0].scenarios.at(0).cycle == 8);
  CHECK(spec.properties[0].clock(Interval{2, 6}) == "0.5..1.5 s");
}

TEST_CASE("no new word is reserved") {
  for (const std::string word : {"signal", "once", "historically", "since", "iff", "xor", "step",
                                 "held", "final", "s", "min", "h"}) {
    const std::string text = fmt::format(
        "atom {0} = y <= 1\nsignal e = 2 * y\nproperty q = (G[0,2] {0} xor {0}) & ({0} since[0,1] "
        "{0}) & once[0,1] {0}\nsignal f = e",
        word);
    CHECK_MESSAGE(declaring(text).properties[1].horizon == 2, word);
  }
}

TEST_CASE("assumptions tie only the inputs that they name") {
  const Specification spec =
      declaring("input v in [0, 1] input w in [0, 1] assume u + w <= 2 & v <= 0.5");
  REQUIRE(spec.input_set.factors.size() == 2);
  CHECK(spec.input_set.support(Vector{{1, 0, 1}}) == 1);
  CHECK(spec.input_set.support(Vector{{-1, 2, 0}}) == 3);
  CHECK(spec.assumptions.b == Vector{{2, 0.5}});
}

TEST_CASE("an initial hull keeps its corners alone, though it is flat") {
  const Specification spec = declaring(
      "model fir(3) initial hull([0, 0, 7; 1, 1, 7; 4, 0, 7; 2, 2, 7; 0, 4, 7; 4, 0, 7])");
  CHECK(spec.initial_set.factors.at(0).vertices == Rows{{0, 0, 7}, {0, 4, 7}, {4, 0, 7}});
}

TEST_CASE("a covariance is factored whatever its units and rank") {
  const Matrix covariance{{1e-20, 2e-5, 0}, {2e-5, 4e10, 0}, {0, 0, 0}};
  const Specification spec =
      declaring("model fir(3) prior normal(0, [1e-20, 2e-5, 0; 2e-5, 4e10, 0; 0, 0, 0])");
  CHECK(spec.prior->factor.cols() == 1);
  CHECK(
      ((spec.prior->covariance() - covariance).array().abs() <= 1e-14 * covariance.array()).all());
}

TEST_CASE("each fault is located and names its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"atom safe = y < 1 atom b = saef",
       ":4:28: error: unknown name `saef`; did you mean `safe`?"},
      {"atom a = b atom b = true", "before it is defined"},
      {"atom a = a", "before it is defined"},
      {"const y = 1", "already defined"},
      {"atom a = y * u < 1", "not linear"},
      {"atom a = 1 / y < 1", "not linear"},
      {"atom a = sin(y) < 1", "not linear"},
      {"atom a = y^2 < 1", "not linear"},
      {"atom a = ab(y) < 1", "did you mean `abs`?"},
      {"atom a = y", "a formula is needed"},
      {"atom a = (y < 1) + 1 < 2", "this is a formula"},
      {"atom a = X y < 1", "no temporal operator"},
      {"atom a = y in [1, 0]", "reversed"},
      {"atom a = y < inf", "finite"},
      {"atom a = y < exp(1000)", "finite"},
      {"atom a = y < sqrt(-1)", "finite"},
      {"atom a = y < 1 / 0", "zero"},
      {"atom a = " + repeated("abs(1 + ", 9) + "y" + repeated(")", 9) + " < 2", "limit"},
      {"const c = y", "constant"},
      {"const c = [1, 2; 3]", "this row has 1 number"},
      {"model fir(1) initial point(1) property q = G[0,3] y < prev(y)", "before t = 0"},
      {"model fir(1) initial point(1) property q = X once[0,2] y < 0", "before t = 0"},
      {"model fir(1) initial point(1) property q = G abs(y) > 1", "convex body"},
      {"property q = max(y, u) < 1", "compare each term"},
      {"property q = abs(y, u) < 1", "write it as abs(y)"},
      {"property q = held(u) -> y < 1", "held(u, 10)"},
      {"property q = held(u, 0) -> y < 1", "at least 1"},
      {"property q = step(y) -> y < 1", "takes an input"},
      {"property q = step(u)", "only in a premise"},
      {"property q = !held(u, 2) | y < 1", "only in a premise"},
      {"property q = G y < 1 -> u < 1", "inputs alone"},
      {"property q = G u - prev(u, 2) < 1 -> G y < 1", "ties samples"},
      {"property q = G u - prev(u) >= 0.01 -> y < 1", "premise"},
      {"property q = step(u) & u == 0 & X[5] u == 1 -> y < 1", "premise"},
      {"property q = G abs(u - prev(u)) <= 0.1 & u == 3 -> y < 1", "premise"},
      {"property q = final(y - prev(y)) < 1", "cancel"},
      {"property q = once y < 1", "once[0,10]"},
      {"property q = historically(y < 1)", "historically[0,10]"},
      {"property q = u < 1 since y < 1", "since[0,10]"},
      {"property q = true iff true xor true", "parentheses"},
      {"property q = G[0, 1 s + 2] y < 1", "give both a unit"},
      {"property q = G[0, 2 sec] y < 1", "`min`"},
      {"records(period = 1) property q = X[-1 s] y < 1", "from 0 samples"},
      {"records(period = 1 ns) property q = X[1 h] y < 1", "limit"},
      {"signal e = y < 1", "this is a formula"},
      {"property q = next(y) - y <= 1", "X (y - prev(y) <= 1)"},
      {"property q = G[0,5] X(y) <= 2 * u", "`X ((y) <= 2 * u)`"},
      {"property q = X[2] (y - 1) / 2 in [0, u]", "whole comparison"},
      {"property q = y - next(y) <= 1", "prev"},
      {"property q = X y - y <= 1", "cancel"},
      {"property q = abs(y - y) + 1 <= 2", "cancel"},
      {"property q = abs(y) <= abs(y)", "cancel"},
      {"property q = u + y == y + u", "cancel"},
      {"property q = G[0,5] u >= 3.5 -> X y <= 0", "premise"},
      {"property q = u >= 2 -> (u <= 1 -> y <= 0)", "premise"},
      {"property q = u > 3 & y > 0 -> y <= 0", "premise"},
      {"property q = y > 1 & y < 0 -> y <= 0", "premise"},
      {"property q = F y > 1", "bounds"},
      {"property q = G[3,1] y > 1", "reversed"},
      {"property q = G[0,1.5] y > 1", "whole number"},
      {"property q = G[0,1e18] y > 1", "limit"},
      {"property q = X[900000] X[900000] y > 1", "horizon limit"},
      {"property q = !G y > 1", "no end"},
      {"property q = u > 0 | G y > 1", "no end"},
      {"property q = true -> true -> true", "parentheses"},
      {"input v in [1, 2]", "rest"},
      {"input v in [0, 1] from 1 output z from 1", "same `from`"},
      {"assume u >= 4", "empty"},
      {"assume u >= 2", "rest"},
      {"assume u > 1", "rest"},
      {"assume y <= 2", "inputs"},
      {"assume abs(u) >= 1", "convex"},
      {"model lagerre(2, 0.4)", "did you mean `laguerre`?"},
      {"model laguerre(oder = 2, pole = 0.4)", "did you mean `order`?"},
      {"model laguerre(2)", "`pole` is missing"},
      {"model laguerre(2, 1)", "between -1 and 1"},
      {"model kautz(3, 0.5, 1)", "even"},
      {"model fir(1e9)", "limit"},
      {"model fir(2, order = 2)", "twice"},
      {"model fir(1) model fir(2)", "keep only one"},
      {"model state_space([1, 0; 0, 1], [1, 2, 3])", "B needs 2 rows"},
      {"prior normal(0, 1)", "no `model`"},
      {"model fir(2) prior normal([0, 0, 0], 1)", "2 numbers"},
      {"model fir(2) prior normal(0, [1, 2; 2, 1])", "semidefinite"},
      {"model fir(2) prior normal(0, [0, 1e-9; 1e-9, 1])", "semidefinite"},
      {"model fir(2) prior normal(0, [1, 0.1; 0.2, 1])", "symmetric"},
      {"model fir(2) initial halfspaces([1, 0], 1)", "unbounded"},
      {"model fir(2) initial halfspaces([0, 1; 0, -1], 1)", "unbounded"},
      {"model fir(2) initial box([0, 1], [1, 0])", "empty"},
      {"model fir(9) initial halfspaces([" + repeated("1, 1, 1, 1, 1, 1, 1, 1, 1; ", 60) +
           "1, 1, 1, 1, 1, 1, 1, 1, 1], 1)",
       "limit"},
      {"model laguerre", "`order` is missing"},
      {"model linear(2)", "no arguments"},
      {"model linear prior normal(0, 1)", "`model linear`"},
      {"noise colored()", "did you mean `coloured`?"},
      {"records(loop = true)", "loop = open"},
      {"noise white(0)", "above 0"},
      {"records(start = 0)", "start = rest"},
  };
  for (const auto& [text, wanted] : cases) {
    const std::string message = testing::message_of([&, &own = text] { declaring(own); });
    CHECK_MESSAGE((message.starts_with("<spec>:4:") && contains(message, wanted)), text, ": ",
                  message);
  }
  CHECK_THROWS_AS(std::ignore = parse_specification(""), grammar::SourceError);
}

TEST_CASE("a time has the digits that name its sample, and no more") {
  CHECK(Clock{1.00002222 / 60, "min"}(720) == "12 min");
  CHECK(Clock{1.01, "s"}(Interval{0, 15}) == "0..15.15 s");
  CHECK(Clock{0.001, "s"}(999'999) == "999.999 s");
}

}  // namespace
}  // namespace ltlpc::compiler
