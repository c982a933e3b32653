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

GramBuilder::GramBuilder(const Colour& colour, Index shared, Index free, Index spacing)
    : shared_(shared),
      free_(free),
      whitener_(colour, padded(shared + free), spacing),
      narrow_(Rows::Zero(padded(shared), padded(shared))) {}

void GramBuilder::add(Rows& rows, Index count, bool starting, bool lead_in) {
  count = whitener_.run(rows, count, shared_ - 1);
  const double log_determinant = whitener_.take_log_determinant();
  if (lead_in || count == 0) return;
  log_determinant_ += log_determinant;
  if (!starting) return add_gram(rows, count, shared_, narrow_);
  if (wide_.size() == 0) wide_.setZero(rows.cols(), rows.cols());
  add_gram(rows, count, shared_ + free_, wide_);
}

bool GramBuilder::end_stretch(bool must) {
  whitener_.restart();
  if (must && wide_.size() == 0) wide_.setZero(shared_ + free_, shared_ + free_);
  if (wide_.size() == 0) return false;
  narrow_.topLeftCorner(shared_, shared_) += wide_.topLeftCorner(shared_, shared_);
  Rows products(free_, free_ + shared_);
  products << wide_.block(shared_, shared_, free_, free_),
      wide_.block(0, shared_, shared_, free_).transpose();
  starts_.insert(starts_.end(), products.data(), products.data() + products.size());
  wide_.resize(0, 0);
  return true;
}

void GramBuilder::add(const GramBuilder& other) {
  narrow_ += other.narrow_;
  starts_.append_range(other.starts_);
  log_determinant_ += other.log_determinant_;
}

GramSums GramBuilder::sums() const {
  const Index width = free_ + shared_;
  Gram gram{narrow_.topLeftCorner(shared_, shared_).triangularView<Eigen::Upper>(),
            Rows::Map(starts_.data(), std::ssize(starts_) / width, width)};
  // Elimination allows for the rounding of one start only.
  if (gram.starts.rows() > free_) gram.shared.diagonal() *= 1 + rounding(width);
  return {std::move(gram), log_determinant_};
}

}  // namespace ltlpc::runtime
