#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "ltlpc/solver/gaussian.hpp"
#include "ltlpc/solver/support_set.hpp"
#include "mass/choices.hpp"
#include "mass/expand.hpp"

namespace ltlpc::solver {

/// Chains of a set, with the blocks of a distribution that they tie together. Different parts are
/// independent. A part refers to the set and the distribution, and threads may share it.
class Part {
 public:
  struct Block {
    const GaussianMixture* mixture = nullptr;
    Index first_column = 0;
  };

  Part(const SupportSet& set, std::vector<const SupportSet::Chain*> chains,
       std::vector<Block> blocks);

  /// Whether it ties mixtures together that have more choices than this between them.
  [[nodiscard]] bool has_more_choices_than(std::size_t count) const;
  /// See choose().
  [[nodiscard]] std::vector<Choice> choices(std::size_t budget, std::uint64_t seed) const;
  /// The part's chains in coordinates in which the choice is standard normal.
  [[nodiscard]] Body body(const Choice& choice, Keep keep) const;

 private:
  /// The chains as functions of one map's parameters, made when first needed.
  struct Image {
    std::mutex mutex;
    std::vector<ChainRows> chains;
  };
  [[nodiscard]] const std::vector<ChainRows>& image(std::size_t block, std::size_t component) const;

  const SupportSet* set_;
  std::vector<const SupportSet::Chain*> chains_;
  std::vector<Block> blocks_;
  /// For each block and component. Components with one map have one image.
  std::vector<std::vector<std::shared_ptr<Image>>> images_;
};

/// Throws std::invalid_argument if the distribution does not fit the set.
[[nodiscard]] std::vector<Part> independent_parts(const SupportSet& set,
                                                  const Distribution& distribution);

}  // namespace ltlpc::solver
