#include "ltlpc/solver/mass.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "support/normal_sets.hpp"

using namespace ltlpc;
using namespace ltlpc::solver;
using namespace ltlpc::test;

namespace {

Distribution standard(Index n) { return {normal(Vector::Zero(n), Matrix::Identity(n, n))}; }
Mass mass_of(const SupportSet& set, const Distribution& law, double error = 1e-4) {
  return mass(set, law, error, {});
}
double between(double low, double high) {
  return low > 0 ? upper_tail(low) - upper_tail(high) : upper_tail(-high) - upper_tail(-low);
}

Matrix rotation(Index n, std::mt19937_64& random) {
  Matrix result = Matrix::Identity(n, n);
  for (Index k = 0; k < n + 1; ++k) {
    const Vector v = normal_matrix(n, 1, random).normalized();
    result -= 2 * v * (v.transpose() * result);
  }
  return result;
}

/// The box low ≤ Qx ≤ high, for a random rotation Q.
SupportSet turned_box(const Vector& low, const Vector& high, std::uint64_t seed = 1) {
  std::mt19937_64 random(seed);
  const Matrix q = rotation(low.size(), random);
  Rows H(2 * q.rows(), q.cols());
  Vector b(H.rows());
  H << q, -q;
  b << high, -low;
  return half_spaces(H, b);
}

Mass box_mass(const Vector& low, const Vector& high) {
  Mass result{1, 0};
  for (Index k = 0; k < low.size(); ++k) {
    result.outside += result.inside * (upper_tail(-low[k]) + upper_tail(high[k]));
    result.inside *= between(low[k], high[k]);
  }
  return result;
}

void check_contract(const Mass& found, const Mass& truth, double error = 1e-4) {
  const bool inside = truth.inside < truth.outside;
  const double value = inside ? found.inside : found.outside;
  const double wanted = inside ? truth.inside : truth.outside;
  CAPTURE(value);
  CAPTURE(wanted);
  CHECK(found.converged);
  CHECK_FALSE(found.bound);
  CHECK(found.error <= std::min(error, 0.05 * value));
  CHECK(std::abs(value - wanted) <= 4.5 * found.error + 1e-9 * wanted);
  CHECK(found.inside + found.outside == doctest::Approx(1).epsilon(1e-12));
}

/// Plain Monte Carlo through tightest(), which shares no code with mass().
void check_by_counting(const SupportSet& set, const Distribution& law, int draws = 20'000) {
  std::mt19937_64 random(7);
  std::uniform_real_distribution<double> uniform;
  double count = 0;
  for (int i = 0; i < draws; ++i) {
    Vector x(set.dimension());
    Index next = 0;
    for (const GaussianMixture& mixture : law) {
      auto component = mixture.components.begin();
      for (double u = uniform(random); (u -= component->weight) > 0;) ++component;
      const auto& [mean, factor] = component->gaussian;
      const Vector part =
          (*component->map)(mean + factor * normal_matrix(factor.cols(), 1, random));
      x.segment(next, part.size()) = part;
      next += part.size();
    }
    count += tightest(set, x).inside() ? 1 : 0;
  }
  const Mass found = mass_of(set, law, 1e-3);
  CHECK(found.converged);
  CHECK(std::abs(found.inside - count / draws) <=
        4.5 * std::hypot(found.error, std::sqrt((found.inside * found.outside + 1e-4) / draws)));
}

GaussianMixture random_mixture(Index size, Index parameters, int count, std::mt19937_64& random) {
  GaussianMixture result;
  const Vector weights = normal_matrix(count, 1, random).array().exp();
  std::shared_ptr<const AffineMap> map;
  for (int i = 0; i < count; ++i) {
    if (i % 3 == 0) {
      map = std::make_shared<AffineMap>(normal_matrix(size, parameters, random) / 2,
                                        normal_matrix(size, 1, random) / 4);
    }
    result.components.push_back({weights[i] / weights.sum(),
                                 {normal_matrix(parameters, 1, random) / 2,
                                  normal_matrix(parameters, parameters, random) / 2},
                                 map});
  }
  return result;
}

}  // namespace

TEST_CASE("a turned rectangle is exact in both tails") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Index n = 1 + trial % 2;
    const Vector centre = normal_matrix(n, 1, random) * (trial % 3 == 0 ? 0.01 : 5);
    const Vector half =
        (1.5 * normal_matrix(n, 1, random)).array().exp().min(12) * (trial % 5 == 0 ? 1e-3 : 1);
    const Mass truth = box_mass(centre - half, centre + half);
    const Mass found = mass_of(turned_box(centre - half, centre + half, trial), standard(n));
    CAPTURE(trial);
    CHECK(found.error == 0);
    CHECK(found.inside / truth.inside == doctest::Approx(1).epsilon(1e-9));
    CHECK(found.outside / truth.outside == doctest::Approx(1).epsilon(1e-9));
  }
}

