// design_bench [--quick] [rows|loop|bounds|safe|random|time]... [--seed N] [--runs N]
// The rows that other designs need to match ours, how `run` fares, what safety costs and gives, and
// how long `design` takes.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>
#include <ctime>
#include <numbers>
#include <random>
#include <set>

#include "ltlpc/runtime/run.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "support/plants.hpp"

namespace {

using namespace ltlpc;
using enum runtime::Criterion;
using compiler::Verdict;

constexpr Index horizon = 40;
constexpr Index base_rows = 200;

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  double between(double low, double high) {
    return boost::random::uniform_real_distribution<>(low, high)(engine_);
  }
  Matrix normals(Index rows, Index columns) {
    Matrix values(rows, columns);
    for (double& value : values.reshaped()) value = boost::random::normal_distribution<>()(engine_);
    return values;
  }
  std::uint64_t seed() { return engine_(); }

 private:
  std::mt19937_64 engine_;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

/// A random basis and prior, with the limit at the prior's median of the worst case. White binary
/// inputs of `base_rows` rows halve each parameter's variance.
struct Problem {
  Problem(Index order, std::uint64_t seed) {
    Random random(seed);
    const std::string model =
        order % 2 == 0 && random.between(0, 1) < 0.5
            ? fmt::format("kautz({}, {}, {})", order, random.between(0.5, 0.9),
                          random.between(0.2, 1.5))
            : fmt::format("laguerre({}, {})", order, random.between(0.1, 0.8));
    mean = random.normals(order, 1);
    const double decay = random.between(0.5, 0.9);
    for (Index k = 0; k < order; ++k) mean[k] *= std::pow(decay, k);
    deviation = random.between(0.1, 0.4) * mean.norm() / std::sqrt(order);
    variance = deviation * deviation * base_rows;
    const auto with_limit = [&](double bound) {
      return compiler::parse_specification(fmt::format(
          "model {} input u in [-1, 1] output y prior normal([{}], {}) noise white({}) "
          "records(start = rest) property p = G[1,{}] abs(y) <= {}",
          model, fmt::join(mean, ", "), deviation * deviation, variance, horizon, bound));
    };
    spec = with_limit(1);
    impulses = states(Vector::Unit(horizon + 1, 0)).bottomRows(horizon);
    std::vector<double> worst;
    for (int k = 0; k < 401; ++k) worst.push_back((impulses * plant(random)).lpNorm<1>());
    limit = median(worst);
    spec = with_limit(limit);
  }

  Vector plant(Random& random) const { return mean + deviation * random.normals(mean.size(), 1); }

  [[nodiscard]] Matrix states(const Vector& input) const {
    const compiler::Basis& basis = spec.model->basis;
    Matrix x = Matrix::Zero(mean.size(), input.size());
    for (Index t = 1; t < input.size(); ++t)
      x.col(t) = basis.A * x.col(t - 1) + basis.B * input[t - 1];
    return x.transpose();
  }

  /// The paper's (9) by plain nested Monte Carlo, with nothing of the library's.
  [[nodiscard]] double score(const Rows& input) const {
    constexpr Index outer = 6000;
    constexpr Index inner = 256;
    const Index n = mean.size();
    const Matrix X = states(input.col(0)) * (deviation / std::sqrt(variance));
    const Matrix unit = Matrix::Identity(n, n);
    const Matrix left = Matrix(unit + X.transpose() * X).llt().solve(unit);
    const auto root = [&](const Matrix& S) {
      return Matrix(Matrix(S + 1e-9 * unit).llt().matrixL());
    };
    Random random(0);
    const Matrix means =
        impulses *
        Matrix((deviation * root(unit - left) * random.normals(n, outer)).colwise() + mean);
    const Matrix half = random.normals(n, 8 * inner);
    Matrix z(n, 16 * inner);
    z.reshaped(2 * n, 8 * inner) << half, -half;
    const Eigen::ArrayXXf doubts =
        Matrix(impulses * Matrix(deviation * root(left) * z)).transpose().cast<float>();
    double wrong = 0;
    for (Index i = 0; i < outer; ++i) {
      Eigen::Array<float, inner, 1> worst = Eigen::Array<float, inner, 1>::Zero();
      for (Index t = 0; t < horizon; ++t) {
        worst +=
            (doubts.col(t).segment<inner>(i % 16 * inner) + static_cast<float>(means(t, i))).abs();
      }
      const Index inside = (worst <= static_cast<float>(limit)).count();
      wrong += static_cast<double>(std::min(inside, inner - inside));
    }
    return wrong / (outer * inner);
  }

