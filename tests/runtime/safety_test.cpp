#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <random>
#include <set>

#include "design/descent.hpp"
#include "ltlpc/runtime/run.hpp"
#include "support/plants.hpp"
#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::parse_specification;
using test::convolve;

Matrix normals(Index rows, Index columns, std::mt19937_64& random) {
  Matrix values(rows, columns);
  for (double& value : values.reshaped()) value = boost::random::normal_distribution<>()(random);
  return values;
}

bool says(const Design& design, Remark::Kind kind) {
  return std::ranges::contains(design.remarks, kind, &Remark::kind);
}

/// The lengths of the stretches over which a column stays the same.
std::vector<Index> holds_of(const Vector& values) {
  std::vector<Index> lengths;
  for (Index t = 0; t < values.size(); ++t) {
    if (t == 0 || values[t] != values[t - 1]) lengths.push_back(0);
    ++lengths.back();
  }
  return lengths;
}

/// y(t) = theta·u(t - 1), where theta is normal with mean 0.8 and deviation 0.5.
compiler::Specification gain(std::string_view rest) {
  return parse_specification(fmt::format(
      "model fir(1) input u in [-1, 1] output y records(start = rest) prior normal(0.8, 0.25) {}",
      rest));
}

TEST_CASE("an input goes as far as the gain's quantile allows, and further where no bound is") {
  const double quantile = 0.8 + 1.645 * 0.5;
  const Design both = design(gain("noise white(4) property p = X abs(y) <= 1"), {}, {30});
  const double reach = both.inputs.cwiseAbs().maxCoeff();
  CHECK((reach <= 1 / quantile && reach > 0.9 / quantile));
  CHECK(std::max(both.expected[0].highest, -both.expected[0].lowest) ==
        doctest::Approx(reach * quantile).epsilon(0.02));

  const Design upper = design(gain("noise white(4) property p = X y <= 1"), {}, {30});
  CHECK(upper.inputs.topRows(29).maxCoeff() < -0.99);
  CHECK(upper.inputs(29, 0) == 0);

  // theta > 1 has the chance 34.5%.
  const Design scored =
      evaluate(gain("noise white(4) property p = X y <= 1"), {}, Rows::Ones(9, 1));
  REQUIRE(says(scored, Remark::Kind::may_pass));
  CHECK(std::abs(scored.remarks.back().number - 0.345) < 0.01);
}

TEST_CASE("fresh plants from the prior keep every bound, and scaling the free design is worse") {
  constexpr Index lags = 4;
  constexpr Index rows = 40;
  constexpr int plants = 2000;
  std::mt19937_64 random(1);
  double ours = 0;
  double scaled = 0;
  for (Index trial = 0; trial < 6; ++trial) {
    const Vector mean = normals(lags, 1, random);
    const double top = 0.9 * mean.lpNorm<1>();
    const double rate = trial % 2 == 0 ? top : 100;
    const auto spec = parse_specification(fmt::format(
        "model fir({}, delay = 2) input u in [1, 3] rest 2 output y prior normal([{}], 0.04) "
        "noise white(1) records(start = rest) property p = G[0,9] y <= {} "
        "property q = G[0,9] (y >= -{} & y - prev(y) + 0.1 * u <= {})",
        lags, fmt::join(mean, ", "), top, 1.2 * top, rate));
    std::vector<Vector> impulses;
    for (int k = 0; k < plants; ++k)
      impulses.emplace_back(Vector::Zero(lags + 3)).tail(lags) =
          mean + 0.2 * normals(lags, 1, random);
    // The input goes back to rest, and what is on its way still arrives.
    const auto risk = [&](const Rows& inputs) {
      Vector v = Vector::Zero(rows + lags + 4);
      v.head(rows) = inputs.col(0).array() - 2;
      const auto passes = [&](const Vector& impulse) {
        const Vector y = convolve(impulse, v);
        Vector change = y + 0.1 * v;
        change.tail(y.size() - 1) -= y.head(y.size() - 1);
        return y.maxCoeff() > top || y.minCoeff() < -1.2 * top || change.maxCoeff() + 0.2 > rate;
      };
      return static_cast<double>(std::ranges::count_if(impulses, passes)) / plants;
    };
    DesignOptions options{.rows = rows, .hold = 1 + trial % 3};
    if (trial == 5) options.multisine = {12, 2};
    const Design safe = design(spec, {}, options);
    CHECK(risk(safe.inputs) < 0.055);
    CHECK(std::ranges::min(holds_of(safe.inputs.col(0))) >= options.hold);
    CHECK(safe.inputs(rows - 1, 0) == 2);
    CHECK(!says(safe, Remark::Kind::may_pass));

    options.may_exceed = true;
    Rows free = design(spec, {}, options).inputs;
    while (risk(free) > 0.05) free = 2 + 0.96 * (free.array() - 2);
    ours += *safe.wrong.after;
    scaled += *evaluate(spec, {}, free).wrong.after;
  }
  CHECK(ours < scaled);
}