TEST_CASE("a wedge from the mean has its angle's share") {
  for (const double angle : {1e-6, 0.3, 2.0, 3.1}) {
    const Rows H{{0, -1}, {-std::sin(angle), std::cos(angle)}};
    CHECK(mass_of(half_spaces(H, Vector::Zero(2)), standard(2)).inside * 2 * std::numbers::pi /
              angle ==
          doctest::Approx(1).epsilon(1e-9));
  }
}

TEST_CASE("thousands of steps in a plane make a disc") {
  const Index k = 5000;
  const Eigen::ArrayXd angles = Eigen::ArrayXd::LinSpaced(k, 1, k) * std::numbers::pi / k;
  Rows rows(k, 2);
  rows << angles.cos(), angles.sin();
  const Mass found = mass_of(sum_of_absolutes(rows, 5 * 2 * k / std::numbers::pi), standard(2));
  CHECK(found.error == 0);
  CHECK(found.outside / std::exp(-12.5) == doctest::Approx(1).epsilon(1e-6));
}

TEST_CASE("free directions are counted after whitening") {
  std::mt19937_64 random(2);
  const Matrix q = rotation(6, random);
  const Mass found = mass_of(sum_of_absolutes(q.topRows(2), 9), standard(6));
  // |a| + |b| ≤ 9 is a square.
  const Vector half = Vector::Constant(2, 9 / std::numbers::sqrt2);
  CHECK(found.error == 0);
  CHECK(found.outside / box_mass(-half, half).outside == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("boxes meet the contract wherever the mean lies") {
  for (const Index n : {3, 8, 21}) {
    const Vector one = Vector::Ones(n);
    const Vector first = Vector::Unit(n, 0);
    const Vector three = first + Vector::Unit(n, 1) + Vector::Unit(n, 2);
    const std::pair<Vector, Vector> boxes[]{
        {-3.5 * one, 3 * one},             // inside
        {-6 * one, 6.2 * one},             // failure on every side
        {-5 * (one - first), 5 * one},     // on a face
        {-4 * (one - three), 50 * one},    // at a corner
        {-4 * one + 6 * three, 50 * one},  // outside
        {-4 * (one - first) - 1e-7 * first, 4 * (one - first) + 1e-7 * first},  // in a thin slab
        {-3 * one + 4 * three, 3 * one - 1.999 * three}};                       // beside a needle
    for (std::size_t i = 0; i < std::size(boxes); ++i) {
      CAPTURE(n);
      CAPTURE(i);
      const auto& [low, high] = boxes[i];
      check_contract(mass_of(turned_box(low, high), standard(n), 1e-3), box_mass(low, high), 1e-3);
    }
  }
}

TEST_CASE("a thin slab among many dimensions is not taken for nothing") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Vector low = Vector::Constant(30, -4);
    Vector high = Vector::Constant(30, 4.5);
    high[0] = std::pow(0.1, 3 + static_cast<double>(seed) / 2);
    low[0] = seed % 2 == 0 ? 0 : -high[0];
    CAPTURE(seed);
    check_contract(mass_of(turned_box(low, high, seed), standard(30)), box_mass(low, high));
  }
}

TEST_CASE("units do not matter") {
  const FoldedSum sum{Vector::LinSpaced(5, -1, 2), Vector::LinSpaced(5, 0.5, 1)};
  const Vector units{{1e-40, 1, 1e25, 1e-7, 1e3}};
  for (const double size : {1e-60, 1.0, 1e60}) {
    const Rows rows = (size * units.cwiseInverse()).asDiagonal();
    const Matrix factor = units.cwiseProduct(sum.deviation).asDiagonal();
    check_contract(
        mass_of(sum_of_absolutes(rows, 12 * size), {normal(units.cwiseProduct(sum.mean), factor)}),
        sum.at_most(12));
  }
}

TEST_CASE("sets with no volume have exactly none, and the whole space has all") {
  for (const Index n : {1, 2, 3, 9}) {
    for (const double place : {0.0, 0.7, 15.0}) {
      for (const double width : {0.0, -0.5}) {
        Vector low = Vector::Constant(n, -2);
        Vector high = Vector::Constant(n, 2);
        low[0] = place;
        high[0] = place + width;
        const Mass found = mass_of(turned_box(low, high), standard(n));
        CHECK((found.inside == 0 && found.outside == 1 && found.error == 0 && !found.bound));
      }
    }
    CHECK(mass_of(sum_of_absolutes(Rows::Identity(n, n), 0), standard(n)).inside == 0);
    CHECK(mass_of(half_spaces(Rows(0, n), {}), standard(n)).outside == 0);
  }
}

