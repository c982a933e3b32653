#pragma once

#include "ltlpc/compiler/basis.hpp"

namespace ltlpc::compiler {

/// Runs x(t+1) = A x(t) + B v(t) over a signal that comes in pieces. It is the one filter behind
/// responses, regressors, simulation and design.
class Filter {
 public:
  /// Starts at x = 0. The basis must outlive the filter.
  explicit Filter(const Basis& basis);
  Filter(const Basis& basis, Vector start);

  /// Writes x(t) in row t of `states` for each row v(t) of `inputs`, and keeps the state after.
  void run(const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows> states);

 private:
  const Basis* basis_;
  Vector state_;
};

}  // namespace ltlpc::compiler
