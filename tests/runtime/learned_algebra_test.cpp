#include <doctest/doctest.h>
#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "decide/drawn_slack.hpp"
#include "identify/learned/chain.hpp"
#include "identify/learned/columns.hpp"
#include "ltlpc/compiler/check.hpp"
#include "support/plants.hpp"

using namespace ltlpc;
using namespace runtime::learned;

namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  double uniform(double low, double high) {
    return std::uniform_real_distribution<>(low, high)(engine_);
  }
  double log_uniform(double low, double high) { return low * std::pow(high / low, uniform(0, 1)); }
  Rows normals(Index rows, Index columns) {
    return Rows::NullaryExpr(rows, columns, [&] { return std::normal_distribution<>()(engine_); });
  }

  Branch branch(Index inputs) {
    Branch result{.input = static_cast<Index>(uniform(0, static_cast<double>(inputs))),
                  .delay = log_uniform(1, 60),
                  .time_constant = log_uniform(0.5, 150),
                  .gain = log_uniform(0.01, 1)};
    if (uniform(0, 1) < 0.5) {
      result.second_lag = uniform(0, 0.9) * result.time_constant;
    } else {
      result.kind = Branch::Kind::resonance;
      result.period = log_uniform(2.1, 300);
    }
    return result;
  }

 private:
  std::mt19937 engine_;
};

/// A branch's first impulse response, from its poles in closed form.
Vector impulse_of(const Branch& branch, Index length) {
  const double p = std::exp((branch.kind == Branch::Kind::growth ? 1 : -1) / branch.time_constant);
  const double q = std::exp(-1 / branch.second_lag);
  const auto at = [&](double t) {
    if (t < 0) return 0.0;
    if (branch.kind != Branch::Kind::lag) {
      return std::pow(p, t) * std::cos(2 * std::numbers::pi * t / branch.period);
    }
    return (1 - q) * (std::pow(p, t + 1) - std::pow(q, t + 1)) / (p - q);
  };
  const double whole = std::floor(branch.delay);
  return Vector::NullaryExpr(length, [&](Index lag) {
    const double t = static_cast<double>(lag) - whole;
    return branch.gain * std::lerp(at(t), at(t - 1), branch.delay - whole);
  });
}

/// A posterior that is sure of one plant.
runtime::Identified certain(std::span<const Plant> outputs, Dice& dice) {
  runtime::Identified plant;
  for (const Plant& own : outputs) {
    const Index size = own.parameters();
    plant.blocks.push_back({{own}, {{1, 0, {dice.normals(size, 1), Matrix(size, 0)}}}});
  }
  return plant;
}

struct Problem {
  Problem(const std::string& lines, std::vector<runtime::Record> given)
      : spec(compiler::parse_specification("input u in [-1, 1]\noutput y\nproperty p = y <= 1\n" +
                                           lines)),
        records(std::move(given)),
        data(runtime::make_dataset(spec, records, 0)),
        seen(data, 0, true) {}

  compiler::Specification spec;
  std::vector<runtime::Record> records;
  runtime::Dataset data;
  Observations seen;
};

}  // namespace

TEST_CASE("a branch responds as its poles say, lag by lag, in vectors and in blocks") {
  Dice dice(1);
  constexpr Index rows = 203;
  const Problem problem("records(start = rest)", {{dice.normals(rows, 1), dice.normals(rows, 1)}});
  const Rows inputs = problem.seen.drives[0].values[0].head(rows);
  for (int trial = 0; trial < 40; ++trial) {
    Branch branch = dice.branch(1);
    if (trial % 8 == 0) branch = {Branch::Kind::growth, 0, branch.delay, 80, 0, branch.period};
    if (trial % 8 == 1) branch = {Branch::Kind::lag, 0, branch.delay, never, 3};
    const Vector impulse = impulse_of(branch, rows);
    const Vector output = test::convolve(impulse, inputs);
    const Plant plant{{branch}, {Curve{}}};
    CHECK(plant.response({1, 1, 0, rows}).linear.col(0).head(rows).isApprox(impulse, 1e-9));
    CHECK(plant.output(Vector::Unit(3, 0), inputs).isApprox(output, 1e-9));
    CHECK(forced(problem.seen, branch, problem.seen.drives[0])
              .col(0)
              .head(rows)
              .isApprox(output, 1e-9));
    const std::array<Index, 2> cuts{77, rows};
    const BlockSums blocks = block_sums({&branch, 1}, cuts);
    CHECK(std::ranges::count(blocks.ends, cuts[0]) == 1);
    for (Index k = 0, first = 0; k < blocks.sums.rows(); first = blocks.ends[k++]) {
      const double sum = impulse.segment(first, blocks.ends[k] - first).sum();
      CHECK(std::abs(blocks.sums(k, 0) - sum) < 1e-9 * impulse.lpNorm<1>());
    }
  }
}

