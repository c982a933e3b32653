#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <random>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/compiler/plant.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::compiler {
namespace {

using doctest::Approx;
using testing::contains;
using testing::message_of;

const std::string signals = "input u in [-1, 1] output y\n";

/// The largest gap between a model's sampled step response and a function of time.
double step_gap(const std::string& model, double period, const auto& exact) {
  const auto spec =
      parse_specification(fmt::format("{}records(period = {}) model {}", signals, period, model));
  const Rows steps = spec.plant("the test", {}).outputs(Rows::Ones(60, 1), {});
  double gap = 0;
  for (Index t = 0; t < steps.rows(); ++t)
    gap += std::abs(steps(t, 0) - exact(static_cast<double>(t) * period));
  return gap;
}

Decision checked(const std::string& text, ParseOptions options = {}) {
  const auto spec = parse_specification(text, "spec", std::move(options));
  return check(spec, spec.properties[0], {});
}

TEST_CASE("the samples of a step response are exact, for any dead time") {
  std::mt19937_64 random(1);
  const auto between = [&](double low, double high) {
    return low * std::pow(high / low, static_cast<double>(random() >> 11) / 0x1p53);
  };
  for (int trial = 0; trial < 25; ++trial) {
    const double period = between(1e-4, 100);
    const double slow = between(2, 50) * period;
    const double fast = between(1e-3, 1) * period;
    const double late = (trial % 5 == 0 ? trial / 5.0 : between(0.01, 9)) * period;
    const double damping = between(0.01, 0.9);
    const double w = between(0.05, 8) / period;
    const auto gap = [&](const std::string& transfer, const auto& step) {
      return step_gap(
          fmt::format("y = 7 + exp(-{} * s) * {} * u", late, transfer), period,
          [&](double t) { return 7 + (t < late - 1e-9 * period ? 0 : step(t - late)); });
    };
    CAPTURE(trial);
    CHECK(gap(fmt::format("1 / ({} * s + 1)", slow),
              [&](double t) { return 1 - std::exp(-t / slow); }) < 1e-10);
    CHECK(gap(fmt::format("(1 - {} * s) / ({} * s + 1)", fast, slow),
              [&](double t) { return 1 - (1 + fast / slow) * std::exp(-t / slow); }) < 1e-10);
    CHECK(gap(fmt::format("1 / (({} * s + 1) * ({} * s + 1))", slow, fast), [&](double t) {
            return 1 - (slow * std::exp(-t / slow) - fast * std::exp(-t / fast)) / (slow - fast);
          }) < 1e-10);
    CHECK(gap(fmt::format("1 / ({} * s + 1)^2", slow),
              [&](double t) { return 1 - (1 + t / slow) * std::exp(-t / slow); }) < 1e-10);
    CHECK(gap(fmt::format("1 / ({} * s * ({} * s + 1))", slow, fast),
              [&](double t) { return (t + fast * std::expm1(-t / fast)) / slow; }) < 1e-9);
    CHECK(gap(fmt::format("1 / ({} * s - 1)", 10 * slow),
              [&](double t) { return std::expm1(t / (10 * slow)); }) < 1e-9);
    CHECK(gap(fmt::format("{0}^2 / (s^2 + 2 * {1} * {0} * s + {0}^2)", w, damping), [&](double t) {
            const double root = std::sqrt(1 - damping * damping);
            return 1 - std::exp(-damping * w * t) *
                           (std::cos(root * w * t) + damping / root * std::sin(root * w * t));
          }) < 1e-9);
  }
}

TEST_CASE("models in z, sums of paths and continuous state spaces have their closed forms") {
  CHECK(step_gap("y = 0.2 * z^-3 / (1 - 0.8 / z) * u", 1,
                 [](double t) { return t < 3 ? 0 : 1 - std::pow(0.8, t - 2); }) < 1e-12);
  CHECK(step_gap("y = (2 - exp(-1.5 * s)) * u + u / s", 1,
                 [](double t) { return t + (t < 1.5 ? 2 : 1); }) < 1e-10);
  CHECK(step_gap("state_space([0, 1; -4, 0], [0, 1], C = [4, 0], continuous = true)", 0.3,
                 [](double t) { return 1 - std::cos(2 * t); }) < 1e-10);
}

TEST_CASE("an input range without 0 beside an initial set gives the textbook answer") {
  // x' = -x + u from x in [0, 0.5], with u in [2, 3]. At t = 1 it is at least 2·(1 - 1/e).
  const Decision decision = checked(
      "input u in [2, 3] output y records(period = 0.1) initial box([0], [0.5]) "
      "model state_space([-1], [1], C = [1], continuous = true) property p = G[10,10] y >= 1");
  CHECK(decision.margin.value() == Approx(1 - 2 * std::exp(-1)).epsilon(1e-12));
  CHECK(decision.witness.value().inputs.minCoeff() >= 2);
}

/// The text of a rod of n cells with cold ends, whose k-th mode is sin(k·π·i / (n + 1)).
std::string rod_matrix(int cells) {
  std::string text;
  for (int i = 0; i < cells; ++i) {
    for (int j = 0; j < cells; ++j) text += i == j ? "-2 " : std::abs(i - j) == 1 ? "1 " : "0 ";
    text += '\n';
  }
  return text;
}

TEST_CASE("a large plant with an initial box has the margin that its modes give") {
  const testing::Workspace folder;
  // Each size takes another way: small, dense with wide products, and sparse. The last is stiff.
  for (const auto& size : {std::pair{12, 0.5}, {90, 0.5}, {1100, 0.5}, {1100, 2500}}) {
    const int cells = size.first;
    const double period = size.second;
    CAPTURE(cells);
    constexpr int horizon = 400;
    folder.write("A.csv", rod_matrix(cells));
    folder.write("B.csv", "1\n" + testing::repeated("0\n", cells - 1));
    folder.write("C.csv", "0,0,1" + testing::repeated(",0", cells - 3));
    folder.write("ones.csv", testing::repeated("1;", cells));
    const auto spec = parse_specification(
        fmt::format("{}records(period = {}) ", signals, period) + R"(property p = G[400,400] y <= 2
          model state_space(matrix("A.csv"), matrix("B.csv"), C = matrix("C.csv"), continuous = true)
          initial box(-matrix("ones.csv"), 3 * matrix("ones.csv")))",
        "spec", {.folder = folder.path().string()});
    // Heat only spreads, so the worst start and input are the highest.
    double worst = 0;
    for (int k = 1; k <= cells; ++k) {
      const double angle = k * std::numbers::pi / (cells + 1);
      const double rate = 2 - 2 * std::cos(angle);
      const double left = std::exp(-rate * period * horizon);
      const double sum = k % 2 == 0 ? 0 : 1 / std::tan(angle / 2);
      worst += 2.0 / (cells + 1) * std::sin(3 * angle) *
               (3 * sum * left + std::sin(angle) * (1 - left) / rate);
    }
    const Decision decision = check(spec, spec.properties[0], {});
    CHECK(decision.margin.value() == Approx(2 - worst).epsilon(1e-8));
    const Witness& witness = decision.witness.value();
    CHECK(spec.plant("the test", {}).outputs(witness.inputs, witness.initial_state)(horizon, 0) ==
          Approx(worst).epsilon(1e-8));
  }
}

