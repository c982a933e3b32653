// How often the bound promised at 95% is below the true worst case, on simulated plants.
//
//     calibration_bench [--quick] [--trials N] [--seed FIRST] [--row R] [--list]

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <ctime>
#include <random>
#include <string>
#include <vector>

#include "ltlpc/compiler/filter.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/plants.hpp"

namespace {

using namespace ltlpc;
using test::SimulatedLog;

/// The 5%, 50% and 95% quantiles of the worst case.
using Quantiles = std::array<double, 3>;

/// A Laguerre model's least-squares fit under white noise, which is equation (8) with a flat prior.
struct SingleModel {
  double score = std::numeric_limits<double>::infinity();
  /// From the weights to the impulse response of every input.
  Matrix response;
  Vector mean;
  Matrix information;
};

void try_model(const SimulatedLog& log, double pole, Index delay, SingleModel& best) {
  const Index inputs = log.impulse.cols();
  const Index rows = log.record.rows() - 20;
  const Index length = SimulatedLog::horizon + 1 - delay;
  const compiler::Basis basis = compiler::Basis::laguerre(10, pole);
  Rows kick = Rows::Zero(length, 1);
  kick(0, 0) = 1;
  Rows impulses(length, 10);
  compiler::Filter(basis).run(kick, impulses);
  Matrix columns(rows, 10 * inputs);
  Rows states(log.record.rows(), 10);
  for (Index i = 0; i < inputs; ++i) {
    compiler::Filter(basis).run(Rows(log.record.inputs.col(i).array() - 5), states);
    columns(Eigen::all, Eigen::seqN(i, 10, inputs)) = states.middleRows(20 - delay, rows);
  }
  columns.rowwise() -= columns.colwise().mean().eval();
  const Vector y =
      log.record.outputs.bottomRows(rows).array() - log.record.outputs.bottomRows(rows).mean();
  const Matrix gram = columns.transpose() * columns;
  const Vector cross = columns.transpose() * y;
  for (Index size = inputs; size <= gram.rows(); size += inputs) {
    const Vector mean = gram.topLeftCorner(size, size).llt().solve(cross.head(size));
    const double variance = (y.squaredNorm() - mean.dot(cross.head(size))) / double(rows - size);
    const double score = double(rows) * std::log(variance) + double(size) * (std::log(rows) - 1);
    if (!(score < best.score)) continue;
    best = {score, Matrix::Zero(length * inputs, size), mean,
            gram.topLeftCorner(size, size) / variance};
    for (Index k = 0; k < size; ++k) {
      best.response.col(k).segment(k % inputs * length, length) = impulses.col(k / inputs);
    }
  }
}

/// Pole, delay and order are chosen by Schwarz's criterion.
Quantiles best_single_model(const SimulatedLog& log) {
  SingleModel best;
  for (const double pole : {0.0, 0.3, 0.5, 0.65, 0.75, 0.82, 0.88, 0.92, 0.95}) {
    for (const Index delay : {0, 1, 2, 4, 7, 10, 13, 16, 19}) try_model(log, pole, delay, best);
  }
  std::mt19937_64 random(1);
  std::normal_distribution<> normal;
  const Eigen::LLT<Matrix> root(best.information);
  std::vector<double> draws(1000);
  for (double& draw : draws) {
    const Vector z = Vector::NullaryExpr(best.mean.size(), [&] { return normal(random); });
    draw = (best.response * (best.mean + root.matrixU().solve(z))).lpNorm<1>();
  }
  std::ranges::sort(draws);
  return {draws[50], draws[500], draws[950]};
}

struct Tally {
  int below = 0;
  int above = 0;
  std::vector<double> widths;

  void add(const Quantiles& q, double truth) {
    below += q[2] < truth ? 1 : 0;
    above += q[0] > truth ? 1 : 0;
    widths.push_back((q[2] - q[0]) / truth);
  }
  std::string cells() {
    std::ranges::sort(widths);
    const auto trials = static_cast<double>(widths.size());
    return fmt::format("{:.1f}% | {:.1f}% | {:.1f}%", 100 * below / trials, 100 * above / trials,
                       100 * widths[widths.size() / 2]);
  }
};

void run_row(std::size_t row, std::uint64_t first_seed, std::uint64_t trials, bool list) {
  Tally ours;
  Tally single;
  double refused = 0;
  const std::clock_t start = std::clock();
  for (std::uint64_t seed = first_seed; seed < first_seed + trials; ++seed) {
    const SimulatedLog log = test::simulate_log(static_cast<test::Scenario>(row), seed);
    const double truth = log.worst_case();
    const auto spec = compiler::parse_specification(log.specification(truth));
    const auto result =
        runtime::verify(spec, {&log.record, 1}, {.error = 0.01, .execution = {.threads = 1}});
    const Quantiles& margin = result.properties[0].margin.value();
    ours.add({truth - margin[2], truth - margin[1], truth - margin[0]}, truth);
    single.add(best_single_model(log), truth);
    const bool misfit = result.properties[0].verdict == runtime::Verdict::misfit;
    refused += misfit ? 1 : 0;
    if (!list || (!misfit && margin[0] < 0 && margin[2] > 0)) continue;
    const auto& block = result.posterior.blocks[0];
    fmt::print("seed {}: margin {:.3f} {:.3f} {:.3f}, AR({}), {}{}\n", seed, margin[0] / truth,
               margin[1] / truth, margin[2] / truth, result.posterior.noise[0].ar.size(),
               block.members[block.components[0].member].basis.name, misfit ? ", misfit" : "");
  }
  fmt::print("| {} | {} | {:.1f}% | {} | {:.0f} |\n", test::scenario_names[row], ours.cells(),
             100 * refused / double(trials), single.cells(),
             1e3 * double(std::clock() - start) / CLOCKS_PER_SEC / double(trials));
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto has = [&](const char* flag) { return std::ranges::count(arguments, flag) > 0; };
  const auto number = [&](const char* flag, std::uint64_t otherwise) -> std::uint64_t {
    if (!has(flag)) return otherwise;
    return std::stoull(arguments.at(std::ranges::find(arguments, flag) - arguments.begin() + 1));
  };
  fmt::print(
      "| Records | Bound too low | Too high | Width | Refused | Single model: too low | Too high | "
      "Width | ms a trial |\n|---|---|---|---|---|---|---|---|---|\n");
  for (std::size_t row = 0; row < test::scenario_names.size(); ++row) {
    if (number("--row", row) != row) continue;
    run_row(row, number("--seed", 1'000'000), number("--trials", has("--quick") ? 20 : 500),
            has("--list"));
  }
}