TEST_CASE("a mode that grows fast is run backwards, and still obeys its recursion") {
  Dice dice(2);
  const Problem problem("", {{dice.normals(400, 1), dice.normals(400, 1)}});
  const Branch branch{Branch::Kind::growth, 0, 1, 7, 0, never, 0.3};
  const Vector x = forced(problem.seen, branch, problem.seen.drives[0]).col(0).head(400);
  const Vector v = problem.seen.drives[0].values[0].tail(400);
  CHECK(x.cwiseAbs().maxCoeff() < 10);
  CHECK(x.tail(399).isApprox(std::exp(1.0 / 7) * x.head(399) + 0.3 * v.head(399), 1e-10));
}

TEST_CASE("the evidence is that of the measurements' whole covariance") {
  Dice dice(3);
  runtime::Record record{dice.normals(61, 1), dice.normals(61, 1), "a", {37}};
  record.outputs(9, 0) = record.outputs(10, 0) = record.outputs(50, 0) = std::nan("");
  const Problem problem("", {record});
  const Observations& seen = problem.seen;
  std::vector<Index> used;
  for (Index t = 0; t < seen.rows(); ++t) {
    if (seen.used[t]) used.push_back(t);
  }
  const auto count = static_cast<double>(used.size());
  const auto brute_force = [&](const Hypothesis& hypothesis) {
    const double a = std::exp(-std::exp(-hypothesis[0].shape[0]));
    const double white = 1 / (1 + std::exp(-hypothesis[0].shape[1]));
    const auto size = [&](const Effect& branch) {
      return std::exp(hypothesis[1].shape[0] - branch.shape[3]) / seen.noise;
    };
    Matrix covariance = white * Matrix::Identity(seen.rows(), seen.rows());
    for (const Span& span : seen.spans) {
      auto own = covariance.block(span.begin, span.begin, span.length, span.length);
      own += Matrix::NullaryExpr(span.length, span.length, [&](Index i, Index j) {
        return (1 - white * a * a) * (1 - white) / (1 - a * a) * std::pow(a, std::abs(i - j));
      });
      for (const Effect& effect : std::span(hypothesis).subspan(2)) {
        const Matrix free =
            size(effect) * free_responses(seen, seen.prior.branch(effect), seen.rows())
                               .middleRows(span.begin, span.length);
        own += free * free.transpose();
      }
    }
    for (const Effect& effect : std::span(hypothesis).subspan(2)) {
      const Matrix responses = size(effect) * columns(seen, effect, 0);
      covariance += responses * responses.transpose();
    }
    // The constant's prior is flat.
    const Eigen::LLT<Matrix> root(covariance(used, used));
    const Vector one = root.matrixL().solve(Vector::Ones(std::ssize(used)));
    const Vector y = root.matrixL().solve(Vector(seen.values(used)));
    const double squares = y.squaredNorm() - std::pow(y.dot(one), 2) / one.squaredNorm();
    return -root.matrixLLT().diagonal().array().log().sum() - std::log(one.norm()) -
           (count - 1) * (std::log(squares / (count - 1)) + 1) / 2;
  };
  std::mt19937_64 random(4);
  Fit fit(seen, {{Kind::noise, 0, {1.5, 0.3}}, {Kind::size, 0, {0.7}}});
  for (int step = 0; step < 30; ++step) {
    // Each fit borrows from the one before.
    Hypothesis next = fit.hypothesis();
    if (next.size() > 4) next = without(next, 2 + random() % 3);
    if (step % 5 == 0) next[0] = seen.prior.drawn(next[0], random);
    next = with(next, seen.prior.drawn({step % 2 == 0 ? Kind::lag : Kind::resonance}, random));
    fit = fit.changed(next);
    CHECK(fit.log_evidence() == doctest::Approx(brute_force(next)).epsilon(1e-4));
  }
}

