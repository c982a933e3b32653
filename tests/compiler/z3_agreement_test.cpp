// Random formulas on random plants, against Z3. LTLPC_TRIALS multiplies the number of trials.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "logic/search.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "support/text.hpp"
#include "support/z3_oracle.hpp"

namespace ltlpc::testing {
namespace {

using compiler::Verdict;
using enum Formula::Kind;

int trials(int usual) {
  const char* factor = std::getenv("LTLPC_TRIALS");
  return usual * (factor == nullptr ? 1 : std::stoi(factor));
}

/// On a grid of halves every sum is exact, and ties are common.
class Trial {
 public:
  Trial(int seed, bool on_grid, bool with_past = false) : random_(seed), on_grid_(on_grid) {
    maker_.with_past = with_past;
    maker_.with_final = with_past && !on_grid;
    maker_.inputs = 1 + Index{maker_.below(3) == 0};
    maker_.outputs = 1 + Index{maker_.below(4) == 0};
    maker_.longest_window = maker_.below(5) == 0 ? 9 : 3;
    formula = maker_.make(maker_.longest_window > 3 ? 2 : 3);
    with_past ? surround_by_scenarios() : surround_by_premises(seed);
    text = signals() + model() + "property p = " + formula.text();
    spec = compiler::parse_specification(text);
  }

  Vector theta() {
    return Vector::NullaryExpr(spec.model->parameters(), [&] { return number() / 2; });
  }

  Formula formula;
  std::string text;
  compiler::Specification spec;

 private:
  /// For an FIR plant, an always with no end is one of a few cycles.
  void surround_by_scenarios() {
    if (maker_.below(3) == 0) formula = join(implies, {maker_.restriction(), formula});
    endless_ = maker_.below(4) == 0;
    formula =
        endless_ ? join(endless, {formula}, 0, 24) : join(always, {formula}, 0, maker_.below(5));
    if (maker_.below(2) == 0) formula = join(implies, {maker_.restriction(), formula});
    if (maker_.below(5) == 0)
      formula = join(both, {formula, join(implies, {maker_.restriction(), maker_.make(1)})});
  }

  void surround_by_premises(int seed) {
    if (maker_.below(2) == 0) {
      const Formula premise = join(always, {maker_.comparison(true)}, 0, formula.horizon());
      formula = join(implies, {premise, formula});
    }
    // Premises with choices of their own make the search go back on many.
    for (int i = 0; i < 3 && seed % 3 == 0; ++i) {
      const Formula choice = join(either, {maker_.make(1), maker_.comparison(true)});
      formula = join(implies, {join(always, {choice}, 0, 4), formula});
    }
    formula = join(always, {formula}, 1, 1 + maker_.below(3));
  }

  double number() {
    const double value = static_cast<double>(maker_.below(4001) - 2000) / 1000;
    return on_grid_ ? std::round(2 * value) / 2 : value + 1e-4 * std::sin(1e3 * value + 1);
  }

  std::string signals() {
    std::string lines;
    for (Index i = 0; i < maker_.inputs; ++i) {
      const double rest = maker_.below(3) == 0 ? (on_grid_ ? 0.5 : 0.1) : 0;
      lines +=
          fmt::format("input u{} in [{}, 1] rest {}\n", i, maker_.below(4) == 0 ? 0 : -1, rest);
    }
    for (Index i = 0; i < maker_.outputs; ++i) lines += fmt::format("output y{}\n", i);
    if (maker_.inputs == 2 && maker_.below(2) == 0) lines += "assume u0 + 2*u1 <= 1.5\n";
    return lines;
  }

  std::string model() {
    const std::string extras =
        fmt::format("delay = {}, feedthrough = {}, offset = {})\n", Index{maker_.below(5) == 0},
                    maker_.below(3) == 0, maker_.below(4) == 0);
    if (maker_.below(3) == 0 || endless_) return "model fir(order = 2, " + extras;
    if (!on_grid_ && maker_.below(2) == 0) return "model laguerre(order = 3, pole = 0.6, " + extras;
    const std::array starts{"", "", "initial point([1, -0.5])\n",
                            "initial box([-1, 0], [0.5, 1])\n",
                            "initial hull([1, 0; 0, 1; -1, -0.5])\n"};
    return fmt::format("model state_space([0.5, {}; -0.5, 0], {}, {}{}", on_grid_ ? 1 : 0.7,
                       maker_.inputs == 1 ? "[1, 0.5]" : "[1, 0; 0.5, 1]", extras,
                       maker_.with_past ? "" : starts.at(maker_.below(starts.size())));
  }