TEST_CASE("what does not vary is decided outright, strictness included") {
  for (const bool strict : {false, true}) {
    SupportSet zero_rows = half_spaces(Rows::Zero(1, 4), Vector::Zero(1));
    SupportSet on_the_face = sum_of_absolutes(Rows::Identity(4, 4), 4);
    zero_rows.chains[0].bounds[0].strict = on_the_face.chains[0].bounds[0].strict = strict;
    CHECK(mass_of(zero_rows, standard(4)).inside == (strict ? 0 : 1));
    CHECK(mass_of(on_the_face, {normal(Vector::Ones(4), Matrix::Zero(4, 4))}).inside ==
          (strict ? 0 : 1));
    CHECK(mass_of(on_the_face, {normal(Vector::Ones(4), Matrix(4, 0))}).inside == (strict ? 0 : 1));
  }
}

TEST_CASE("with rest on the edge of the range, a slack of exactly 0 is inside") {
  for (const Index n : {2, 5}) {
    const Vector sizes = Vector::LinSpaced(n, 0, -60).array().exp();
    SupportSet set = sum_of_absolutes(Rows(sizes.asDiagonal()), 0);
    set.step_set = Polytope::box(Vector::Zero(1), Vector::Constant(1, 0.7));
    set.chains[0].bounds[0].sign = -1;
    const Distribution law{normal(Vector::Constant(n, 1.1), Matrix::Identity(n, n))};
    const double inside = std::pow(upper_tail(-1.1), n);
    check_contract(mass_of(set, law), {inside, 1 - inside});
    set.chains[0].bounds[0].strict = true;
    CHECK(mass_of(set, law).inside == 0);
  }
}

TEST_CASE("with rest on the edge of the range, the slightest room is room") {
  for (const Index n : {2, 5}) {
    for (const double room : {1e-9, 1e-20}) {
      std::mt19937_64 random(n);
      const Matrix q = rotation(n, random);
      SupportSet set = sum_of_absolutes(q, room);
      set.step_set = Polytope::box(Vector::Constant(1, -0.7), Vector::Zero(1));
      const Distribution law{
          normal(q.transpose() * Vector::Constant(n, 1.1), Matrix::Identity(n, n))};
      const double inside = std::pow(upper_tail(-1.1 - room / 0.7), n);
      check_contract(mass_of(set, law), {inside, 1 - inside});
    }
  }
}

TEST_CASE("far tails are bounded from above") {
  const FoldedSum sum{Vector::Constant(6, 3), Vector::Constant(6, 0.3)};
  const Distribution law{normal(sum.mean, sum.deviation.asDiagonal())};
  for (const double limit : {1.0, 11.0, 25.0, 400.0}) {
    const Mass found = mass_of(sum_of_absolutes(Rows::Identity(6, 6), limit), law);
    // Every term is nearly surely positive, and the plain sum is never the larger.
    const double truth = upper_tail(std::abs(limit - 18) / sum.deviation.norm());
    const double smaller = limit < 18 ? found.inside : found.outside;
    CHECK(smaller < 1e-12);
    CHECK((found.bound ? smaller >= truth : std::abs(smaller - truth) <= 4 * found.error));
  }
}

TEST_CASE("random sets agree with counting") {
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 30; ++trial) {
    CAPTURE(trial);
    const Index n = 1 + trial % 6;
    const SupportSet set = random_support_set(n, random);
    check_by_counting(set,
                      {normal(normal_matrix(n, 1, random),
                              normal_matrix(n, n, random) * (trial % 4 == 0 ? 0.2 : 0.7))},
                      10'000);
  }
}

TEST_CASE("mixtures, alone and tied together, agree with counting") {
  std::mt19937_64 random(4);
  for (const int components : {1, 4, 30}) {
    CAPTURE(components);
    const SupportSet set = random_support_set(6, random);
    check_by_counting(set, {random_mixture(6, 4, components, random)});
    check_by_counting(
        set, {random_mixture(3, 1, components, random), random_mixture(3, 1, components, random)});
  }
  check_by_counting(random_support_set(6, random),
                    {random_mixture(2, 2, 3, random), random_mixture(4, 3, 4, random)});
}

TEST_CASE("a light, wide component carries the risk") {
  const FoldedSum wide{Vector::Ones(4), Vector::Constant(4, 2)};
  GaussianMixture mixture = normal(Vector::Ones(4), 0.1 * Matrix::Identity(4, 4));
  mixture.components[0].weight = 1 - 1e-8;
  mixture.components.push_back(
      {1e-8, {wide.mean, wide.deviation.asDiagonal()}, mixture.components[0].map});
  const double risk = 1e-8 * wide.at_most(10).outside;
  check_contract(mass_of(sum_of_absolutes(Rows::Identity(4, 4), 10), {mixture}), {1 - risk, risk});
}

