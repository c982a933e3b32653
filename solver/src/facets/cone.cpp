#include "facets/cone.hpp"

#include <numeric>

#include "exact/grading.hpp"

namespace ltlpc::solver::facets {

Cone::Cone(const Sums& sums, std::function<Table<Wide>(std::size_t level)> build)
    : sums_(sums),
      rows_(std::move(build)),
      residues_(rows_.wide().map(std::mem_fn(&Wide::residue))),
      columns_(span(residues_).pivots()),
      frame_([this](std::size_t level) { return make_frame(level); }) {
  std::ranges::sort(columns_);
}

const RowTree& Cone::tree() const {
  const std::scoped_lock lock(mutex_);
  if (!tree_) tree_.emplace(sums_, frame_.balls());
  return *tree_;
}

Table<Wide> Cone::make_frame(std::size_t level) const {
  const Table<Wide>& rows = rows_.wide(level);
  Table<Wide> frame(rows.rows() + dimension(), dimension());
  for (Index k = 0; k < dimension(); ++k) {
    for (Index i = 0; i < rows.rows(); ++i) frame(i, k) = rows(i, columns_[k]);
    frame(rows.rows() + k, k) = Wide(1.0);
  }
  const Sum& longest = *std::ranges::max_element(sums_.sums, {}, &Sum::steps);
  std::vector<Index> guides;
  for (Index j = 0; j < longest.steps; ++j) {
    for (Index k = 0; k < sums_.shape(longest.summand(j)).width(); ++k) {
      guides.push_back(sums_.summands[longest.summand(j)].row + k);
    }
  }
  exact::grade(frame, guides);
  return frame;
}

}  // namespace ltlpc::solver::facets
