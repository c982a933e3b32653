#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ltlpc/runtime/posterior.hpp"

namespace ltlpc::runtime {

/// A posterior in coordinates x of mean 0 and covariance I, in which every plant's response is
/// affine. For a declared model they are its free parameters, whitened. A sample of plants has no
/// common parameters, so its x spans the leading directions of their responses.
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
    /// A lag by which the model has settled, absent if it never does; for a sample, the lag to
    /// which its plants are followed.
    std::optional<Index> settling;
  };

  /// The posterior must outlive it. Throws solver::LimitError if too much is unknown.
  WhitenedPosterior(const compiler::Specification& spec, const Posterior& posterior);

  [[nodiscard]] const Posterior& posterior() const { return *posterior_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] Index dimension() const { return blocks_.back().first + blocks_.back().size; }

  /// Whether it stands for a sample of plants.
  [[nodiscard]] bool is_sample() const {
    return posterior_->is_sample() || posterior_->blocks.front().members.size() > 1;
  }
  /// Points of the posterior, one a column.
  [[nodiscard]] Matrix points(Index count, std::uint64_t seed) const;

  /// The response that a property sees.
  [[nodiscard]] compiler::ResponseLayout layout(const compiler::Specification& spec,
                                                const compiler::Property& property) const;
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
    const Member* model = nullptr;
    double weight = 0;
    Vector mean;
    Matrix lift;
    Vector share;
  };
  void add_block(const Posterior::Block& source, std::span<const Posterior::Component> components,
                 const Matrix& coordinates, std::optional<Index> settling);

  const Posterior* posterior_;
  std::vector<Block> blocks_;
  std::vector<std::vector<Share>> members_;
};

/// The lag by which this share of a sample's plants has settled, to this tolerance.
[[nodiscard]] Index settling_of(const Posterior::Block& sample, double share, double tolerance);

}  // namespace ltlpc::runtime
