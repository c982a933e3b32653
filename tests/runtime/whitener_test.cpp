#include "identify/whitener.hpp"

#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <random>
#include <vector>

#include "identify/colour.hpp"
#include "identify/kernels.hpp"

using namespace ltlpc;
using namespace ltlpc::runtime;

namespace {

Vector coloured(const Vector& ar, Vector series) {
  for (Index t = 0; t < series.size(); ++t) {
    for (Index k = 0; k < std::min(t, ar.size()); ++k) series[t] += ar[k] * series[t - 1 - k];
  }
  return series;
}

/// From the noise's impulse response, with no use of Levinson's recursion.
Matrix covariance_at(const Vector& ar, const std::vector<Index>& times) {
  const Vector impulse = coloured(ar, Vector::Unit(4000, 0));
  return Matrix::NullaryExpr(std::ssize(times), std::ssize(times), [&](Index i, Index j) {
    return impulse.head(3000).dot(impulse.segment(std::abs(times[i] - times[j]), 3000));
  });
}

}  // namespace

TEST_CASE("whitening equals the Cholesky factor of the measured rows' covariance") {
  std::srand(2);
  std::mt19937 random(2);
  for (const Index order : {0, 1, 2, 5}) {
    for (const double missed : {0.0, 0.1, 0.6}) {
      const Colour colour{0.6 * Vector::Random(order)};
      const Vector ar = colour.ar();
      Rows rows = Rows::Random(150, 8);
      std::vector<Index> times;
      for (Index t = 0; t < rows.rows(); ++t) {
        if (std::bernoulli_distribution(missed)(random)) {
          rows(t, 3) = std::nan("");
        } else {
          times.push_back(t);
        }
      }
      const Eigen::LLT<Matrix> root(covariance_at(ar, times));
      const Matrix expected = root.matrixL().solve(Matrix(rows(times, Eigen::indexing::all)));

      Whitener whitener(colour, 8);
      Rows later = rows.bottomRows(147);
      const Index first = whitener.run(rows, 3, 3);
      const Index second = whitener.run(later, 147, 3);
      REQUIRE(first + second == expected.rows());
      CHECK((rows.topRows(first) - expected.topRows(first)).norm() < 1e-8);
      CHECK((later.topRows(second) - expected.bottomRows(second)).norm() < 1e-8);
      CHECK(whitener.take_log_determinant() ==
            doctest::Approx(2 * root.matrixLLT().diagonal().array().log().sum()));
    }
  }
}

TEST_CASE("a drift is whitened exactly, and its plain autoregression is close") {
  std::srand(5);
  const Colour drift = with_wander({}, 0.5, 100);
  const Matrix covariance = Matrix::NullaryExpr(100, 100, [](Index i, Index j) {
    return (i == j ? 1 : 0) + 0.25 * std::pow(0.99, std::abs(i - j)) / (1 - 0.99 * 0.99);
  });
  const Eigen::LLT<Matrix> root(covariance);
  Rows rows = Rows::Random(100, 8);
  const Matrix expected = root.matrixL().solve(Matrix(rows));
  Whitener whitener(drift, 8);
  whitener.run(rows, 100, 0);
  CHECK((rows - expected).norm() < 1e-10);
  CHECK(whitener.take_log_determinant() ==
        doctest::Approx(2 * root.matrixLLT().diagonal().array().log().sum()));

  const Colour both = with_wander({Vector{{0.5, -0.3}}}, 0.5, 100);
  const auto [ar, variance] = as_autoregression(both);
  Rows exact = Rows::Random(100, 8);
  Rows plain = exact;
  Whitener(both, 8).run(exact, 100, 0);
  Whitener(Colour::of_ar(ar), 8).run(plain, 100, 0);
  CHECK((exact - plain / std::sqrt(variance)).bottomRows(50).norm() < 1e-3);
}

TEST_CASE("Burg's method finds the order and the weights, through holes") {
  std::mt19937 random(3);
  std::normal_distribution<> normal;
  const Vector white = Vector::NullaryExpr(20000, [&] { return normal(random); });
  CHECK(estimate_colour(white, 0, 20000).is_white());
  const Vector ar{{1.2, -0.5}};
  Vector series = coloured(ar, white);
  for (Index t = 0; t < series.size(); t += 17) series[t] = std::nan("");
  const Vector found = estimate_colour(series, 0, 20000).ar();
  REQUIRE(found.size() == 2);
  CHECK((found - ar).norm() < 0.03);
  CHECK(estimate_colour(1e-9 * series, 1e-12, 20000).is_white());
  CHECK(estimate_colour(white + coloured(Vector::Ones(1), white.reverse()) / 8, 0, 20000).wander ==
        0.125);
}

TEST_CASE("the Gram kernel and elimination give least squares at every width") {
  std::srand(4);
  for (Index columns = 2; columns <= 35; ++columns) {
    const Rows rows = Rows::Random(150, padded(columns));
    Rows gram = Rows::Zero(padded(columns), padded(columns));
    add_gram(rows, 131, columns, gram);
    gram.conservativeResize(columns, Eigen::NoChange);
    const Index unknowns = columns - 1;
    const Matrix X = rows.topLeftCorner(131, unknowns);
    const Vector y = rows.col(unknowns).head(131);
    const Eigen::LLT<Matrix> root(X.transpose() * X);
    const Vector weights = root.solve(X.transpose() * y);

    const Pivots pivots = eliminate(gram, 0, unknowns);
    CHECK(pivots.rank == unknowns);
    CHECK(pivots.log_product ==
          doctest::Approx(2 * root.matrixLLT().diagonal().array().log().sum()));
    CHECK((back_substitute(gram, 0, unknowns) - weights).norm() < 1e-12);
    CHECK(gram(unknowns, unknowns) == doctest::Approx((y - X * weights).squaredNorm()));
    CHECK((X * inverse_factor(gram, 0, unknowns)).isUnitary(1e-10));
  }
}
