#pragma once

#include <string>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// The known dynamics x(t+1) = A x(t) + B v(t). The named bases have one copy for each input.
struct Basis {
  Matrix A;
  Matrix B;
  /// As a specification would write it, such as "laguerre(order = 2, pole = 0.4)".
  std::string name;

  [[nodiscard]] static Basis laguerre(Index order, double pole, Index inputs = 1);
  [[nodiscard]] static Basis fir(Index order, Index inputs = 1);
  /// Poles at radius·e^(±i·angle); the order is even.
  [[nodiscard]] static Basis kautz(Index order, double radius, double angle, Index inputs = 1);
};

}  // namespace ltlpc::compiler
