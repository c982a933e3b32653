#include "ltlpc/solver/gaussian.hpp"

namespace ltlpc::solver {

Matrix Gaussian::covariance() const {
  const Matrix product = factor * factor.transpose();
  return product.selfadjointView<Eigen::Lower>();
}

}  // namespace ltlpc::solver
