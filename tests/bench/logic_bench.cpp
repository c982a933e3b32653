// Times `check`, Z3 and `verify` on the requirement patterns, for plants at the edge of each.
//
// usage: logic_bench [--quick] [--no-z3] [--seed=N] [PATTERN | coverage]
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <set>

#include "ltlpc/runtime/assessment.hpp"
#include "support/z3_oracle.hpp"

namespace {

using namespace ltlpc;
using compiler::Verdict;

struct Settings {
  int plants = 3;
  unsigned z3_milliseconds = 3000;
  std::uint64_t seed = 1;
  std::string only;
};

template <class Call>
double seconds(const Call& call) {
  const std::clock_t start = std::clock();
  call();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

std::string text_of(const std::filesystem::path& file) {
  std::string text;
  std::getline(std::ifstream(file), text, '\0');
  return text;
}

Verdict verdict(const compiler::Specification& spec, const Vector& theta) {
  return compiler::check(spec, spec.properties.front(), theta).verdict;
}

Vector noise(Index size, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  return Vector::NullaryExpr(size, [&] { return normal(random); });
}

/// A plant that satisfies the property and one that violates it, 0.1% apart, in a random direction.
std::array<Vector, 2> edge(const compiler::Specification& spec, std::mt19937_64& random) {
  Vector good = spec.prior->mean;
  Vector bad = good;
  while (verdict(spec, bad) == Verdict::holds) bad = good + 0.05 * noise(good.size(), random);
  while ((good - bad).norm() > 1e-3 * good.norm()) {
    const Vector middle = (good + bad) / 2;
    (verdict(spec, middle) == Verdict::holds ? good : bad) = middle;
  }
  return {good, bad};
}

struct Row {
  double check = 0;
  double check_sum = 0;
  double z3_sum = 0;
  double least_ratio = 1e300;
  bool z3_timed_out = false;
  double verify = 0;
  std::vector<double> confidences;
};

void time_check(const std::string& text, const Vector& theta, const Settings& settings, Row& row) {
  constexpr int repeats = 5;
  Verdict ours = Verdict::undecided;
  const double time = seconds([&] {
                        for (int i = 0; i < repeats; ++i)
                          ours = verdict(compiler::parse_specification(text), theta);
                      }) /
                      repeats;
  if (ours == Verdict::undecided) throw std::runtime_error("undecided");
  row.check = std::max(row.check, time);
  row.check_sum += time;
  if (settings.z3_milliseconds == 0) return;
  const compiler::Specification spec = compiler::parse_specification(text);
  testing::Z3Oracle oracle(spec, theta, testing::formula_of(spec.properties.front(), 50));
  std::optional<bool> theirs;
  const double z3_time = seconds([&] { theirs = oracle.violated(settings.z3_milliseconds); });
  // Z3 sees only the first 50 samples.
  if (theirs.value_or(false) && ours != Verdict::violated) throw std::runtime_error("Z3 disagrees");
  row.z3_sum += z3_time;
  row.least_ratio = std::min(row.least_ratio, z3_time / time);
  row.z3_timed_out = row.z3_timed_out || !theirs;
}

/// The posterior is centred on the edge, with a random covariance of this size.
void time_verify(const compiler::Specification& spec, const Vector& mean, double spread,
                 std::mt19937_64& random, Row& row) {
  const Index size = mean.size();
  const Matrix factor = spread / std::sqrt(size) * noise(size * size, random).reshaped(size, size);
  const runtime::Posterior posterior{{{{*spec.model}, {{1, 0, {mean, factor}}}}}};
  runtime::Assessment result;
  row.verify = std::max(row.verify, seconds([&] {
                          result = runtime::assess(spec, spec.properties.front(), posterior,
                                                   {.execution = {.threads = 1}});
                        }));
  if (!result.mass.converged) fmt::print("(short of the error: {:.1e})\n", result.mass.error);
  row.confidences.push_back(result.mass.inside);
}

void run(const std::filesystem::path& file, const Settings& settings) {
  const std::string text = text_of(file);
  const compiler::Specification spec = compiler::parse_specification(text);
  std::mt19937_64 random(settings.seed);
  Row row;
  for (int plant = 0; plant < settings.plants; ++plant) {
    const std::array<Vector, 2> pair = edge(spec, random);
    for (const Vector& theta : pair) time_check(text, theta, settings, row);
    time_verify(spec, pair[0], std::array{0.01, 0.002, 0.05}.at(plant % 3), random, row);
  }
  const char* over = row.z3_timed_out ? "> " : "";
  const double cases = 2.0 * settings.plants;
  const std::string z3 =
      settings.z3_milliseconds == 0
          ? "| |"
          : fmt::format("{}{:.0f} ms | {}{:.0f}× | {:.0f}×", over, 1e3 * row.z3_sum / cases, over,
                        row.z3_sum / row.check_sum, row.least_ratio);
  fmt::print("| {} | {:.2f} ms | {} | {:.2f} s | {:.2f} |\n", file.stem().string(), 1e3 * row.check,
             z3, row.verify, fmt::join(row.confidences, ", "));
  std::fflush(stdout);
}

/// How often two stated errors cover the truth. A pulse shows one tap at each time, so the
/// confidence is a power of a normal probability.
void coverage() {
  constexpr int seeds = 200;
  fmt::print("| Parameters | True risk | Covered |\n|---|---|---|\n");
  for (const int order : {1, 8}) {
    for (const double limit : {0.1, 1.4, 2.5, 3.2}) {
      const compiler::Specification spec = compiler::parse_specification(
          fmt::format("model fir(order = {0}) input u in [-1, 1] output y prior normal(0, 1)\n"
                      "property p = !(u == 1 & G[1,{0}] u == 0) | G[1,{0}] y <= {1}",
                      order, limit));
      const double risk = 1 - std::pow(std::erfc(-limit / std::sqrt(2.0)) / 2, order);
      const runtime::Posterior prior = runtime::infer(spec, {});
      int covered = 0;
      for (std::uint64_t seed = 0; seed < seeds; ++seed) {
        const solver::Mass mass =
            runtime::assess(spec, spec.properties.front(), prior, {.execution = {seed, 1}}).mass;
        covered += std::abs(mass.outside - risk) <= 2 * mass.error ? 1 : 0;
      }
      fmt::print("| {} | {:.3g} | {:.1f}% |\n", order, risk, 100.0 * covered / seeds);
    }
  }
}

}  // namespace

int main(int count, char** values) try {
  Settings settings;
  for (const std::string& argument : std::vector<std::string>(values + 1, values + count)) {
    if (argument == "--quick") {
      settings.plants = 1;
      settings.z3_milliseconds = std::min(settings.z3_milliseconds, 1000U);
    } else if (argument == "--no-z3") {
      settings.z3_milliseconds = 0;
    } else if (argument.starts_with("--seed=")) {
      settings.seed = std::stoull(argument.substr(argument.find('=') + 1));
    } else {
      settings.only = argument;
    }
  }
  if (settings.only == "coverage") {
    coverage();
    return 0;
  }
  fmt::print(
      "| Pattern | `check`, slowest | Z3, mean | Ratio of means | Least ratio | `verify`, slowest "
      "| "
      "Confidences |\n|---|---|---|---|---|---|---|\n");
  for (const auto& file :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(PATTERNS), {})) {
    if (settings.only.empty() || file.stem() == settings.only) run(file, settings);
  }
} catch (const std::exception& fault) {
  fmt::print(stderr, "logic_bench: {}\n", fault.what());
  return 1;
}