TEST_CASE("a long series is whitened as by a Kalman filter that never stops updating") {
  Dice dice(8);
  runtime::Record record{dice.normals(6000, 1), dice.normals(6000, 1), "a", {3301}};
  record.outputs(2100, 0) = std::nan("");
  const Problem problem("", {record});
  const Observations& seen = problem.seen;
  const NoiseFilter filter(seen, {{Kind::noise, 0, {std::log(20.0), 0}}});
  const Eigen::VectorXf errors = filter.whitened(seen.values.replicate<1, 2>()).col(1);

  const double a = std::exp(-1.0 / 20);
  const double white = 0.5;
  const double push = (1 - white * a * a) * (1 - white);
  Vector expected = Vector::Zero(seen.rows());
  double log_determinant = 0;
  for (const Span& span : seen.spans) {
    double level = 0;
    double variance = push / (1 - a * a);
    for (Index t = span.begin; t < span.begin + span.length; ++t) {
      if (seen.used[t]) {
        expected[t] = (seen.values[t] - level) / std::sqrt(variance + white);
        log_determinant += std::log(variance + white);
        level += variance / (variance + white) * (seen.values[t] - level);
        variance *= white / (variance + white);
      }
      level *= a;
      variance = a * a * variance + push;
    }
  }
  CHECK((errors.cast<double>() - expected).cwiseAbs().maxCoeff() < 1e-5);
  CHECK(std::abs(filter.log_determinant() - log_determinant) < 2e-3);
}

TEST_CASE("two drifts and an autoregression whiten as their transfer function says") {
  Dice dice(9);
  const Problem problem("", {{dice.normals(4000, 1), dice.normals(4000, 1)}});
  const Observations& seen = problem.seen;
  for (int trial = 0; trial < 10; ++trial) {
    Hypothesis noise;
    Vector expected = Vector::Unit(2000, 0);
    for (const Kind kind : {Kind::noise, Kind::smooth}) {
      const double time = dice.log_uniform(1, 30);
      const double white = dice.uniform(0.1, 0.9);
      noise.push_back({kind, 0, {std::log(time), std::log(white / (1 - white))}});
      // (1 - a/z) / (1 - a·white/z)
      const double a = std::exp(-1 / time);
      for (Index t = expected.size() - 1; t > 0; --t) expected[t] -= a * expected[t - 1];
      for (Index t = 1; t < expected.size(); ++t) expected[t] += a * white * expected[t - 1];
    }
    const double first = dice.uniform(-0.9, 0.9);
    const double second = dice.uniform(-0.9, 0.9);
    for (const double partial : {first, second})
      noise.push_back({Kind::partial, 0, {std::atanh(partial)}});
    expected = test::convolve(Eigen::Vector3d(1, -first * (1 - second), -second), expected);

    const NoiseFilter filter(seen, noise);
    Columns impulse = Columns::Zero(seen.rows(), 2);
    impulse(2000, 0) = 1;
    const Vector errors = filter.whitened(impulse).col(0).tail(2000).cast<double>();
    CHECK(errors.isApprox(expected, 1e-5));
    CHECK(filter.white_gain() == doctest::Approx(expected.squaredNorm()).epsilon(1e-10));
  }
}

TEST_CASE("each axis of the prior has mass 1, and its quantiles") {
  Dice dice(5);
  const Problem problem("", {{dice.normals(300, 1), dice.normals(300, 1)}});
  for (const Effect& family : problem.seen.prior.families()) {
    for (const Axis& axis : problem.seen.prior.axes(family.kind)) {
      for (const double probability : {0.02, 0.5, 0.97, 1.0}) {
        const double step = (axis.quantile(probability) - axis.low) / 4000;
        double mass = 0;
        for (int k = 0; k < 4000; ++k)
          mass += step * std::exp(axis.log_density(axis.low + (k + 0.5) * step));
        CHECK(mass == doctest::Approx(probability).epsilon(2e-3));
      }
    }
  }
}

TEST_CASE("where the records say nothing, the chains return the prior") {
  Dice dice(6);
  // From rest, an input that moves only in the last row shows no branch but feed-through.
  runtime::Record record{Rows::Zero(64, 1), dice.normals(64, 1)};
  record.inputs(63, 0) = 1;
  Problem problem("records(start = rest, loop = closed)\nnoise white()\nmodel linear", {record});
  const runtime::Identified::Block block = sample(search(problem.seen, {}), 1, "", {});
  double lags = 0;
  double late = 0;
  for (const runtime::Member& member : block.members) {
    for (const Branch& branch : member.learned()->branches) {
      lags += branch.kind == Branch::Kind::lag ? 1 : 0;
      late += branch.kind == Branch::Kind::lag && branch.delay > 4 ? 1 : 0;
    }
  }
  // A Poisson number, given that there is a branch of some kind.
  const double expected = prior::lags / -std::expm1(-prior::lags - prior::resonances);
  CHECK(lags / static_cast<double>(block.members.size()) ==
        doctest::Approx(expected).epsilon(0.06));
  const double cut = std::pow(33, -prior::dead_time_fall);
  CHECK(late / lags ==
        doctest::Approx((std::pow(4, -prior::dead_time_fall) - cut) / (1 - cut)).epsilon(0.06));
}

