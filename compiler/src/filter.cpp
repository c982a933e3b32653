#include "ltlpc/compiler/filter.hpp"

#include <utility>

namespace ltlpc::compiler {

Filter::Filter(const Basis& basis) : Filter(basis, Vector::Zero(basis.A.rows())) {}

Filter::Filter(const Basis& basis, Vector start) : basis_(&basis), state_(std::move(start)) {}

void Filter::run(const Eigen::Ref<const Rows>& inputs, Eigen::Ref<Rows> states) {
  // A state that has died away would otherwise linger as a subnormal number, which is slow.
  constexpr double tiny = 1e-290;
  for (Index t = 0; t < inputs.rows(); ++t) {
    states.row(t) = (state_.array().abs() < tiny).select(0, state_);
    state_.noalias() = basis_->A * states.row(t).transpose();
    state_.noalias() += basis_->B * inputs.row(t).transpose();
  }
}

}  // namespace ltlpc::compiler