  compiler::Specification spec;
  Vector mean;
  double deviation;
  double variance;
  Matrix impulses;
  double limit;
};

runtime::DesignOptions options(Index rows, runtime::Criterion criterion, bool multisine = false) {
  runtime::DesignOptions result{rows, criterion};
  if (multisine) result.multisine.emplace();
  result.verify.execution.threads = 1;
  result.verify.error = 1e-3;
  result.may_exceed = true;
  return result;
}

/// The factor on `base_rows` at which a baseline's score falls to `target`; at most `most`.
double rows_to_match(double target, double most, const std::function<double(Index)>& score) {
  double before = 0;
  for (double factor = 1; factor < 2 * most; factor *= 2) {
    const double now = std::log(score(std::lround(factor * base_rows)) / target);
    // A score falls no faster than the root of the rows.
    if (now <= 0)
      return std::min(most,
                      factor == 1 ? std::exp(2 * now) : factor * std::pow(2, now / (before - now)));
    before = now;
  }
  return most;
}

void compare_rows(int plants, std::uint64_t seed) {
  fmt::print("parameters   ours  random  multisine(11)  multisine-D  free-D  best\n");
  Eigen::ArrayXXd factors(plants, 5);
  for (int k = 0; k < plants; ++k) {
    const Problem problem(4 + k % 7, seed + k);
    const auto scored = [&](const runtime::DesignOptions& how) {
      return problem.score(runtime::design(problem.spec, {}, how).inputs);
    };
    const double ours = scored(options(base_rows, decision));
    Random random(seed + k);
    const auto binary = [&](Index rows) {
      double sum = 0;
      for (int draw = 0; draw < 3; ++draw)
        sum += problem.score(random.normals(rows, 1).cwiseSign()) / 3;
      return sum;
    };
    const auto baseline = [&](runtime::Criterion criterion, bool multisine) {
      return rows_to_match(ours, 16,
                           [&](Index rows) { return scored(options(rows, criterion, multisine)); });
    };
    auto row = factors.row(k);
    row.head<4>() << rows_to_match(ours, 64, binary), baseline(relaxed, true),
        baseline(d_optimal, true), baseline(d_optimal, false);
    row[4] = row.segment<3>(1).minCoeff();
    fmt::print("{:10} {:6.3f} {:7.2f}\n", problem.mean.size(), ours, fmt::join(row, " "));
    std::fflush(stdout);
  }
  const Eigen::ArrayXd means = factors.log().colwise().mean().exp();
  const Eigen::ArrayXd least = factors.colwise().minCoeff();
  fmt::print("geometric mean    {:7.2f}\nleast             {:7.2f}\n", fmt::join(means, " "),
             fmt::join(least, " "));
}

struct Runs {
  std::vector<double> rows;
  int wrong = 0;
  int misfit = 0;
  int undecided = 0;

  Verdict add(const compiler::Specification& spec, const runtime::Plant& plant, bool holds,
              const runtime::RunOptions& how) {
    const runtime::RunResult result = runtime::run(spec, {}, plant, how);
    const Verdict verdict = result.verification.properties.front().verdict;
    const bool decided = verdict == Verdict::holds || verdict == Verdict::violated;
    rows.push_back(decided ? static_cast<double>(result.experiments * how.design.rows) : HUGE_VAL);
    wrong += verdict == (holds ? Verdict::violated : Verdict::holds) ? 1 : 0;
    misfit += verdict == Verdict::misfit ? 1 : 0;
    undecided += verdict == Verdict::undecided ? 1 : 0;
    return verdict;
  }