TEST_CASE("a barrier's gradient agrees with differences") {
  std::mt19937_64 random(2);
  Barrier barrier(Eigen::RowVector2d::Zero(), normals(12, 3, random),
                  normals(25, 3, random).cwiseAbs() / 20, 4);
  const Rows swing = normals(20, 2, random);
  const Rows move = 1e-6 * normals(20, 2, random);
  barrier.calibrate(swing, 1.1);
  Rows gradient;
  const double change = barrier(swing + move, gradient) - barrier(swing - move, gradient);
  CHECK(barrier(swing, gradient) == doctest::Approx(std::pow(1 + std::pow(1.1, 32), 1.0 / 32)));
  CHECK(change / 2 / gradient.cwiseProduct(move).sum() == doctest::Approx(1).epsilon(1e-5));
}

TEST_CASE("with nothing known, an input is small, has several levels and a long hold, and rests") {
  const auto spec = parse_specification(
      "input a in [2, 10] rest 2 input b in [-8, 8] output y property p = G y <= 1");
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    const auto hold = static_cast<Index>(1 + seed % 12);
    const Rows u =
        design(spec, {}, {.rows = 120, .hold = hold, .verify = {.execution = {.seed = seed}}})
            .inputs;
    CHECK((u.col(0).maxCoeff() <= 3 && u.col(1).cwiseAbs().maxCoeff() <= 1));
    CHECK(u.row(119) == Eigen::RowVector2d(2, 0));
    for (const Vector column : u.topRows(120 - hold).colwise()) {
      CHECK(std::set(column.begin(), column.end()).size() >= 3);
      CHECK(std::ranges::max(holds_of(column)) >= 40 - hold);
    }
    CHECK(std::ranges::min(holds_of(u.col(0) + 0.01 * u.col(1))) >= hold);
  }
  const Design away = design(spec, {}, {.rows = 50, .ranges = {{"a", 4, 6}}});
  CHECK((away.inputs.col(0).minCoeff() == 4 && says(away, Remark::Kind::rest_excluded)));
}

TEST_CASE("where no useful input is safe, none is made") {
  const auto refused = [](const compiler::Specification& spec, DesignOptions options) {
    CHECK_THROWS_AS(std::ignore = design(spec, {}, options), UnsafeExperiment);
    options.may_exceed = true;
    CHECK(says(design(spec, {}, options), Remark::Kind::may_pass));
  };
  refused(gain("noise white(1) property p = X y >= 0.1"), {20});
  refused(gain("noise white(1) property p = X y <= 1"), {.rows = 20, .ranges = {{"u", 0.9, 1}}});
  const auto drowned = gain("noise white(1e6) property p = X abs(y) <= 1");
  refused(drowned, {20});

  std::string notes;
  RunOptions options{{20}};
  options.on_note = [&](const std::string& note) { notes += note; };
  const Plant untouched = [](const Rows&, Index) -> Record { throw std::logic_error("called"); };
  CHECK(run(drowned, {}, untouched, options).verification.properties[0].verdict ==
        Verdict::undecided);
  CHECK(testing::contains(notes, "--may-exceed"));
}

TEST_CASE("a level that is not known yet makes the input small, and is no reason to stop") {
  const Design first =
      design(parse_specification(
                 "model fir(1, offset = true) input u in [-100, 100] output y noise white(1) "
                 "prior normal([1, 0], 100) property p = X abs(y) <= 5"),
             {}, {20});
  CHECK(says(first, Remark::Kind::rest_in_doubt));
  // The gain passes 16 one time in twenty.
  CHECK(first.inputs.cwiseAbs().maxCoeff() < 1);
}

TEST_CASE("a rig that never rests, with a slow tail, keeps its limit and is not found to hold") {
  // The fast part swings by 1, and a tail of 100 rows by 0.5 more. The limit lies between.
  constexpr Index rows = 200;
  const Eigen::ArrayXd lags = Eigen::ArrayXd::LinSpaced(1500, 0, 1499);
  Vector impulse = Vector::Zero(1501);
  impulse.tail(1500) = 0.25 * Eigen::pow(0.75, lags) + 0.005 * Eigen::pow(0.99, lags);
  std::mt19937_64 random(3);
  Rows applied(0, 1);
  std::vector<double> reaches;
  const Plant rig = [&](const Rows& inputs, Index) {
    applied.conservativeResize(applied.rows() + rows, 1);
    applied.bottomRows(rows) = inputs;
    const Vector clean = convolve(impulse, applied).tail(rows);
    CHECK(clean.cwiseAbs().maxCoeff() <= 1.25);
    CHECK(inputs(rows - 1, 0) == 0);
    reaches.push_back(inputs.cwiseAbs().maxCoeff());
    return Record{inputs, clean + 0.05 * normals(rows, 1, random)};
  };
  const RunResult result =
      run(parse_specification("input u in [-1, 1] output y property p = G abs(y) <= 1.25"), {}, rig,
          {{rows}, 5});
  CHECK(result.verification.properties[0].verdict == Verdict::violated);
  REQUIRE(reaches.size() >= 2);
  CHECK((reaches[0] == 0.125 && reaches[1] > 0.125 && reaches[1] <= 0.375));
}

