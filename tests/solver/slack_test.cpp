#include <doctest/doctest.h>

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <set>

#include "ltlpc/solver/mass.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "support/normal_sets.hpp"

using namespace ltlpc;
using namespace ltlpc::solver;
using namespace ltlpc::test;

TEST_CASE("Sobol points fill every cell once, and their normals are the quantiles") {
  const Sobol sobol(260, 9);
  const Matrix uniforms = sobol.uniforms(0, 256);
  const Matrix normals = sobol.normals(0, 256);
  for (Index k = 0; k < 256; ++k) {
    std::set<int> cells;
    for (const double u : uniforms.row(k)) cells.insert(static_cast<int>(256 * u));
    CHECK(cells.size() == 256);
  }
  std::set<int> squares;
  for (const auto& u : uniforms.colwise())
    squares.insert(16 * static_cast<int>(16 * u[0]) + static_cast<int>(16 * u[1]));
  CHECK(squares.size() == 256);
  CHECK(std::abs(uniforms.bottomRows(4).mean() - 0.5) < 0.04);
  const Matrix exact =
      uniforms.unaryExpr([](double u) { return quantile(boost::math::normal(), u); });
  CHECK((normals - exact).cwiseAbs().maxCoeff() < 2e-6);
  CHECK(sobol.uniforms(37, 50) == uniforms.middleCols(37, 50));
  CHECK(Sobol(260, 10).uniforms(0, 256) != uniforms);
}

TEST_CASE("draws have the mixture's mean") {
  GaussianMixture mixture = normal(Vector::Constant(2, 1), Matrix::Identity(2, 2));
  mixture.components[0].weight = 0.75;
  mixture.components.push_back(
      {0.25, {Vector::Constant(2, 5), Matrix::Ones(2, 1)}, mixture.components[0].map});
  const Distribution law{mixture, normal(Vector::Constant(1, -3), Matrix::Ones(1, 1))};
  Vector sum = Vector::Zero(3);
  for (const Draw& one : draw(law, 1, 0, 4096)) sum += one.point(law) / 4096;
  CHECK((sum - Eigen::Vector3d(2, 2, -3)).norm() < 0.01);
}

TEST_CASE("the batched slack is that of tightest") {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const SupportSet set = random_support_set(1 + trial % 7, random);
    const Matrix points = normal_matrix(set.dimension(), trial, random);
    const Vector found = LeastSlack(set)(points);
    for (Index i = 0; i < points.cols(); ++i) {
      CHECK(found[i] == doctest::Approx(tightest(set, points.col(i)).slack).epsilon(1e-11));
    }
  }
}

TEST_CASE("quantiles and scale of a sum of folded normals") {
  for (const Index n : {2, 5, 20}) {
    const FoldedSum sum{Vector::LinSpaced(n, -1, 2), Vector::LinSpaced(n, 0.5, 1)};
    const SupportSet set = sum_of_absolutes(Rows::Identity(n, n), 10);
    for (const double level : {0.5, 0.95, 1 - 1e-6}) {
      CAPTURE(n);
      CAPTURE(level);
      const auto [quantiles, scale] =
          slack(set, {normal(sum.mean, sum.deviation.asDiagonal())}, level, {});
      REQUIRE(scale);
      CHECK(sum.at_most(10 / *scale / 0.997).inside > level);
      CHECK(sum.at_most(10 / *scale / 1.003).inside < level);
      const double allowed = 0.005 * (quantiles[2] - quantiles[0]);
      for (std::size_t i = 0; i < 3 && level == 0.5; ++i) {
        const double chance = 0.05 + 0.45 * static_cast<double>(i);
        CHECK(sum.at_most(10 - quantiles[i] + allowed).outside < chance);
        CHECK(sum.at_most(10 - quantiles[i] - allowed).outside > chance);
      }
    }
  }
}

TEST_CASE("quantiles of random sets agree with sorting") {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 12; ++trial) {
    const Index n = 2 + trial % 4;
    const SupportSet set = random_support_set(n, random);
    const Matrix factor = normal_matrix(n, n, random) * (trial % 2 == 0 ? 0.05 : 1);
    std::vector<double> slacks(20'000);
    for (double& value : slacks) value = tightest(set, factor * normal_matrix(n, 1, random)).slack;
    std::ranges::sort(slacks);
    const auto found = slack_quantiles(set, {normal(Vector::Zero(n), factor)}, {});
    for (std::size_t i = 0; i < 3; ++i) {
      const std::size_t place = 1000 + 9000 * i;
      const std::size_t allowed = i == 1 ? 350 : 170;
      CHECK((slacks[place - allowed] <= found[i] && found[i] <= slacks[place + allowed]));
    }
  }
}

TEST_CASE("the least over independent blocks") {
  const GaussianMixture unit = normal(Vector::Zero(1), Matrix::Ones(1, 1));
  const Slack found =
      slack(half_spaces(Rows::Identity(2, 2), Vector::Zero(2)), {unit, unit}, 0.2, {});
  CHECK(std::pow(upper_tail(found.quantiles[0]), 2) == doctest::Approx(0.95).epsilon(1e-3));
  CHECK(std::pow(upper_tail(found.quantiles[1]), 2) == doctest::Approx(0.5).epsilon(1e-3));
}

TEST_CASE("the scale is 0 where none will do, and absent where all will") {
  const SupportSet set = half_spaces(Rows::Ones(1, 1), Vector::Ones(1));
  const Distribution law{normal(Vector::Zero(1), Matrix::Ones(1, 1))};
  CHECK(slack(set, law, 0.95, {}).scale == 0);
  CHECK(slack(set, law, 0.99999, {}).scale == 0);
  CHECK_FALSE(slack(set, law, 0.8, {}).scale);
  CHECK_FALSE(slack(set, law, 1e-5, {}).scale);
}

TEST_CASE("a slack that is exactly 0, or certain, is given exactly") {
  SupportSet edge = sum_of_absolutes(Rows{{0.1, 0.2, 0}, {0, 0.3, 0.7}, {0.9, 0, 0.1}}, 0);
  edge.step_set = Polytope::box(Vector::Constant(1, -0.3), Vector::Zero(1));
  const Slack found =
      slack(edge, {normal(Vector::Constant(3, 2.5), Matrix::Identity(3, 3))}, 0.95, {});
  CHECK(found.quantiles == std::array<double, 3>{0, 0, 0});
  CHECK_FALSE(found.scale);
  const Slack certain = slack(sum_of_absolutes(Rows::Identity(2, 2), 3),
                              {normal(Vector::Ones(2), Matrix(2, 0))}, 0.95, {});
  CHECK(certain.quantiles == std::array<double, 3>{1, 1, 1});
  CHECK(certain.scale == 1.5);
}