TEST_CASE("a long response of a dense plant is that of its modes, in any units") {
  constexpr Index states = 64;
  constexpr Index length = 3000;
  const Vector normal = Vector::LinSpaced(states, 1, 2).normalized();
  const Matrix mirror = Matrix::Identity(states, states) - 2 * normal * normal.transpose();
  const Vector units = Vector::LinSpaced(states, -12, 12).array().exp();
  // The fastest turn and the growth, a sample. Only slow turns have a small basis.
  for (const auto& [fastest, rate] :
       {std::pair{0.05, -1e-3}, {0.05, 0.0}, {0.05, 0.08}, {0.05, -0.05}, {3.0, -1e-4}}) {
    const auto power = [&](double time) {
      Matrix modes = Matrix::Zero(states, states);
      for (Index k = 0; k < states; k += 2) {
        const double angle = time * fastest * static_cast<double>(k + 2) / states;
        modes.block<2, 2>(k, k) << std::cos(angle), std::sin(angle), -std::sin(angle),
            std::cos(angle);
      }
      return Matrix(std::exp(rate * time) * mirror * modes * mirror);
    };
    const Plant plant{0,
                      Vector::Zero(1),
                      {{units.cwiseInverse().asDiagonal() * power(1) * units.asDiagonal(),
                        Matrix(states, 0), units.transpose(), Matrix(1, 0)}}};
    const ResponseLayout layout{0, 1, states, length};
    const Vector response = plant.response(layout);
    for (Index t = 0; t < length; t += 37) {
      const Vector exact = power(static_cast<double>(t)).colwise().sum();
      const Vector found = response.segment(layout.free(0, t, 0), states).cwiseQuotient(units);
      CAPTURE(rate);
      CHECK((found - exact).norm() < 1e-11 * std::max(exact.norm(), 1.0));
    }
  }
}

