// A part of the host that uses Eigen and knows nothing of ltlpc.
#include <Eigen/Core>

double own_trace(int size) {
  Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(size, 1);
  ones.conservativeResize(size, size);
  ones.setOnes();
  const Eigen::MatrixXd square = ones * ones;
  const Eigen::VectorXd diagonal = square.diagonal();
  return diagonal.sum();
}
