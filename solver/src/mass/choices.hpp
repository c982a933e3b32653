#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ltlpc::solver {

/// One component from each block, and the weight that it stands for.
struct Choice {
  double weight = 1;
  std::vector<std::size_t> components;
  /// It was drawn at random, to stand for many light choices.
  bool drawn = false;
};

/// The choices among blocks with these weights, heaviest first. Where several blocks have more than
/// twice `budget` between them, at most `budget` heavy ones and `budget` random ones.
[[nodiscard]] std::vector<Choice> choose(const std::vector<std::vector<double>>& weights,
                                         std::size_t budget, std::uint64_t seed);

}  // namespace ltlpc::solver
