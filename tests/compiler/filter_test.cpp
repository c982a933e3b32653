#include "ltlpc/compiler/filter.hpp"

#include <doctest/doctest.h>

#include <stdexcept>

using namespace ltlpc;
using compiler::Basis;
using compiler::Filter;

TEST_CASE("the filter follows the recursion for any size, in pieces, and writes only its block") {
  std::srand(1);
  for (const Index order : {1, 2, 7, 8, 9, 16, 21}) {
    for (const Basis& basis :
         {Basis{Matrix::Random(order, order) / double(order), Matrix::Random(order, 2)},
          Basis::fir(order, 2), Basis::laguerre(order, 0.7, 2)}) {
      const Index states = basis.A.rows();
      const Rows inputs = Rows::Random(303, 3);
      Vector x = Vector::Random(states);
      Filter filter(basis, x);
      Rows wide = Rows::Constant(303, states + 2, 7);
      filter.run(inputs.topLeftCorner(13, 2), wide.block(0, 1, 13, states));
      filter.run(inputs.bottomLeftCorner(290, 2), wide.block(13, 1, 290, states));
      for (Index t = 0; t < 303; ++t) {
        CHECK((wide.row(t).segment(1, states).transpose() - x).norm() < 1e-13);
        x = basis.A * x + basis.B * inputs.row(t).head(2).transpose();
      }
      CHECK((wide.col(0).array() == 7).all());
      CHECK((wide.col(states + 1).array() == 7).all());
    }
  }
}

TEST_CASE("a state that dies away reaches zero") {
  Rows states(2000, 2);
  Filter(Basis::laguerre(2, 0.6), Vector::Ones(2)).run(Rows::Zero(2000, 1), states);
  CHECK(states.bottomRows(1).isZero(0));
}

TEST_CASE("shapes that do not match the basis are refused") {
  Filter filter(Basis::fir(3));
  Rows states(5, 3);
  CHECK_THROWS_AS(filter.run(Rows::Zero(5, 2), states), std::invalid_argument);
  CHECK_THROWS_AS(filter.run(Rows::Zero(6, 1), states), std::invalid_argument);
  CHECK_THROWS_AS(filter.restart(Vector::Zero(2)), std::invalid_argument);
}