TEST_CASE("the error of a mixture covers the truth") {
  // Scaled copies of one Gaussian in a box; tied, each block scales its own pair of sides.
  Rows H(8, 4);
  H << Rows::Identity(4, 4), -Rows::Identity(4, 4);
  SupportSet set = half_spaces(H, Vector::Constant(8, 3));
  for (std::size_t i = 1; i < 8; ++i) set.chains[0].bounds.push_back(set.chains[i].bounds[0]);
  set.chains.resize(1);
  const auto scaled = [&](Index n, int count, double& inside) {
    GaussianMixture mixture = standard(n)[0];
    mixture.components.resize(count, mixture.components[0]);
    inside = 0;
    for (int i = 0; i < count; ++i) {
      auto& [weight, gaussian, map] = mixture.components[i];
      const double deviation = 0.7 + 0.1 * (i * 7 % 11);
      weight = 2.0 * (i + 1) / (count * (count + 1));
      gaussian.factor *= deviation;
      inside += weight * std::pow(between(-3 / deviation, 3 / deviation), n);
    }
    return mixture;
  };
  for (const bool tied : {false, true}) {
    double inside = 0;
    Distribution law{scaled(tied ? 2 : 4, tied ? 70 : 300, inside)};
    if (tied) law.push_back(law[0]);
    const double truth = tied ? inside * inside : inside;
    double squares = 0;
    double sum = 0;
    const int seeds = 12;
    for (int seed = 0; seed < seeds; ++seed) {
      const Mass found = mass(set, law, tied ? 2e-3 : 2e-4, {static_cast<std::uint64_t>(seed)});
      CHECK(found.converged);
      sum += (found.inside - truth) / found.error;
      squares += std::pow((found.inside - truth) / found.error, 2);
    }
    CHECK(std::abs(sum / seeds) < 0.9);
    CHECK(squares / seeds < 2.2);
  }
}

TEST_CASE("the error of a sum of folded normals covers the truth") {
  std::mt19937_64 random(6);
  double covered = 0;
  for (const Index n : {4, 8}) {
    const FoldedSum sum = random_folded_sum(n, random);
    for (const bool inside : {false, true}) {
      for (const double tail : {0.5, 1e-2, 1e-6, 1e-9}) {
        CAPTURE(n);
        CAPTURE(inside);
        CAPTURE(tail);
        const Coverage found = coverage(sum, sum.limit_for(tail, inside), 5e-4, 30);
        CHECK(found.covered > 0.79);
        CHECK(found.worst_miss < 5);
        covered += found.covered / 16;
      }
    }
  }
  CHECK(covered > 0.93);
}

TEST_CASE("blocks that no bound ties together are integrated apart") {
  Rows H = Rows::Zero(4, 9);
  H(0, 0) = H(1, 1) = H(2, 7) = H(3, 8) = 1;
  const Vector b{{7, 8, 7.5, 9}};
  const Mass found = mass_of(half_spaces(H, b), {standard(2)[0], standard(5)[0], standard(2)[0]});
  CHECK(found.error == 0);
  CHECK(found.outside / box_mass(Vector::Constant(4, -99), b).outside ==
        doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE("the threads change nothing, and the seed does") {
  std::mt19937_64 random(5);
  const SupportSet set = random_support_set(8, random);
  const Distribution law{random_mixture(8, 7, 3, random)};
  const Mass one = mass(set, law, 3e-4, {.threads = 1});
  const Mass many = mass(set, law, 3e-4, {.threads = 3});
  CHECK((one.inside == many.inside && one.error == many.error));
  CHECK(one.inside != mass(set, law, 3e-4, {.seed = 2}).inside);
  CHECK(slack(set, law, 0.5, {.threads = 1}).quantiles ==
        slack(set, law, 0.5, {.threads = 3}).quantiles);
}

TEST_CASE("bad arguments are refused") {
  const SupportSet set = sum_of_absolutes(Rows::Identity(3, 3), 1);
  CHECK_THROWS_AS(mass_of(set, standard(2)), std::invalid_argument);
  CHECK_THROWS_AS(mass_of(set, standard(3), 0), std::invalid_argument);
  CHECK_THROWS_AS(mass_of(set, {GaussianMixture{}}), std::invalid_argument);
  CHECK_THROWS_AS(mass_of(set, {normal(Vector::Constant(3, 1e200), Matrix::Identity(3, 3))}),
                  LimitError);
}
