// The statement `prior`.
#include <cmath>
#include <limits>

#include "arguments.hpp"
#include "declarations.hpp"

namespace ltlpc::compiler::declared {
namespace {

/// F with F·Fᵀ = correlation and as many columns as its rank, by Cholesky's method with pivots,
/// which keeps independent groups exactly apart. Absent if there is none.
std::optional<Matrix> root(Matrix correlation) {
  const Index size = correlation.rows();
  const double rounding = 4 * static_cast<double>(size) * std::numeric_limits<double>::epsilon();
  Matrix factor(size, size);
  Index rank = 0;
  for (Index pivot = 0; rank < size && correlation.diagonal().maxCoeff(&pivot) > rounding; ++rank) {
    factor.col(rank) = correlation.col(pivot) / std::sqrt(correlation(pivot, pivot));
    correlation.noalias() -= factor.col(rank) * factor.col(rank).transpose();
  }
  if (!(correlation.array().abs() <= 1e-10).all()) return std::nullopt;
  return factor.leftCols(rank);
}

Matrix covariance_factor(const grammar::Expression& given, Index size, Evaluator& evaluate) {
  const Reporter& reporter = evaluate.reporter();
  const Matrix covariance = evaluate.array(given).entries;
  const bool full = std::min(covariance.rows(), covariance.cols()) > 1;
  if (full && (covariance.rows() != size || covariance.cols() != size)) {
    reporter.fail(given.span, "the covariance must be {0} by {0}, as the model has {0} parameters",
                  size);
  }
  const Vector variances = full ? covariance.diagonal() : evaluate.vector(given, size, "parameter");
  if (variances.minCoeff() < 0) reporter.fail(given.span, "a variance cannot be negative");
  const Vector deviations = variances.cwiseSqrt();
  if (!full) {
    std::vector<Index> free;
    for (Index i = 0; i < size; ++i) {
      if (deviations[i] > 0) free.push_back(i);
    }
    return Matrix(deviations.asDiagonal())(Eigen::indexing::all, free);
  }
  // On correlations the tests do not depend on units. A fixed parameter may correlate with nothing.
  const Vector inverse = deviations.cwiseMax(1e-150).cwiseInverse();
  const Matrix correlation = inverse.asDiagonal() * covariance * inverse.asDiagonal();
  if (!((correlation - correlation.transpose()).array().abs() <= 1e-9).all()) {
    reporter.fail(given.span, "the covariance must be symmetric; check its off-diagonal entries");
  }
  const std::optional<Matrix> factor = root((correlation + correlation.transpose()) / 2);
  if (!factor) {
    reporter.fail(given.span,
                  "the covariance is not positive semidefinite; make its off-diagonal "
                  "entries smaller, or give them more digits");
  }
  return deviations.asDiagonal() * *factor;
}

}  // namespace

solver::Gaussian prior(const grammar::Expression& call, Index parameters, Evaluator& evaluate) {
  const Arguments arguments(call, {{"normal", {"mean", "covariance"}, {}}}, evaluate.reporter());
  return {evaluate.vector(arguments["mean"], parameters, "parameter"),
          covariance_factor(arguments["covariance"], parameters, evaluate)};
}

}  // namespace ltlpc::compiler::declared
