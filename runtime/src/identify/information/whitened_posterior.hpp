#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ltlpc/compiler/plant.hpp"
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
  /// Points of the posterior, one a column; and the plant that each is, unless `plants` is null.
  [[nodiscard]] Matrix points(Index count, std::uint64_t seed,
                              std::vector<compiler::Plant>* plants = nullptr) const;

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
  /// A block's plant at a point, which for a sample is of component k and moved by z.
  [[nodiscard]] compiler::Plant plant(std::size_t block, const Vector& x, Index k,
                                      const Vector& z) const;

  const Posterior* posterior_;
  std::vector<Block> blocks_;
  std::vector<std::vector<Share>> members_;
  /// For each block, what its components were made from.
  std::vector<std::vector<Posterior::Component>> sources_;
  /// Impulse responses are damped by this factor a lag.
  double fade_ = 1;
};

/// The lag by which this share of a sample's leading plants has settled, to this tolerance.
[[nodiscard]] Index settling_of(const Posterior::Block& sample, double share, double tolerance);

}  // namespace ltlpc::runtime
