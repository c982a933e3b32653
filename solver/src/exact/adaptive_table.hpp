#pragma once

#include <array>
#include <functional>
#include <mutex>
#include <optional>

#include "exact/table.hpp"
#include "exact/wide.hpp"

namespace ltlpc::solver::exact {

/// One matrix of exact numbers at rising precisions, each worked out when it is first needed.
/// Threads may share it.
class AdaptiveTable {
 public:
  /// The bits of each level of Wide.
  static constexpr std::array<long, 5> bits{192, 768, 3072, 12288, Wide::most_bits};

  /// `build(level)` gives the matrix with bits[level] bits, and may throw TooFewBits.
  explicit AdaptiveTable(std::function<Table<Wide>(std::size_t level)> build)
      : build_(std::move(build)) {}

  /// The matrix at this level, or at the next that can be built.
  [[nodiscard]] const Table<Wide>& wide(std::size_t level = 0) const;
  [[nodiscard]] const Table<Ball>& balls() const;

  /// work(matrix), on the least precision at which it throws no TooFewBits.
  auto attempt(const auto& work) const {
    try {
      return work(balls());
    } catch (const TooFewBits&) {
      return attempt_wide(work);
    }
  }

  /// The same, leaving out doubles.
  auto attempt_wide(const auto& work) const {
    for (std::size_t level = 0;; ++level) {
      try {
        return work(wide(level));
      } catch (const TooFewBits&) {
        continue;  // wide() throws LimitError past the last level
      }
    }
  }

 private:
  template <class T>
  struct Level {
    std::mutex mutex;
    bool tried = false;
    std::optional<Table<T>> table;
  };

  std::function<Table<Wide>(std::size_t)> build_;
  mutable Level<Ball> balls_;
  mutable std::array<Level<Wide>, bits.size()> wide_;
};

}  // namespace ltlpc::solver::exact