TEST_CASE("the slack by blocks of lags is the compiler's, lag by lag") {
  Dice dice(7);
  const std::array formulas{"G[0,700] abs(y - rest(y)) <= 1", "G z <= 2 & X[40] z >= -1",
                            "G[3,inf] abs(y - prev(y)) <= 1", "G[0,900] y - 2 * z + u <= 1",
                            "G[0,5] u <= 2 & G[0,90] y >= v"};
  for (int trial = 0; trial < 40; ++trial) {
    const auto spec = compiler::parse_specification(fmt::format(
        "input u in [-1, 2]\ninput v in [0, 1]\noutput y\noutput z\n{}\nproperty p = {}",
        trial % 2 == 0 ? "" : "assume u + v <= 2", formulas[trial % formulas.size()]));
    std::array<Plant, 2> outputs;
    for (Plant& own : outputs) own = {{dice.branch(2), dice.branch(2), dice.branch(2)}, {{}, {}}};
    const runtime::Identified posterior = certain(outputs, dice);
    const runtime::DrawnPlant plant(posterior, 0, 1, 1);
    const compiler::Property& property = spec.properties[0];
    const auto [layout, response, is_cut] = plant.follow(spec, property);
    REQUIRE(!is_cut);
    const double exact = compiler::decide(spec, property, layout, response).margin.value();
    const runtime::Slacks slacks = runtime::ConjunctSlacks(spec, property)(plant);
    CHECK(slacks.low == slacks.high);
    CHECK(std::abs(slacks.low.minCoeff() - exact) < 1e-3 * (std::abs(exact) + 2));
  }
}

TEST_CASE("curves and runs are followed exactly, or bracketed") {
  const auto slacks_of = [](const std::string& formula, const Plant& plant) {
    const auto spec =
        compiler::parse_specification("input u in [-1, 1]\noutput y\nproperty p = " + formula);
    runtime::Identified posterior;
    posterior.blocks.push_back({{plant}, {{1, 0, {Vector{{1, 0, 10}}, Matrix(3, 0)}}}});
    return runtime::ConjunctSlacks(spec, spec.properties[0])({posterior, 0, 1, 1});
  };
  // A lag of gain 1, behind u + u²/4 and before x + x²/10, in runs with gains of 1 and 1.5.
  const Branch lag{Branch::Kind::lag, 0, 1, 5, 0, never, 1 - std::exp(-0.2)};
  const Plant plant{{lag}, {{-1, 1, {0, 0.25, 0}}}, {-2, 2, {0, 0.4, 0}}, {{1, 0.5}, {1.5, 0}}};
  CHECK(slacks_of("G y <= 13", plant).low(0) == doctest::Approx(3 - 1.5 * (1.25 + 0.15625)));
  CHECK(slacks_of("G y >= 8", plant).high(0) == doctest::Approx(2 - 1.5 * (0.75 - 0.05625)));
  // The fastest rise follows a jump from the lowest level to the highest.
  Rows jump = Rows::Constant(200, 1, -1);
  jump.bottomRows(2).setOnes();
  const Vector y = plant.output(Vector{{1, 0, 10}}, jump);
  const runtime::Slacks rate = slacks_of("G[1,300] y - prev(y) <= 1", plant);
  CHECK(rate.low(0) < 1 - 1.5 * (y[199] - y[198]));
  CHECK(rate.high(0) > 1 - 1.5 * (y[199] - y[198]));

  const Plant tank{{{Branch::Kind::lag, 0, 1, never, 2, never, 0.1}}, {{}}};
  CHECK(slacks_of("G y <= 1e30", tank).low(0) == -never);
  CHECK(slacks_of("G[1,inf] y - prev(y) <= 1", tank).low(0) == doctest::Approx(0.9));
  CHECK(slacks_of("G[0,1000000] y <= 10", tank).low(0) == doctest::Approx(-1e5));
  const Plant unstable{{{Branch::Kind::growth, 0, 1, 3, 0, 10, 0.1}}, {{}}};
  CHECK(slacks_of("G[0,1000000] y <= 1e300", unstable).high(0) == -never);
}
