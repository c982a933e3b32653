#include "ltlpc/compiler/model.hpp"

#include <doctest/doctest.h>

#include <complex>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler {
namespace {

using Complex = std::complex<double>;

Model model_of(Basis basis, Index delay = 0) {
  const Index inputs = basis.B.cols();
  return {std::move(basis), delay, 1, Matrix::Zero(1, inputs), Vector::Zero(1)};
}

/// Σ_j h_j z^-j for one state's impulse response.
Complex transfer(const Basis& basis, Index state, Complex z) {
  const ResponseLayout layout{1, 1, 0, 400};
  const Matrix response = model_of(basis).response(layout).linear;
  Complex sum = 0;
  for (Index lag = layout.length; lag-- > 0;)
    sum = sum / z + response(layout.impulse(0, lag, 0), state);
  return sum;
}

const Complex z{1.1, 0.4};

TEST_CASE("Laguerre states have their stated transfer functions") {
  for (const double a : {-0.6, 0.0, 0.4, 0.9}) {
    for (int k = 0; k < 5; ++k) {
      const Complex expected =
          std::sqrt(1 - a * a) / (z - a) * std::pow((1.0 - a * z) / (z - a), k);
      CHECK(std::abs(transfer(Basis::laguerre(5, a), k, z) - expected) < 1e-13);
    }
  }
}

TEST_CASE("Kautz states have their stated transfer functions") {
  const double c = -0.8 * 0.8;
  const double b = 2 * 0.8 * std::cos(0.7) / (1 - c);
  const Complex q = z * z + b * (c - 1) * z - c;
  const Complex w = (-c * z * z + b * (c - 1) * z + 1.0) / q;
  for (int k = 0; k < 6; ++k) {
    const Complex top = k % 2 == 0 ? z - b : std::sqrt(1 - b * b);
    const Complex expected = std::sqrt(1 - c * c) * top / q * std::pow(w, k / 2);
    CHECK(std::abs(transfer(Basis::kautz(6, 0.8, 0.7), k, z) - expected) < 1e-13);
  }
}

TEST_CASE("parameters run by output: states of each input, feed-through, offset") {
  const Model model{Basis::fir(2, 2), 1, 2, std::nullopt, std::nullopt};
  const ResponseLayout layout{2, 2, 0, 5};
  const Vector response = model.response(layout)(Vector::LinSpaced(14, 1, 14));
  CHECK(response.head(11) == Vector{{0, 0, 5, 6, 1, 3, 2, 4, 0, 0, 7}});
  CHECK(response.tail(11) == Vector{{0, 0, 12, 13, 8, 10, 9, 11, 0, 0, 14}});
}

TEST_CASE("the settling length bounds the tail, and wastes little") {
  // One state has the tail a^T of the whole.
  const Index exact = std::lround(std::ceil(std::log(1e-9) / std::log(0.9)));
  const Index single = settling_length(model_of(Basis::laguerre(1, 0.9), 3), 1e-9).value() - 4;
  CHECK(single >= exact);
  CHECK(single <= exact + 8);

  for (const Basis& basis : {Basis::laguerre(8, 0.8), Basis::kautz(4, 0.95, 0.3),
                             Basis{Matrix{{0.5, 1e9}, {0, 0.5}}, Matrix{{0}, {1e-3}}, ""}}) {
    const Model model = model_of(basis);
    const Index length = settling_length(model, 1e-6).value();
    const Matrix sizes = model.response({1, 1, 0, 20 * length}).linear.cwiseAbs();
    CHECK((sizes.bottomRows(19 * length + 1).colwise().sum().array() <=
           1e-6 * sizes.colwise().sum().array())
              .all());
  }
  CHECK(settling_length(model_of(Basis::fir(5)), 1e-16) == 6);
}

TEST_CASE("an unstable model never settles, and may overflow") {
  CHECK_FALSE(settling_length(model_of({Matrix{{0, -1}, {1, 0}}, Matrix{{1}, {0}}, ""}), 1e-6));
  const Model growing = model_of({Matrix{{2}}, Matrix{{1}}, ""});
  CHECK_FALSE(settling_length(growing, 1e-6));
  CHECK_THROWS_AS(std::ignore = growing.response({1, 1, 0, 2000}), solver::LimitError);
}

}  // namespace
}  // namespace ltlpc::compiler
