#include "design/surrogate.hpp"

#include <cmath>

#include "identify/information/cholesky.hpp"

namespace ltlpc::runtime {

Surrogate::Surrogate(const WhitenedPosterior& whitened, double repeats)
    : repeats_(repeats), normals_(whitened.dimension(), 0) {}

void Surrogate::add(const Matrix& normals, double chance) {
  const double total = normals.colwise().norm().sum();
  if (!(total > 0)) return;
  normals_.conservativeResize(Eigen::NoChange, normals_.cols() + normals.cols());
  normals_.rightCols(normals.cols()) = normals * (chance / total);
}

double Surrogate::log_volume(const BlockMatrix& information, BlockMatrix* slopes) const {
  const auto scale = 1 / static_cast<double>(2 * normals_.rows());
  double sum = 0;
  for (const Matrix& J : information) {
    const Cholesky cholesky(repeats_ * J);
    sum -= scale * cholesky.log_determinant();
    if (slopes == nullptr) continue;
    const Matrix G = cholesky.inverse();
    slopes->emplace_back(-scale * repeats_ * G * G.transpose());
  }
  return sum;
}

double Surrogate::operator()(const BlockMatrix& information, BlockMatrix* slopes) const {
  if (slopes != nullptr) slopes->clear();
  if (normals_.cols() == 0) return log_volume(information, slopes);
  std::vector<Matrix> factors;
  Matrix seen(normals_.rows(), normals_.cols());
  Index first = 0;
  for (const Matrix& J : information) {
    const Matrix& G = factors.emplace_back(Cholesky(repeats_ * J).inverse());
    seen.middleRows(first, J.rows()).noalias() =
        G.transpose() * normals_.middleRows(first, J.rows());
    first += J.rows();
  }
  const Vector deviations = seen.colwise().norm();
  const double sum = deviations.sum();
  if (slopes == nullptr) return std::log(sum);
  seen *= (deviations.array() > 0).select(deviations.array().rsqrt(), 0).matrix().asDiagonal();
  first = 0;
  for (const Matrix& G : factors) {
    const auto own = seen.middleRows(first, G.rows());
    slopes->emplace_back(-repeats_ / (2 * sum) * G * Matrix(own * own.transpose()) * G.transpose());
    first += G.rows();
  }
  return std::log(sum);
}

Matrix Surrogate::covariance_factor(const BlockMatrix& information) const {
  Matrix factor = Matrix::Zero(normals_.rows(), normals_.rows());
  Index first = 0;
  for (const Matrix& J : information) {
    factor.block(first, first, J.rows(), J.rows()) = Cholesky(repeats_ * J).inverse();
    first += J.rows();
  }
  return factor;
}

}  // namespace ltlpc::runtime
