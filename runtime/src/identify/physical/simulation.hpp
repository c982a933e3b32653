#pragma once

#include <list>

#include "identify/dataset.hpp"
#include "identify/physical/growth.hpp"
#include "ltlpc/compiler/filter.hpp"

namespace ltlpc::runtime::physical {

/// What a plant does to one output over a dataset. Rows count from each segment's `first`.
class Simulation {
 public:
  /// The dataset must outlive it.
  Simulation(const Dataset& dataset, std::shared_ptr<const compiler::Plant> known, Index number,
             bool is_level_given);

  /// Whether a segment has weights of its own for the free responses.
  [[nodiscard]] bool has_start(const Segment& segment) const {
    return !segment.at_rest || !growths_.empty();
  }
  /// The response to the inputs' squares.
  [[nodiscard]] Vector bent(const Segment& segment) const { return course(segment, true).response; }

  struct Course {
    Vector response;
    /// The free responses from the growing modes' end.
    Rows ends;
  };

  const Dataset* data;
  std::shared_ptr<const compiler::Plant> plant;
  Index output;
  bool has_level;
  /// What is taken from the measurements besides the response.
  double level;
  /// This output's share of Σ log |pole| over the plant's growing modes.
  double growth_rate = 0;
  /// One for each segment.
  std::vector<Course> courses;
  /// The free responses C·A^t from an unknown start, for as long as anything is left of them.
  Rows frees;
  /// The prior deviations of their weights, and then of the ends'.
  Vector reaches;

 private:
  struct Path {
    const compiler::Plant::Part* part;
    compiler::Filter forced;
    /// An unknown start is about the steady state under the mean inputs.
    Vector start;
    double reach = 0;
    /// A free response below this is rounding.
    double faint = 0;
  };

  void read(const Segment& segment, Index time, bool squares, Rows& inputs) const;
  [[nodiscard]] Course course(const Segment& segment, bool squares) const;
  void follow_frees(Index count);

  std::vector<Path> paths_;
  std::list<Growth> growths_;
};

}  // namespace ltlpc::runtime::physical