TEST_CASE("a matrix file is read only under the folder that the caller names") {
  const testing::Workspace folder;
  std::filesystem::create_directory(folder.path() / "inner");
  folder.write("outer.csv", "0.5\n");
  folder.write("inner/saved.csv", "\xEF\xBB\xBF# A\r\n0,5; 0\r\n0; 0,25\r\n\r\n");
  folder.write("inner/mac.csv", "0.5,0\r0,0.25\r");
  folder.write("inner/wide.csv", "\xFF\xFE");
  folder.write("inner/ragged.csv", "1,2\n3\n");
  folder.write("inner/headed.csv", "a,b\n1,2\n");
  std::filesystem::create_symlink(folder.path() / "outer.csv", folder.path() / "inner/link.csv");
  const auto text = [](const std::string& file) {
    return fmt::format(
        "{}model state_space(matrix(\"{}\"), [1, 1], C = [1, 3]) property p = G y <= 7", signals,
        file);
  };
  const ParseOptions inner{.folder = (folder.path() / "inner").string()};
  CHECK(checked(text("saved.csv"), inner).margin.value() == Approx(7 - 2 - 4));
  CHECK(checked(text("mac.csv"), inner).margin.value() == Approx(7 - 2 - 4));
  CHECK(contains(message_of([&] { checked(text("saved.csv")); }), "no folder"));
  for (const auto& [file, words] : std::vector<std::pair<std::string, std::string>>{
           {"../outer.csv", "outside"},
           {"link.csv", "outside"},
           {(folder.path() / "outer.csv").string(), "outside"},
           {"absent.csv", "no such file"},
           {"wide.csv", "UTF-16"},
           {"ragged.csv", "line 2 has 1"},
           {"headed.csv", "no number"}}) {
    const std::string message = message_of([&] { checked(text(file), inner); });
    CHECK_MESSAGE((contains(message, "spec:2:") && contains(message, words)), message);
  }
}

TEST_CASE("a bad model gets an error at its own line") {
  for (const auto& [model, words] : std::vector<std::pair<std::string, std::string>>{
           {"y = (s^2 + 1) / (s + a) * u", "improper"},
           {"y = a * z * u", "improper"},
           {"y = a / (10 s + 1) * u", "10 * s"},
           {"y = u / (a - 1.3)", "divides by zero"},
           {"y = u / ((a - 1.3) * s + 1)", "divides by zero"},
           {"y = sqrt(a - 1.5) * u", "no finite real value"},
           {"y = exp(500 * a) * u", "no finite real value"},
           {"y = u / (s - 500 * a)", "overflows"},
           {"y = exp((a - 1.5) * s) * u", "dead time is negative"},
           {"y = a * u * u", "not linear"},
           {"y = a / (s + z) * u", "polynomial"},
           {"y = a / (s + 1)", "multiply an input"},
           {"y = a * y + u", "only inputs"},
           {"u = a * u", "no output"},
           {"state_space([a, 0], [1], C = [1])", "square"},
           {"state_space([a, 0; 0, a], [1, 1], C = [1, 0, 0])", "C needs 2 columns"},
           {"state_space(0, 1, C = 1, delay = a + 1 s)", "give both a unit"},
           {"laguerre(2, a - 0.5)", "between -1 and 1"}}) {
    const std::string message = message_of([&] {
      std::ignore = parse_specification(
          fmt::format("{}model {}\nparameter a in [1, 2] records(period = 1)", signals, model),
          "spec");
    });
    CHECK_MESSAGE((contains(message, "spec:2:") && contains(message, words)), model, ": ", message);
  }
}

TEST_CASE("values that are set replace constants and parameters") {
  const std::string text =
      signals + "const limit = 1 parameter K in [1, 3] parameter tau in [1 s, 2 min] " +
      "model y = K / (tau * s + 1) * u records(period = 2) property p = G[0, 60 s] y <= limit";
  const auto with = [&](std::vector<std::pair<std::string, std::string>> values) {
    return checked(text, {.values = std::move(values)});
  };
  CHECK(with({{"K", "2"}, {"tau", "1 min"}, {"limit", "4"}}).margin.value() ==
        Approx(4 - 2 * (1 - std::exp(-1))).epsilon(1e-12));
  CHECK(contains(message_of([&] { with({{"K", "2"}}); }), "`tau`"));
  CHECK(contains(message_of([&] { with({{"K", "4"}, {"tau", "9"}}); }), "in this range"));
  CHECK(contains(message_of([&] { with({{"taw", "9"}}); }), "`tau`"));
}