/// y(t+1) = pole·y(t) + gain·u(t) under u = kp·(e + Σe / 4) within ±`stop`, from rest.
Record under_control(double pole, double gain, double kp, double stop, const Vector& setpoints,
                     const Vector& noise) {
  Record record{Rows(setpoints.size(), 1), Rows(setpoints.size(), 1)};
  record.setpoints = setpoints;
  double y = 0;
  double integral = 0;
  for (Index t = 0; t < setpoints.size(); ++t) {
    const double error = setpoints[t] - (record.outputs(t, 0) = y + noise[t]);
    const double wanted = kp * (error + integral + error / 4);
    const double u = record.inputs(t, 0) = std::clamp(wanted, -stop, stop);
    if ((wanted - u) * error <= 0) integral += error / 4;
    y = pole * y + gain * u;
  }
  return record;
}

compiler::Specification in_loop(double kp, double stop, std::string_view rest) {
  return parse_specification(
      fmt::format("setpoint r in [-1, 1] input u in [-{0}, {0}] output y records(period = 1) "
                  "controller u = pid(r, y, {1}, 4) {2}",
                  stop, kp, rest));
}

TEST_CASE("the setpoints of a loop keep fresh plants inside the bounds, limits included") {
  constexpr Index rows = 60;
  constexpr int plants = 1000;
  std::mt19937_64 random(4);
  // A lag, one whose valve meets its stops, an integrator, and an unstable plant.
  for (const auto& [pole, stop] : {std::pair{0.9, 50.0}, {0.9, 1.5}, {1, 50}, {1.05, 50}}) {
    CAPTURE(pole);
    const auto spec = in_loop(
        2, stop,
        fmt::format("model state_space([{}], [1]) prior normal(0.2, 0.0009) noise white(0.04) "
                    "property band = G[0,1] abs(y) <= 0.6 "
                    "property rise = G r == 0.4 -> G[2,2] y >= {}",
                    pole, 0.2 * (pole + 0.7)));
    const Design found = design(spec, {}, {.rows = rows, .verify = {.error = 0.02}});
    REQUIRE((found.inputs.cols() == 1 && found.expected.size() == 2));
    Vector setpoints = Vector::Zero(2 * rows);
    setpoints.head(rows) = found.inputs;
    Vector peaks(plants);
    for (double& peak : peaks) {
      const double gain = 0.2 + 0.03 * normals(1, 1, random).value();
      peak = under_control(pole, gain, 2, stop, setpoints, 0 * setpoints)
                 .outputs.lpNorm<Eigen::Infinity>();
    }
    CHECK((peaks.array() > 0.6).count() < 0.05 * plants);
    CHECK(peaks.mean() > 0.4);
    const double expected = std::max(found.expected[0].highest, -found.expected[0].lowest);
    CHECK(std::abs(static_cast<double>((peaks.array() > expected).count()) / plants - 0.06) < 0.04);
    const DecisionError& wrong = found.properties[1].wrong;
    CHECK((wrong.now.value() > 0.2 && wrong.after.value() < 0.6 * *wrong.now));
  }
}

TEST_CASE("a controller that may well be unstable is not tried") {
  // The loop is stable while kp·gain < 1.69, which is 0.76 deviations above the mean.
  const auto spec = in_loop(7.5, 50,
                            "model state_space([0.9], [1]) prior normal(0.2, 0.0011) "
                            "noise white(0.01) property band = G[0,1] abs(y) <= 2");
  DesignOptions options{.rows = 30, .verify = {.error = 0.02}};
  CHECK_THROWS_AS(std::ignore = design(spec, {}, options), UnsafeExperiment);
  options.may_exceed = true;
  const std::vector<Remark> remarks = design(spec, {}, options).remarks;
  const auto found = std::ranges::find(remarks, Remark::Kind::may_be_unstable, &Remark::kind);
  REQUIRE(found != remarks.end());
  CHECK(std::abs(found->number - 0.223) < 0.02);
}