  std::mt19937_64 random_;
  bool on_grid_;
  bool endless_ = false;
  FormulaMaker maker_{.random = random_, .number = [this] { return number(); }};
};

bool has_equality(const Formula& formula) {
  return formula.relation == Formula::Relation::equal ||
         (formula.kind != held && std::ranges::any_of(formula.parts, has_equality));
}

/// True if the witness replays; it must unless it says that it may not.
bool check_witness(const Trial& trial, const Vector& theta, const compiler::Decision& decision) {
  const compiler::Specification& spec = trial.spec;
  REQUIRE(decision.witness);
  const bool replays = broken_by(trial.formula, spec, theta, *decision.witness);
  const bool warned = std::ranges::any_of(
      decision.notes, [](const std::string& note) { return note.contains("rounding error"); });
  CHECK((replays || warned));
  return replays;
}

void agree(int count, bool on_grid, bool with_past = false) {
  int violated = 0;
  int replayed = 0;
  for (int seed = 0; seed < count; ++seed) {
    std::optional<Trial> drawn;
    const std::string refusal = message_of([&] { drawn.emplace(seed, on_grid, with_past); });
    if (contains(refusal, "no admissible input meets the premise")) continue;
    REQUIRE_MESSAGE(drawn, refusal);
    Trial& trial = *drawn;
    const Vector theta = trial.theta();
    INFO("seed ", seed, "\n", trial.text, "\ntheta ", fmt::format("{}", fmt::join(theta, ",")));
    const compiler::Decision decision =
        compiler::check(trial.spec, trial.spec.properties[0], theta);
    const bool expected = Z3Oracle(trial.spec, theta, trial.formula).violated().value();
    if (decision.reason == compiler::Obstacle::vacuous && !expected) continue;
    REQUIRE(to_string(decision.verdict) == (expected ? "violated" : "holds"));
    if (!expected) continue;
    ++violated;
    const bool replays = check_witness(trial, theta, decision);
    if (!on_grid && !has_equality(trial.formula)) CHECK(replays);
    replayed += replays ? 1 : 0;
  }
  CHECK(violated > count / 5);
  CHECK(violated < count - count / 10);
  CHECK(replayed > violated - violated / 10);
}

TEST_CASE("verdicts agree with Z3, and witnesses replay") { agree(trials(120), false); }

TEST_CASE("the same where ties are common") { agree(trials(150), true); }

TEST_CASE("the same with the past, iff, xor, final values, steps, holds and no end") {
  agree(trials(150), false, true);
  agree(trials(150), true, true);
}

TEST_CASE("one choice at a time gives the same answers as all at once") {
  using compiler::logic::Search;
  for (int seed = 0; seed < trials(300); ++seed) {
    Trial trial(seed, seed % 2 == 0);
    INFO("seed ", seed, "\n", trial.text);
    const compiler::Property& property = trial.spec.properties[0];
    const compiler::Model& model = *trial.spec.model;
    const auto layout = compiler::response_layout(trial.spec, property, std::array{&model});
    auto query = compiler::logic::query_of(trial.spec, property, layout, {}, property.choices);
    query.cycle = 0;
    const auto problem = std::make_shared<compiler::logic::Problem>(
        trial.spec, layout, std::make_shared<compiler::logic::Query>(query));
    Search careful(problem, 0);
    for (int plant = 0; plant < 5; ++plant) {
      const Vector response = model.response(layout)(trial.theta());
      const Search::Outcome expected = Search(problem).run(response, compiler::default_budget);
      REQUIRE(careful.run(response, compiler::default_budget) == expected);
    }
  }
}

TEST_CASE("what a decider keeps from earlier plants never changes a verdict") {
  int changes = 0;
  for (int seed = 0; seed < trials(100); ++seed) {
    Trial trial(seed, seed % 2 == 0);
    INFO("seed ", seed, "\n", trial.text);
    const compiler::Property& property = trial.spec.properties[0];
    const compiler::Model& model = *trial.spec.model;
    const auto layout = compiler::response_layout(trial.spec, property, std::array{&model});
    const solver::AffineMap response = model.response(layout);
    const compiler::Decider fresh(trial.spec, property, layout);
    compiler::Decider kept = fresh;
    Verdict last = Verdict::undecided;
    for (int plant = 0; plant < 30; ++plant) {
      const Vector point = response(trial.theta());
      const Verdict verdict = kept.verdict(point);
      REQUIRE(verdict == compiler::Decider(fresh).verdict(point));
      REQUIRE(verdict != Verdict::undecided);
      changes += plant > 0 && verdict != last ? 1 : 0;
      last = verdict;
    }
  }
  CHECK(changes > 100);
}

}  // namespace
}  // namespace ltlpc::testing
