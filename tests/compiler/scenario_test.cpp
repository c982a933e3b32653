// Convex scenarios, against a plain linear program for each time, and against closed forms.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <glpk.h>

#include <cmath>
#include <limits>

#include "ltlpc/compiler/feasible_set.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/margins.hpp"
#include "support/formulas.hpp"

namespace ltlpc::testing {
namespace {

using compiler::Verdict;
using doctest::Approx;

constexpr Index length = 40;

/// The inputs u0 and u1 over `length` samples, under a premise that is kept as text and as rows.
class PlainProgram {
 public:
  PlainProgram() : program_(glp_create_prob()) {
    glp_set_obj_dir(program_, GLP_MAX);
    glp_add_cols(program_, 2 * length);
    for (int column = 1; column <= 2 * length; ++column)
      glp_set_col_bnds(program_, column, GLP_DB, -1, 1);
  }
  PlainProgram(const PlainProgram&) = delete;
  PlainProgram& operator=(const PlainProgram&) = delete;
  ~PlainProgram() { glp_delete_prob(program_); }

  /// low ≤ Σ terms ≤ high at the times that are no multiple of `hold`. The inputs rest at 0.
  void require(const std::vector<Formula::Term>& terms, double low, double high, Index first,
               Index last, Index hold = 0) {
    for (Index t = first; t <= last; ++t) {
      if (hold > 0 && t % hold == 0) continue;
      std::vector<int> columns{0};
      std::vector<double> values{0};
      for (const Formula::Term& term : terms) {
        if (term.lag > t) continue;
        columns.push_back(static_cast<int>(2 * (t - term.lag) + term.signal + 1));
        values.push_back(term.coefficient);
      }
      const int row = glp_add_rows(program_, 1);
      glp_set_mat_row(program_, row, static_cast<int>(values.size()) - 1, columns.data(),
                      values.data());
      glp_set_row_bnds(program_, row, low == high ? GLP_FX : GLP_DB, low, high);
    }
  }

  /// NaN if there is no solution.
  double greatest(const Vector& weights) {
    for (int k = 0; k < weights.size(); ++k) glp_set_obj_coef(program_, k + 1, weights[k]);
    glp_smcp options;
    glp_init_smcp(&options);
    options.msg_lev = GLP_MSG_OFF;
    options.tol_dj = 1e-11;
    glp_simplex(program_, &options);
    return glp_get_status(program_) == GLP_OPT ? glp_get_obj_val(program_) : std::nan("");
  }

