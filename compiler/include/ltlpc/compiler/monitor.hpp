#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "ltlpc/compiler/property.hpp"

namespace ltlpc::compiler {

/// A yes or no for each row of a trace. The last row stands for all later ones too.
using Flags = Eigen::Array<bool, Eigen::Dynamic, 1>;

/// Evaluates a formula along a trace of which only some failures are known.
class Monitor {
 public:
  /// `fails` gives the rows in which a comparison, named by its node, surely fails.
  Monitor(const Property& property, Index rows, std::function<Flags(std::size_t)> fails)
      : property_(property), rows_(rows), comparison_fails_(std::move(fails)) {}

  /// The rows in which a node surely fails.
  [[nodiscard]] const Flags& fails(std::size_t index);

  /// For each comparison below `root`, the rows in which its failure would break `root` in one of
  /// the rows `asked`.
  [[nodiscard]] std::map<std::size_t, Flags> decisive_rows(std::size_t root, Flags asked);

 private:
  [[nodiscard]] Flags temporal_fails(const Node& node);

  const Property& property_;
  Index rows_;
  std::function<Flags(std::size_t)> comparison_fails_;
  std::map<std::size_t, Flags> known_;
};

}  // namespace ltlpc::compiler
