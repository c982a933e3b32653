#pragma once

#include <optional>
#include <vector>

#include "ltlpc/runtime/posterior.hpp"

namespace ltlpc::runtime {

/// A posterior in coordinates x of mean 0 and covariance I, in which every plant's response is
/// affine. For a declared model they are its free parameters, whitened. A mixture of models has no
/// common parameters, so its x spans the leading directions of its responses.
class WhitenedPosterior {
 public:
  struct Component {
    double weight = 1;
    solver::Gaussian law;
  };
  /// Coordinates first..first+size-1, for the posterior's block of the same number.
  struct Block {
    Index first = 0;
    Index size = 0;
    std::vector<Component> components;
    /// A lag by which every member has settled; absent if one never does.
    std::optional<Index> settling;
  };

  /// The posterior must outlive it. Throws solver::LimitError if too much is unknown.
  WhitenedPosterior(const compiler::Specification& spec, const Posterior& posterior);

  [[nodiscard]] const Posterior& posterior() const { return *posterior_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] Index dimension() const { return blocks_.back().first + blocks_.back().size; }

  /// From one block's coordinates to the response of its outputs.
  [[nodiscard]] solver::AffineMap response(std::size_t block,
                                           const compiler::ResponseLayout& layout) const;
  /// From x to the whole response.
  [[nodiscard]] solver::AffineMap response(const compiler::ResponseLayout& layout) const;

  /// The same with each block's components replaced by the one Gaussian of their moments.
  [[nodiscard]] WhitenedPosterior matched() const;

 private:
  /// What one model adds to the response: map·lift·x, and its mean response times (weight +
  /// share·x).
  struct Share {
    double weight = 0;
    Vector mean;
    Matrix lift;
    Vector share;
  };
  void add_block(const Posterior::Block& source, const Matrix& coordinates,
                 std::optional<Index> settling);

  const Posterior* posterior_;
  std::vector<Block> blocks_;
  std::vector<std::vector<Share>> members_;
};

}  // namespace ltlpc::runtime
