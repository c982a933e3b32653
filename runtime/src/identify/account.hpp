#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "identify/colour.hpp"
#include "identify/dataset.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// What the most probable plant of any model, declared or learned, leaves of one output.
struct Account {
  /// At most `block_rows` consecutive rows.
  struct Block {
    /// The record's row for the first of them.
    Index time;
    /// The measurements less the plant's output; NaN where they are not used.
    Eigen::Ref<const Vector> residuals;
    /// The plant's response to its inputs' squares, if that was asked for.
    Eigen::Ref<const Vector> bent;
    /// What else the model was free to weigh.
    Eigen::Ref<const Rows> own;
  };
  using Visitor = std::function<void(const Block&)>;

  const Dataset* data = nullptr;
  Index output = 0;
  Colour colour;
  /// That of the colour's white noise, and the least that is believed.
  double variance = 0;
  double least_variance = 0;
  /// For each input, its dead time, and the weight with which it acts at once.
  std::vector<Index> delays;
  Vector feedthrough;
  /// The number of a block's own columns.
  Index own = 0;
  /// The rows that it takes to begin in the middle of a segment; absent if that cannot be done.
  std::optional<Index> memory;
  std::function<void(const Stretch&, bool bent, const Visitor&)> run;
  /// The furthest that one of the plant's curves falls, as a share of all that it spans.
  double fold = 0;

  [[nodiscard]] Vector residuals(const Stretch& stretch) const;
  /// The noise, as a plain autoregression over every row.
  [[nodiscard]] NoiseModel noise() const;
};

}  // namespace ltlpc::runtime
