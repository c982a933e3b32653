#pragma once

#include <functional>
#include <vector>

#include "ltlpc/runtime/design.hpp"

namespace ltlpc::runtime {

/// The chance with which an experiment may pass a bound, or an end of its expected range.
inline constexpr double experiment_risk = 0.05;

/// Plants drawn from a posterior, and what each does under an input. Noise is no part of it.
class Forecast {
 public:
  /// It draws as many as experiments of this length afford. The posterior must outlive it.
  Forecast(const compiler::Specification& spec, const Identified& plant, Index rows,
           solver::Execution execution);

  [[nodiscard]] Index draws() const { return levels_.rows(); }
  [[nodiscard]] const Vector& rest() const { return rest_; }
  /// Where each draw's outputs rest, one draw a row.
  [[nodiscard]] const Rows& levels() const { return levels_; }

  /// These values of u - rest, and then 0 for as long as the last ones may still take effect.
  [[nodiscard]] Rows with_aftermath(const Rows& moves) const;
  /// One draw's y - rest(y) under these values of u - rest, from rest.
  [[nodiscard]] Rows swings(Index draw, const Rows& moves) const;
  /// What `row` gives for each draw, worked out on threads.
  [[nodiscard]] Rows each(Index columns, const std::function<Vector(Index draw)>& row) const;

  /// For each output, during these inputs and after them.
  [[nodiscard]] std::vector<ExpectedRange> ranges(const Rows& inputs) const;

 private:
  /// One block of one draw.
  struct Part {
    const Member* member = nullptr;
    Vector parameters;
    Eigen::RowVectorXd offsets;
    /// A learned plant meets the conditions of one of its runs again.
    learned::Plant::Run run;
  };

  Vector rest_;
  solver::Execution execution_;
  Index memory_ = 0;
  std::vector<std::vector<Part>> parts_;
  Rows levels_;
};

/// The value that has `above` of the others above it.
[[nodiscard]] double ranked_value(Vector values, Index above);

}  // namespace ltlpc::runtime
