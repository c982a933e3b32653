#include "identify/gram.hpp"

#include "identify/kernels.hpp"

namespace ltlpc::runtime {

double Gram::integrate_starts(const Vector& deviations, Rows& work) const {
  const Index free = corner();
  const Index size = free + shared.rows();
  work.setZero(size, padded(size));
  work.block(free, free, shared.rows(), shared.rows()) = shared;
  if (free == 0) return 0;
  const double log_prior = 2 * deviations.array().log().sum();
  double log_determinant = 0;
  for (Index first = 0; first < starts.rows(); first += free) {
    work.topLeftCorner(free, size) = starts.middleRows(first, free);
    work.diagonal().head(free).array() += deviations.array().square().inverse();
    log_determinant += log_prior + eliminate(work, 0, free).log_product;
  }
  return log_determinant;
}

Rows Gram::best_starts(const Vector& deviations, const Vector& weights) const {
  const Index free = corner();
  Rows result(free > 0 ? starts.rows() / free : 0, free);
  Rows work = Rows::Zero(free + 1, padded(free + 1));
  for (Index s = 0; s < result.rows(); ++s) {
    const auto products = starts.middleRows(s * free, free);
    work.topLeftCorner(free, free) = products.leftCols(free);
    work.diagonal().head(free).array() += deviations.array().square().inverse();
    work.col(free).head(free) =
        products.rightCols<1>() - products.middleCols(free, weights.size()) * weights;
    eliminate(work, 0, free);
    result.row(s) = back_substitute(work, 0, free);
  }
  return result;
}

}  // namespace ltlpc::runtime
