// The solver's side of `./dev bench confidence`.
//
//   confidence_bench coverage SEEDS [N...]   how often two stated errors hold the truth
//   confidence_bench learned                 times on mixtures learned from logs
//   confidence_bench kernel                  the line kernel against the arithmetic peak
//   confidence_bench time ERROR THREADS REPEATS < CASE
//                                            CASE is: k n limit, the rows, the mean, the factor

#include <fmt/format.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/runtime/posterior.hpp"
#include "mass/kernel.hpp"
#include "support/normal_sets.hpp"
#include "support/plants.hpp"

using namespace ltlpc;

namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// Not getrusage, which remembers the parent's memory.
long peak_kilobytes() {
  std::ifstream status("/proc/self/status");
  long result = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> result;
  }
  return result;
}

void coverage(int seeds, Index n) {
  for (const bool inside : {false, true}) {
    for (const double tail : {0.5, 1e-2, 1e-6, 1e-9}) {
      std::mt19937_64 random(n + (inside ? 2000 : 1000));
      const test::FoldedSum sum = test::random_folded_sum(n, random);
      const double limit = sum.limit_for(tail, inside);
      const double start = cpu_seconds();
      const test::Coverage found = test::coverage(sum, limit, 1e-4, seeds);
      fmt::print("| {} | {} {:.1e} | {:.1f}% | {:+.2f} | {:.1f} | {:.1f} ms |\n", n,
                 inside ? "confidence" : "risk", inside ? found.truth.inside : found.truth.outside,
                 100 * found.covered, found.mean_miss, found.worst_miss,
                 1e3 * (cpu_seconds() - start) / seeds);
      std::fflush(stdout);
    }
  }
}

/// Posteriors learned from simulated logs, with the limit far from the truth and on it.
void learned() {
  for (std::size_t i = 0; i < test::scenario_names.size(); ++i) {
    const test::SimulatedLog log = test::simulate_log(static_cast<test::Scenario>(i), 1, 1000);
    const runtime::Posterior posterior = runtime::infer(
        compiler::parse_specification(log.specification(1)), {&log.record, 1}, {.threads = 1});
    fmt::print("| {} | {} ", test::scenario_names[i], posterior.blocks[0].components.size());
    for (const double ratio : {0.6, 1.02, 1.5}) {
      const auto spec = compiler::parse_specification(log.specification(ratio * log.worst_case()));
      const auto layout = posterior.layout(spec, spec.properties[0]);
      const solver::SupportSet set = compiler::lower(spec, spec.properties[0], layout);
      const solver::Distribution law = posterior.responses(layout);
      const double start = cpu_seconds();
      const solver::Mass found = mass(set, law, 1e-4, {.threads = 1});
      const double middle = cpu_seconds();
      fmt::print("| {}{:.1e}: {:.0f} ms ", found.bound ? "< " : "",
                 std::min(found.inside, found.outside), 1e3 * (middle - start));
      if (ratio != 1.5) continue;
      std::ignore = slack(set, law, 0.95, {.threads = 1});
      fmt::print("| {:.0f} ms |\n", 1e3 * (cpu_seconds() - middle));
    }
  }
}

#if defined(__x86_64__)
/// Single-precision operations a second, in independent multiply-adds on registers.
__attribute__((target("avx512f"))) double peak_rate() {
  constexpr int rounds = 20'000'000;
  __m512 sums[12];
  for (int i = 0; i < 12; ++i) sums[i] = _mm512_set1_ps(static_cast<float>(i));
  const __m512 half = _mm512_set1_ps(0.5F);
  const double start = cpu_seconds();
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
    for (__m512& sum : sums) {
      sum = _mm512_fmadd_ps(sum, half, half);
      asm volatile("" : "+v"(sum));
    }
  }
  return 12.0 * 32 * rounds / (cpu_seconds() - start);
}
double peak() { return __builtin_cpu_supports("avx512f") ? peak_rate() : 0; }
#else
double peak() { return 0; }
#endif

/// The line kernel alone, credited with its matrix product and nothing else.
void kernel() {
  fmt::print("Peak, where there is AVX-512: {:.0f} GFLOP/s\n", peak() / 1e9);
  std::mt19937_64 random(1);
  for (const auto& [n, k] : {std::pair<Index, Index>{8, 50}, {20, 100}, {100, 1000}}) {
    Rows rows = Rows::Zero(k + 1, n + 1);
    rows.topRows(k) = test::normal_matrix(k, n + 1, random) / std::sqrt(n);
    rows(k, 0) = -0.85 * static_cast<double>(k);
    const solver::Packed<float> body(rows, {{.kind = solver::Piece::Kind::absolutes, .count = k},
                                            {.last = true, .first = k, .count = 1}});
    const Index lines = 2'000'000'000 / ((n + 30) * k) / solver::tile * solver::tile;
    const double start = cpu_seconds();
    std::ignore =
        solver::integrate_lines({body, {Vector::Ones(n)}, false, 0, 1e-3}, {1, 0, lines}, {});
    const double each = (cpu_seconds() - start) / static_cast<double>(lines);
    fmt::print("| {}, {} | {:.0f} ns | {:.0f} GFLOP/s |\n", n, k, 1e9 * each,
               2e-9 * static_cast<double>(n * k) / each);
  }
}

Matrix read(Index rows, Index columns) {
  Rows result(rows, columns);
  for (double& value : result.reshaped<Eigen::RowMajor>()) std::cin >> value;
  return result;
}

void time_case(double error, int threads, int repeats) {
  Index k = 0;
  Index n = 0;
  double limit = 0;
  std::cin >> k >> n >> limit;
  solver::SupportSet set = test::sum_of_absolutes(read(k, n), limit);
  const Vector mean = read(n, 1);
  const solver::Distribution law{test::normal(mean, read(n, n))};
  const auto wall = std::chrono::steady_clock::now();
  const double start = cpu_seconds();
  solver::Mass found;
  for (int seed = 0; seed < repeats; ++seed) {
    found = mass(set, law, error, {static_cast<std::uint64_t>(seed), threads});
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - wall;
  const double middle = cpu_seconds();
  std::ignore = slack(set, law, 0.95, {.threads = threads});
  fmt::print(
      R"({{"inside": {}, "outside": {}, "error": {}, "cpu": {}, "wall": {}, "slack": {}, "memory": {}}})"
      "\n",
      found.inside, found.outside, found.error, (middle - start) / repeats,
      elapsed.count() / repeats, cpu_seconds() - middle, peak_kilobytes());
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> args(words + 1, words + count);
  if (args.size() == 4 && args[0] == "time") {
    time_case(std::stod(args[1]), std::stoi(args[2]), std::stoi(args[3]));
  } else if (args.size() == 1 && args[0] == "learned") {
    learned();
  } else if (args.size() == 1 && args[0] == "kernel") {
    kernel();
  } else if (args.size() > 2 && args[0] == "coverage") {
    for (std::size_t i = 2; i < args.size(); ++i) coverage(std::stoi(args[1]), std::stoi(args[i]));
  } else {
    fmt::print(stderr, "run this through ./dev bench confidence\n");
    return 2;
  }
}