  void print(std::string_view name) const {
    fmt::print("{}: {} runs, median {} rows, {} wrong, {} misfit, {} undecided\n", name,
               rows.size(), median(rows), wrong, misfit, undecided);
    std::fflush(stdout);
  }
};

void add_declared_run(const compiler::Specification& spec, const runtime::RunOptions& how,
                      std::uint64_t seed, Runs& runs) {
  Random random(~seed);
  const Vector theta =
      spec.prior->mean + spec.prior->factor * random.normals(spec.prior->mean.size(), 1);
  runs.add(
      spec,
      [&](const Rows& inputs, Index) {
        return runtime::simulate(spec, theta, inputs, {random.seed()});
      },
      compiler::check(spec, spec.properties.front(), theta).verdict == Verdict::holds, how);
}

compiler::Specification case_study() {
  return compiler::parse_specification(
      "model laguerre(2, 0.4) input u in [-0.2, 0.2] output y prior normal([1, 1], 0.2) "
      "noise white(0.5) records(start = rest) property p = G[1,4] abs(y) <= 0.5");
}

void compare_loops(int plants, std::uint64_t seed) {
  for (const runtime::Criterion criterion : {decision, none}) {
    Runs runs;
    for (int k = 0; k < plants; ++k) {
      add_declared_run(Problem(4 + k % 7, seed + k).spec, {options(base_rows, criterion), 20},
                       seed + k, runs);
    }
    runs.print(criterion == none ? "4 to 10 parameters, random binary"
                                 : "4 to 10 parameters, designed");
  }
  Runs runs;
  for (int k = 0; k < 4 * plants; ++k)
    add_declared_run(case_study(), {options(101, decision), 20}, seed + k, runs);
  runs.print("case study, designed");
}

/// The default design against the paper's, scaled down until it is as safe. The limit of each
/// problem is its median worst case; every other problem has it on one side only.
void compare_bounds(int plants, std::uint64_t seed) {
  fmt::print("sides   ours  risk  scaled  rows to match\n");
  Eigen::ArrayXXd found(2, plants);
  for (int k = 0; k < plants; ++k) {
    Problem problem(4 + k % 7, seed + k);
    // Both properties have the same feasible set, since the input's range is symmetric.
    if (k % 2 == 1) problem.spec.properties.front().convex.pop_back();
    const auto designed = [&](Index rows, bool may_exceed) {
      runtime::DesignOptions how = options(rows, decision);
      how.may_exceed = may_exceed;
      return runtime::design(problem.spec, {}, how).inputs;
    };
    const auto loads = [&](const Rows& input) {
      Random random(seed);
      const Matrix states = problem.states(input.col(0));
      Vector peaks(2000);
      for (double& peak : peaks) {
        const Vector y = states * problem.plant(random) / problem.limit;
        peak = k % 2 == 1 ? y.maxCoeff() : y.cwiseAbs().maxCoeff();
      }
      std::ranges::sort(peaks, std::greater{});
      return peaks;
    };
    const Rows ours = designed(base_rows, false);
    const Index passed = (loads(ours).array() > 1).count();
    const auto scaled = [&](Index rows) {
      const Rows free = designed(rows, true);
      return problem.score(free / std::max(1.0, loads(free)[std::max<Index>(passed, 70)]));
    };
    const double score = problem.score(ours);
    found.col(k) << static_cast<double>(passed) / 2000, rows_to_match(score, 16, scaled);
    fmt::print("{:5} {:6.3f} {:5.3f} {:7.3f} {:7.2f}\n", 2 - k % 2, score, found(0, k),
               scaled(base_rows), found(1, k));
  }
  fmt::print("risk: mean {:.3f}, greatest {:.3f}; rows: geometric mean {:.2f}, least {:.2f}\n",
             found.row(0).mean(), found.row(0).maxCoeff(), std::exp(found.row(1).log().mean()),
             found.row(1).minCoeff());
}

constexpr std::array<std::string_view, 4> rig_kinds{"two lags", "slow tail", "echo", "resonance"};
constexpr Index rig_memory = 3000;

/// The impulse response, of gain 1, of the poles of z² - sum·z + product after a dead time.
Vector pole_pair(double sum, double product, double delay) {
  Vector response = Vector::Zero(rig_memory);
  const Index first = 2 + std::lround(delay);
  response[first] = 1 - sum + product;
  for (Index t = first + 1; t < rig_memory && std::abs(response[t - 1]) > 1e-100; ++t)
    response[t] = sum * response[t - 1] - product * response[t - 2];
  return response;
}

/// One of `rig_kinds`, with a worst-case swing of 1.
Vector rig_response(std::size_t kind, Random& random) {
  const auto lags = [](double slow, double fast, double delay) {
    return pole_pair(std::exp(-1 / slow) + std::exp(-1 / fast), std::exp(-1 / slow - 1 / fast),
                     delay);
  };
  const double slow = random.between(3, 12);
  const double fast = random.between(0.5, 3);
  const double delay = random.between(0, 4);
  const double share = random.between(0.25, 0.6);
  const double sign = random.between(0, 1) < 0.7 ? 1 : -1;
  Vector response = lags(slow, fast, delay);
  if (kind == 1) response += sign * share * lags(random.between(40, 200), fast, delay);
  if (kind == 2) response += sign * share * lags(slow, fast, random.between(20, 60));
  if (kind == 3) {
    const double turn = 2 * std::numbers::pi / random.between(6, 40);
    const double radius = std::exp(-turn * random.between(0.05, 0.3));
    const Vector mode = pole_pair(2 * radius * std::cos(turn), radius * radius, delay);
    response += 3 * share * mode / mode.lpNorm<1>();
  }
  return response / response.lpNorm<1>();
}

/// Runs with the defaults and nothing declared, on rigs 10% to 25% from their limit on either side.
/// A rig goes on from one experiment to the next with no pause.
void run_rigs(runtime::Criterion criterion, int plants, std::uint64_t seed) {
  Runs runs;
  int passed = 0;
  for (int k = 0; k < plants; ++k) {
    Random random(seed + k);
    const Vector response = rig_response(k % rig_kinds.size(), random);
    const bool holds = k / 4 % 2 == 0;
    const bool both_sides = k / 8 % 2 == 0;
    const double limit = 1 + (holds ? 1 : -1) * random.between(0.1, 0.25);
    const double noise = 0.03 * std::pow(10, random.between(0, 1));
    Rows applied(0, 1);
    double peak = 0;
    const auto rig = [&](const Rows& inputs, Index) {
      const Index before = applied.rows();
      applied.conservativeResizeLike(Rows::Zero(before + 2 * base_rows, 1));
      applied.middleRows(before, base_rows) = inputs;
      // Were this the last experiment, what is on its way would still arrive.
      const Vector y = test::convolve(response, applied).tail(2 * base_rows);
      applied.conservativeResize(before + base_rows, 1);
      peak = std::max(peak, both_sides ? y.cwiseAbs().maxCoeff() : y.maxCoeff());
      return runtime::Record{
          inputs, (y.head(base_rows) + noise * random.normals(base_rows, 1)).array() + 20};
    };
    runtime::RunOptions how{options(base_rows, criterion), 12};
    how.design.may_exceed = false;
    const Verdict verdict = runs.add(compiler::parse_specification(fmt::format(
                                         "input u in [-1, 1] output y property p = G {} <= {}",
                                         both_sides ? "abs(y - 20)" : "y - 20", limit)),
                                     rig, holds, how);
    passed += peak > limit ? 1 : 0;
    fmt::print("{:10} sides {} limit {:.2f} noise {:.2f} peak {:.2f} {} after {} rows\n",
               rig_kinds[k % rig_kinds.size()], both_sides ? 2 : 1, limit, noise, peak / limit,
               to_string(verdict), applied.rows());
    std::fflush(stdout);
  }
  fmt::print("{} passed a limit; ", passed);
  runs.print(criterion == none ? "random binary, scaled to be safe" : "designed");
}

/// One record of 500 rows from four rigs that share an output, 4% inside its limit.
void time_four_inputs(std::uint64_t seed) {
  Random random(seed);
  Matrix responses(rig_memory, 4);
  for (Index i = 0; i < 4; ++i) responses.col(i) = rig_response(i, random);
  runtime::Record record{random.normals(50, 4).cwiseMax(-1).cwiseMin(1)(
      Eigen::ArrayXi::LinSpaced(500, 0, 499) / 10, Eigen::indexing::all)};
  record.outputs = test::convolve(responses, record.inputs) + 0.1 * random.normals(500, 1);
  const auto spec = compiler::parse_specification(
      "input a in [-1, 1] input b in [-1, 1] input c in [-1, 1] input d in [-1, 1] output y "
      "property p = G abs(y) <= 4.16");
  const std::clock_t start = std::clock();
  std::ignore =
      runtime::design(spec, {&record, 1}, {.rows = 500, .verify = {.execution = {.threads = 1}}});
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  fmt::print("500 rows, 4 inputs, nothing declared: {:.2f} s, {} MB so far\n",
             static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, usage.ru_maxrss / 1024);
}

void time_designs(std::uint64_t seed) {
  const auto seconds = [](const compiler::Specification& spec, Index rows) {
    runtime::DesignOptions how = options(rows, decision);
    how.verify.error.reset();
    how.may_exceed = false;
    const std::clock_t start = std::clock();
    std::ignore = runtime::design(spec, {}, how);
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  };
  for (int k = 0; k < 3; ++k) time_four_inputs(seed + k);
  fmt::print("case study: {:.3f} s\n", seconds(case_study(), 101));
  for (const auto& [rows, order] :
       {std::pair{1000, 10}, {10'000, 10}, {1'000'000, 10}, {1000, 100}}) {
    std::vector<double> times;
    for (int k = 0; k < 3; ++k) times.push_back(seconds(Problem(order, seed + k).spec, rows));
    fmt::print("{} rows, {} parameters: {:.2f} s, the slowest of 3\n", rows, order,
               std::ranges::max(times));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::set<std::string> words;
  std::uint64_t seed = 5000;
  int runs = 64;
  for (int k = 1; k < argc; ++k) {
    if (argv[k] == std::string("--seed") && k + 1 < argc) {
      seed = std::stoull(argv[++k]);
    } else if (argv[k] == std::string("--runs") && k + 1 < argc) {
      runs = std::stoi(argv[++k]);
    } else {
      words.insert(argv[k]);
    }
  }
  const bool quick = words.erase("--quick") > 0;
  const auto wanted = [&](const char* part) { return words.empty() || words.contains(part); };
  if (wanted("time")) time_designs(seed);
  if (wanted("rows")) compare_rows(quick ? 4 : 21, seed);
  if (wanted("loop")) compare_loops(quick ? 4 : 100, seed);
  if (wanted("bounds")) compare_bounds(quick ? 4 : 14, seed);
  if (wanted("safe")) run_rigs(decision, quick ? 2 : runs, seed);
  if (wanted("random")) run_rigs(none, quick ? 2 : runs, seed);
}