 private:
  glp_prob* program_;
};

std::string random_restriction(FormulaMaker& maker, PlainProgram& program) {
  const Index u = maker.below(2);
  const std::vector<Formula::Term> change{{1, false, u, 0}, {-1, false, u, 1}};
  const Index first = maker.below(2) == 0 ? 0 : maker.below(12);
  const Index last = maker.below(2) == 0 ? length - 1 : first + maker.below(20);
  const double low = maker.number() / 2 - 0.25;
  const double high = low + (maker.below(4) == 0 ? 0 : 0.5);
  switch (maker.below(7)) {
    case 0:
      program.require(change, 0, 0, 1, length - 1);
      return fmt::format("step(u{})", u);
    case 1:
      program.require(change, 0, 0, 1, length - 1, first + 3);
      return fmt::format("held(u{}, {})", u, first + 3);
    case 2:
    case 3:
      program.require(change, low / 4 - 0.1, 0.15, first, last);
      return fmt::format("G[{},{}] u{} - prev(u{}) in [{}, 0.15]", first, last, u, u,
                         low / 4 - 0.1);
    case 4:
      program.require({{1, false, u, 0}, {-0.5, false, 1 - u, last % 3}}, -0.4, 0.3, first, last);
      return fmt::format("G[{},{}] u{} - 0.5 * prev(u{}, {}) in [-0.4, 0.3]", first, last, u, 1 - u,
                         last % 3);
    default:
      program.require({change[0]}, low, high, first, last);
      return fmt::format("G[{},{}] u{} in [{}, {}]", first, last, u, low, high);
  }
}

TEST_CASE("a scenario's margin is that of a plain linear program, and its witness reaches it") {
  std::mt19937_64 random(3);
  FormulaMaker maker{.random = random,
                     .number = [&] { return static_cast<double>(random() % 65) / 32 - 1; }};
  int lowered = 0;
  int empty = 0;
  for (int trial = 0; trial < 300; ++trial) {
    PlainProgram program;
    std::string premise = random_restriction(maker, program);
    if (trial % 5 == 0) {
      // Few values, so their vertices are listed.
      for (const Index u : {0, 1})
        program.require({{1, false, u, 0}, {-1, false, u, 1}}, 0, 0, 1, length - 1, 15 + 25 * u);
      premise += " & held(u0, 15) & step(u1)";
    }
    for (Index more = maker.below(3); more > 0; --more)
      premise += " & " + random_restriction(maker, program);
    const Index first = maker.below(10);
    const Index last = first + maker.below(length - first);
    const Index lag = maker.below(4);
    const std::string text = fmt::format(
        "model laguerre(3, 0.6, feedthrough = true) input u0 in [-1, 1] input u1 in [-1, 1] output "
        "y\n"
        "property p = {} -> G[{},{}] y - 0.5 * prev(y, {}) - 0.25 * final(y) + 0.3 * u1 <= -9",
        premise, first, last, lag);
    INFO(text);
    if (std::isnan(program.greatest(Vector::Zero(2 * length)))) {
      CHECK_THROWS_AS(std::ignore = compiler::parse_specification(text), grammar::SourceError);
      ++empty;
      continue;
    }
    const compiler::Specification spec = compiler::parse_specification(text);
    const Vector theta = Vector::NullaryExpr(8, maker.number);
    const Matrix gains = Statics(spec, theta).gains;
    const auto left_side = [&](const Rows& u, Index t) {
      const Rows y = replay(spec, theta, {u});
      return y(t, 0) - (t >= lag ? 0.5 * y(t - lag, 0) : 0) - 0.25 * gains.row(0).dot(u.row(t)) +
             0.3 * u(t, 1);
    };
    Rows pulses(length, 2);
    for (Index k = 0; k < pulses.size(); ++k)
      pulses(k / 2, k % 2) =
          left_side(Vector::Unit(2 * length, k % 2).reshaped<Eigen::RowMajor>(length, 2), k / 2);
    double worst = -std::numeric_limits<double>::infinity();
    for (Index t = first; t <= last; ++t) {
      Vector weights = Vector::Zero(2 * length);
      for (Index s = 0; s <= t; ++s) weights.segment(2 * s, 2) = pulses.row(t - s);
      worst = std::max(worst, program.greatest(weights));
    }

    const compiler::Property& property = spec.properties[0];
    const compiler::Decision decision = compiler::check(spec, property, theta);
    CHECK(decision.margin.value() == Approx(-9 - worst).epsilon(1e-8));
    CHECK(left_side(decision.witness->inputs, decision.witness->time) ==
          Approx(worst).epsilon(1e-6));
    CHECK(broken_by(formula_of(property), spec, theta, *decision.witness));
    const auto layout = compiler::response_layout(spec, property, std::array{&*spec.model});
    if (const auto set = compiler::support_set(spec, property, layout)) {
      CHECK(solver::tightest(*set, spec.model->response(layout)(theta)).slack ==
            Approx(-9 - worst).epsilon(1e-8));
      ++lowered;
    }
  }
  CHECK(lowered > 60);
  CHECK(empty > 3);
}

/// For y(t + 1) = pole·y(t) + (1 - pole)·u(t), whose step response is 1 - pole^t.
compiler::Decision on_lag(double pole, const std::string& formula) {
  const compiler::Specification spec = compiler::parse_specification(fmt::format(
      "model state_space({}, 1) input u in [-1, 1] output y property p = {}", pole, formula));
  return compiler::check(spec, spec.properties[0], Vector{{1 - pole}});
}

TEST_CASE("scenarios with no end agree with a lag's closed forms") {
  CHECK(on_lag(0.9, "G u == 1 -> G[20,inf] abs(y - final(y)) <= 0.2").margin.value() ==
        Approx(0.2 - std::pow(0.9, 20)));
  CHECK(on_lag(0.9, "step(u) -> G y - prev(y) <= 1").margin.value() == Approx(0.9));
  // A ramp is followed 1 / (1 - pole) samples behind, and this one has room for 200 samples.
  CHECK(on_lag(0.9, "G abs(u - prev(u)) <= 0.01 -> G abs(y - u) <= 1").margin.value() ==
        Approx(0.9));
  CHECK(on_lag(0.9, "held(u, 7) -> G y - prev(y) <= 1").margin.value() == Approx(0.8));
  CHECK(on_lag(0.9, "G[0,9] u == 1 & G[10,inf] u == 0 -> G[900000,inf] y <= 1").margin.value() ==
        Approx(1));
  CHECK(on_lag(0.9, "(G u == 1 -> G y <= 2) & G y >= -1.5").margin.value() == Approx(0.5));
}

TEST_CASE("the worst cases of a ramp and of a held input add up") {
  const compiler::Specification spec = compiler::parse_specification(
      "model state_space(0.9, [1, 1]) input u in [-1, 1] input v in [-1, 1] output y\n"
      "property p = G abs(u - prev(u)) <= 0.01 & held(v, 7) -> G y - prev(y) <= 1");
  CHECK(compiler::check(spec, spec.properties[0], Vector{{0.1}}).margin.value() ==
        Approx(1 - 0.01 - 0.2));
}

TEST_CASE("an output that creeps up to its final value does not overshoot") {
  for (const double pole : {0.0, 0.3, 0.9, 0.999}) {
    CHECK(on_lag(pole, "G u == 1 -> G y <= final(y)").verdict == Verdict::holds);
  }
  CHECK(on_lag(-0.1, "G u == 1 -> G y <= final(y)").margin.value() == Approx(-0.1));
}

TEST_CASE("a plant that does not settle has no final value") {
  for (const char* formula :
       {"y <= final(y) + 9", "step(u) -> G[0,5] y <= final(y) + 9", "!F[0,3] y > final(y) + 9"}) {
    const compiler::Decision decision = on_lag(1.01, formula);
    CHECK(decision.verdict == Verdict::violated);
    CHECK_FALSE(decision.margin);
  }
}

TEST_CASE("a step's feasible set is listed, and a rate limit's refused") {
  const std::string head = "model fir(2) input u in [-1, 1] output y property p = ";
  const compiler::Specification step =
      compiler::parse_specification(head + "step(u) -> G abs(y) <= 1");
  const auto set = compiler::feasible_set(step, step.properties[0], {.generators = true});
  CHECK(set.generators->vertices == Rows{{-1, 0}, {-1, 2}, {1, -2}, {1, 0}});
  const compiler::Specification rate =
      compiler::parse_specification(head + "G abs(u - prev(u)) <= 0.1 -> G abs(y) <= 1");
  CHECK_THROWS_AS(std::ignore = compiler::feasible_set(rate, rate.properties[0]),
                  grammar::SourceError);
}

TEST_CASE("a premise narrows what the inputs reach") {
  const compiler::Specification spec = compiler::parse_specification(
      "input u in [0, 100] rest 40 input v in [-1, 1] output y\n"
      "property p = G u == 45 & G abs(v - prev(v)) <= 0.125 -> G[0,3] y <= 1 property q = y <= 1");
  const compiler::InputReach reach = compiler::input_reach(spec, {spec.properties.data(), 1});
  CHECK(reach.lower == Vector{{40, -0.5}});
  CHECK(reach.upper == Vector{{45, 0.5}});
  CHECK(compiler::input_reach(spec, spec.properties).upper == Vector{{100, 1}});
}

}  // namespace
}  // namespace ltlpc::testing
