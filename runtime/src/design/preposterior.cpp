#include "design/preposterior.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "identify/information/cholesky.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

Index pick(const Eigen::Ref<const Vector>& cumulative, double uniform) {
  const std::span sums(cumulative.data(), static_cast<std::size_t>(cumulative.size()));
  return static_cast<Index>(solver::pick(sums, uniform));
}

}  // namespace

Preposterior::Preposterior(const WhitenedPosterior& whitened, const BlockMatrix& information,
                           const Matrix& guides)
    : dimension_(whitened.dimension()) {
  Index widest = 0;
  for (std::size_t b = 0; b < information.size(); ++b) {
    const WhitenedPosterior::Block& source = whitened.blocks()[b];
    const Matrix H = principal_rows(information[b], 1e-12);
    const Matrix own = guides.size() > 0 ? Matrix(guides.middleCols(source.first, source.size))
                                         : Matrix(0, source.size);
    Block& block = blocks_.emplace_back(Block{source.first});
    for (const auto& [weight, law] : source.components) {
      const Matrix A = H * law.factor;
      const Cholesky precision(A.transpose() * A);
      const Matrix shrink = precision.inverse();
      const Matrix moved = law.factor * shrink;
      const Matrix seen = (A * shrink).transpose();
      const Matrix surprise = Cholesky(A * A.transpose()).direct();
      const Matrix guided = own * moved;
      block.components.push_back(
          {weight, std::log(weight) - precision.log_determinant() / 2, law.mean, H * law.mean,
           led_by(surprise, guided * seen * surprise), seen, moved, led_by(moved, guided)});
      widest = std::max({widest, H.rows(), moved.cols()});
    }
    if (block.components.size() > 1) pickers_ = std::ssize(information);
  }
  coordinates_ = pickers_ + std::max<Index>(widest, 1) * std::ssize(blocks_);
}

Matrix Preposterior::normals_for(std::size_t block, const Matrix& all, Index count) const {
  return all(Eigen::seqN(pickers_ + static_cast<Index>(block), count, std::ssize(blocks_)),
             Eigen::indexing::all);
}

double Preposterior::cost() const {
  Index sum = 10 * coordinates_;
  for (const Block& block : blocks_) {
    for (const Component& component : block.components) {
      sum += 30 + (component.seen.size() + component.moved.size()) / 3;
    }
  }
  return static_cast<double>(sum);
}

Preposterior::Sample::Sample(const Preposterior& preposterior, std::uint64_t seed, Index pool)
    : preposterior_(preposterior), seed_(solver::subseed(seed, 0)) {
  const std::uint64_t inner = solver::subseed(seed, 1);
  const Matrix normals = solver::Sobol(preposterior.coordinates_, inner).normals(0, pool);
  if (preposterior.pickers_ > 0)
    picks_ = solver::Sobol(preposterior.pickers_, inner).uniforms(0, pool);
  for (std::size_t b = 0; b < preposterior.blocks_.size(); ++b) {
    State& state = states_.emplace_back();
    for (const Component& component : preposterior.blocks_[b].components) {
      // A light component is seldom drawn from, so a small pool serves it.
      const auto wanted =
          static_cast<std::size_t>(8 * component.weight * static_cast<double>(pool));
      const Index size =
          std::min(pool, static_cast<Index>(std::bit_ceil(std::max<std::size_t>(wanted, 64))));
      state.pools.emplace_back(
          component.factor *
          preposterior.normals_for(b, normals.leftCols(size), component.factor.cols()));
    }
    state.means.resize(state.pools.size());
  }
}

void Preposterior::Sample::measure(Index first, Index count) {
  const Matrix normals = solver::Sobol(preposterior_.coordinates_, seed_).normals(first, count);
  const Matrix uniforms =
      solver::Sobol(std::max<Index>(preposterior_.pickers_, 1), seed_).uniforms(first, count);
  for (std::size_t b = 0; b < states_.size(); ++b) {
    const std::vector<Component>& components = preposterior_.blocks_[b].components;
    const Matrix z = preposterior_.normals_for(b, normals, components.front().expected.size());
    Vector cumulative(components.size());
    std::ranges::transform(components, cumulative.begin(), &Component::weight);
    std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
    Matrix measured(z.rows(), count);
    for (Index i = 0; i < count; ++i) {
      const Component& truth = components[preposterior_.pickers_ > 0
                                              ? pick(cumulative, uniforms(static_cast<Index>(b), i))
                                              : 0];
      measured.col(i) = truth.expected + truth.surprise.lazyProduct(z.col(i));
    }
    condition(b, measured);
  }
}

void Preposterior::Sample::condition(std::size_t block, const Matrix& measured) {
  const std::vector<Component>& components = preposterior_.blocks_[block].components;
  State& state = states_[block];
  state.cumulative.resize(std::ssize(components), measured.cols());
  for (Index k = 0; k < std::ssize(components); ++k) {
    const Component& component = components[k];
    const Matrix surprise = measured.colwise() - component.expected;
    const Matrix t = component.seen * surprise;
    state.means[k] = (component.moved * t).colwise() + component.mean;
    state.cumulative.row(k) =
        component.log_evidence +
        (t.colwise().squaredNorm() - surprise.colwise().squaredNorm()).array() / 2;
  }
  for (auto column : state.cumulative.colwise()) {
    column = (column.array() - column.maxCoeff()).exp();
    std::partial_sum(column.begin(), column.end(), column.begin());
  }
}

void Preposterior::Sample::draw(Index outcome, Index place, Eigen::Ref<Matrix> plants) const {
  for (std::size_t b = 0; b < states_.size(); ++b) {
    const State& state = states_[b];
    const Index size = state.pools.front().rows();
    for (Index j = 0; j < plants.cols(); ++j) {
      const Index k = state.pools.size() == 1
                          ? 0
                          : pick(state.cumulative.col(outcome),
                                 picks_(static_cast<Index>(b), (place + j) & (picks_.cols() - 1)));
      const Matrix& pool = state.pools[k];
      plants.col(j).segment(preposterior_.blocks_[b].first, size) =
          state.means[k].col(outcome) + pool.col((place + j) & (pool.cols() - 1));
    }
  }
}

Matrix Preposterior::Sample::means() const {
  Matrix sum = Matrix::Zero(preposterior_.dimension_, states_.front().cumulative.cols());
  for (std::size_t b = 0; b < states_.size(); ++b) {
    const Matrix& cumulative = states_[b].cumulative;
    for (Index k = 0; k < cumulative.rows(); ++k) {
      Eigen::RowVectorXd weights = cumulative.row(k);
      if (k > 0) weights -= cumulative.row(k - 1);
      const Matrix& means = states_[b].means[k];
      sum.middleRows(preposterior_.blocks_[b].first, means.rows()) +=
          means * weights.cwiseQuotient(cumulative.bottomRows<1>()).asDiagonal();
    }
  }
  return sum;
}

}  // namespace ltlpc::runtime