TEST_CASE("a run decides a loop of which nothing is declared, and keeps it closed and in bounds") {
  constexpr Index rows = 150;
  std::mt19937_64 random(5);
  Vector applied;
  const Plant rig = [&](const Rows& setpoints, Index) {
    applied.conservativeResize(applied.size() + rows);
    applied.tail(rows) = setpoints;
    CHECK(under_control(0.9, 0.2, 2, 8, applied, 0 * applied).outputs.maxCoeff() <= 0.8);
    const Record all =
        under_control(0.9, 0.2, 2, 8, applied, 0.01 * normals(applied.size(), 1, random));
    return Record{all.inputs.bottomRows(rows), all.outputs.bottomRows(rows)};
  };
  const double peak =
      under_control(0.9, 0.2, 2, 8, Vector::Ones(99), Vector::Zero(99)).outputs.maxCoeff();
  const RunResult result = run(in_loop(2, 8,
                                       fmt::format("property low = G[0,1] y <= 0.8 property peak = "
                                                   "G r == 1 -> G y <= {}",
                                                   peak + 0.05)),
                               {}, rig, {{rows}, 4});
  CHECK(result.verification.properties[1].verdict == Verdict::holds);
  CHECK(applied.head(rows).cwiseAbs().maxCoeff() == 0.125);
}

TEST_CASE("a recorded disturbance is not set, and takes its share of the room") {
  std::mt19937_64 random(6);
  const auto spec = parse_specification(
      "disturbance d in [-1, 1] input u in [-1, 1] output y model fir(1) noise white(0.25) "
      "records(start = rest) assume u + d >= -1 property p = X y <= 1 "
      "property q = G d == 0 -> X y >= -1");
  Record record{normals(400, 2, random).cwiseSign() * Eigen::Vector2d(0.5, 0.4).asDiagonal()};
  record.outputs = convolve(Matrix{{0, 0}, {1, 1}}, record.inputs) + 0.5 * normals(400, 1, random);
  const Design found = design(spec, {&record, 1}, {40});
  REQUIRE(found.inputs.cols() == 1);
  // The disturbance reaches ±0.5, which leaves 0.5 to the bound and to the assumption.
  CHECK(found.inputs.maxCoeff() <= 0.5);
  CHECK(found.inputs.minCoeff() >= -0.5);
  CHECK(found.inputs.cwiseAbs().maxCoeff() > 0.35);
  CHECK(found.expected[0].lowest < found.inputs.minCoeff() - 0.45);
  CHECK(evaluate(spec, {&record, 1}, found.inputs).wrong.after == found.wrong.after);
  CHECK(says(evaluate(spec, {&record, 1}, Rows::Constant(9, 1, 0.7)), Remark::Kind::may_pass));
  CHECK_THROWS_AS(std::ignore = design(spec, {&record, 1}, {.rows = 9, .ranges = {{"d", 0, 1}}}),
                  std::invalid_argument);
}

TEST_CASE("a model with parameters is tested within its bounds, until a run decides it") {
  const auto lag = [](std::string_view level, double limit) {
    return parse_specification(fmt::format(
        "parameter K in [0.5, 2] parameter tau in [2, 10] model y = K / (tau * s + 1) * u {} "
        "input u in [-1, 1] output y noise white(0.04) records(period = 1, start = rest) "
        "property p = G[0,40] abs(y - 20) <= {}",
        level, limit));
  };
  const auto impulse = [](double K, double tau) {
    Vector values = K * std::expm1(1 / tau) * (Vector::LinSpaced(90, 0, -89) / tau).array().exp();
    values[0] = 0;
    return values;
  };
  const Design first = design(lag("+ 20", 1.1), {}, {40});
  int passes = 0;
  for (int k = 0; k < 40; ++k) {
    for (int j = 0; j < 20; ++j) {
      const Vector y = convolve(impulse(0.5 + 1.5 * (k + 0.5) / 40, 2.2 + 0.4 * j), first.inputs);
      passes += y.cwiseAbs().maxCoeff() > 1.1 ? 1 : 0;
    }
  }
  CHECK((passes > 0 && passes <= 40));
  CHECK(first.wrong.after.value() < first.wrong.now.value() / 3);

  // With no constant in the model, nothing tells yet how far the output rests from its bound.
  CHECK(design(lag("", 1.1), {}, {40}).inputs.cwiseAbs().maxCoeff() == 0.125);
  std::mt19937_64 random(7);
  const Plant rig = [&](const Rows& inputs, Index) {
    const Vector clean = convolve(impulse(0.8, 4), inputs);
    return Record{inputs, (clean + 0.2 * normals(inputs.rows(), 1, random)).array() + 20};
  };
  const RunResult result = run(lag("", 1.1), {}, rig, {{60}, 5});
  CHECK((result.experiments > 0 && result.verification.properties[0].verdict == Verdict::holds));
}

}  // namespace
}  // namespace ltlpc::runtime