TEST_CASE("a model reads the same whether or not its parameters are set") {
  const auto steps = [](const std::string& model, bool is_set) {
    ParseOptions options;
    if (is_set) options.values = {{"k", "2"}, {"L", "2"}};
    const auto spec = parse_specification(
        signals + "records(period = 0.5) parameter k in [1, 3] parameter L in [1 s, 3 s] " +
            "const T = 0.5 s const twice = k * L model " + model,
        "spec", options);
    const Vector values = Vector::Constant(std::ssize(spec.parameters), 2);
    return spec.physical->plant(values, {}).outputs(Rows::Ones(20, 1), {});
  };
  for (const bool is_set : {false, true}) {
    CAPTURE(is_set);
    for (const auto& [delay, samples] : std::vector<std::pair<std::string, int>>{{"L", 4},
                                                                                 {"L / T + 1", 5},
                                                                                 {"k * T", 2},
                                                                                 {"k * 1 s", 4},
                                                                                 {"twice", 8},
                                                                                 {"k + 0.4", 2}}) {
      CHECK_MESSAGE(
          steps("state_space(0, 1, C = 1, delay = " + delay + ")", is_set).sum() == 19 - samples,
          delay);
    }
    CHECK(steps("y = (L + 1) * u", is_set)(0, 0) == 3);
  }
  // What is worked out from a set duration is a duration.
  const Decision decision =
      checked(signals + "records(period = 0.5) parameter L in [1 s, 3 s] const twice = 2 * L " +
                  "model y = u / s property p = G[0, twice] y <= 5",
              {.values = {{"L", "2"}}});
  CHECK(decision.margin.value() == Approx(1));
}

TEST_CASE("a plant with no input may have a property that is not convex") {
  // y = x·cos(t), which reaches -x at t = π.
  const std::string spring =
      "output y records(period = 0.1) model state_space(A = [0, 1; -1, 0], C = [1, 0], "
      "continuous = true) initial box([0.9, 0], [1, 0]) property p = F[0, 4 s] y <= ";
  CHECK(checked(spring + "-0.85").verdict == Verdict::holds);
  CHECK(checked(spring + "-0.95").verdict == Verdict::violated);
}

TEST_CASE("a state that no output depends on does not keep the plant from settling") {
  // The speed has the gain 1/2 in both, and the angle integrates it.
  for (const std::string model :
       {"[0, 1; 0, -2], [0, 1], continuous = true", "[1, 1; 0, 0.5], [0, 0.25]"}) {
    for (const std::string formula : {"G y <= 2", "final(y) <= 2"}) {
      const Decision decision = checked(
          fmt::format("{}records(period = 0.1) model state_space({}, C = [0, 1]) property p = {}",
                      signals, model, formula));
      CHECK(decision.margin.value() == Approx(1.5));
    }
  }
}

TEST_CASE("an integrator that cancels, or that only another output shows, lets a `G` go on") {
  const auto margin = [](const std::string& model, const std::string& more = "") {
    return checked(fmt::format("{}{} records(period = 0.5) model {} property p = G y <= 9", signals,
                               more, model))
        .margin.value();
  };
  // No response here changes its sign, so the peak is the gain.
  CHECK(margin("y = (1 - z^-4) / (1 - z^-1) * u") == Approx(5));
  CHECK(margin("y = (1 - exp(-2.2 * s)) / (s * (7 * s + 1)) * u") == Approx(6.8));
  CHECK(margin("y = (z - 1) / (z^2 - 1.9 * z + 0.9) * u") == Approx(-1));
  CHECK(margin("y = 2 / (s + 1) * u model angle = 2 / (s * (s + 1)) * u", "output angle") ==
        Approx(7));
  const std::string motor = "state_space([0, 1; 0, -2], [0, 1], continuous = true, C = ";
  CHECK(margin(motor + "[0, 1; 1, 0])", "output angle") == Approx(8.5));
  for (const std::string& drifting :
       {std::string("y = (1 - 0.999999999 * z^-4) / (1 - z^-1) * u"),
        std::string("y = (1 - exp(-s)) / s^2 * u"), std::string("y = u / (s + 1) + 1e-9 * u / s"),
        std::string("y = (2 * s - 2) / (s^2 - 1) * u"), motor + "[1e-20, 1])",
        std::string("state_space([1], [0], C = [1]) initial box([0], [1])")}) {
    CAPTURE(drifting);
    CHECK(contains(message_of([&] { std::ignore = margin(drifting); }), "needs a stable model"));
  }
}

TEST_CASE("any `initial` beside a rest that is not 0 gets the note on the origin") {
  const auto notes = [](const std::string& initial) {
    return checked("input u in [0, 4] rest 2 output y model state_space([0.5], [1], C = [1]) " +
                   initial + " property p = G[0,9] y <= 9")
        .notes;
  };
  CHECK(notes("").empty());
  CHECK(contains(notes("initial point(0)").at(0), "counts from the steady state at rest"));
}

}  // namespace
}  // namespace ltlpc::compiler
