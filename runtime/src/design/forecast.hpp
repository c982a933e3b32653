#pragma once

#include <functional>
#include <vector>

#include "decide/drawn_plant.hpp"
#include "ltlpc/compiler/closed_loop.hpp"
#include "ltlpc/runtime/design.hpp"

namespace ltlpc::runtime {

/// The chance with which an experiment may pass a bound, or an end of its expected range.
inline constexpr double experiment_risk = 0.05;

/// Plants drawn from a posterior, each in the declared loop, and what it does under the free
/// signals. Its signals are the outputs and then the controlled inputs. Noise is no part of it.
class Forecast {
 public:
  /// It draws as many as experiments of this length afford. Inputs that repeat after `period` rows
  /// take less work. The specification and the posterior must outlive it.
  Forecast(const compiler::Specification& spec, const Identified& plant, Index rows, Index period,
           solver::Execution execution);

  /// Loops that are unstable, or cannot settle inside their limits, are not among them.
  [[nodiscard]] Index draws() const { return levels_.rows(); }
  /// The share of loops that are unstable.
  [[nodiscard]] double unstable() const { return unstable_; }
  [[nodiscard]] const Vector& rest() const { return rest_; }
  /// Where each draw's signals rest, one draw a row.
  [[nodiscard]] const Rows& levels() const { return levels_; }
  /// The recorded disturbances less their rest values, twice over: the second time starts from
  /// where they leave the plant. Empty if there are none.
  [[nodiscard]] const Rows& weather() const { return weather_; }

  /// These values of u - rest, and then 0 for as long as the last ones may still take effect.
  /// Repeats that can show nothing new are left out.
  [[nodiscard]] Rows with_aftermath(const Rows& moves) const;
  /// One draw's y - rest(y) under these values of u - rest, from rest.
  [[nodiscard]] Rows swings(Index draw, const Rows& moves, bool limited = true) const;
  /// What `row` gives for each draw, worked out on threads.
  [[nodiscard]] Rows each(Index columns, const std::function<Vector(Index draw)>& row) const;

  /// For each signal, during these inputs and after them.
  [[nodiscard]] std::vector<ExpectedRange> ranges(const Rows& inputs) const;

 private:
  void draw_plants(const compiler::Specification& spec, const Identified& plant, Index count);
  void draw_loops(const compiler::Specification& spec, const Identified& plant, Index count);

  const compiler::Specification& spec_;
  Vector rest_;
  solver::Execution execution_;
  Index period_;
  /// The lags by which the plants have all but settled, and settled for good.
  Index aftermath_ = 0;
  Index memory_ = 0;
  /// One of these has the draws. Learned plants are kept as they are, for their curves.
  std::vector<DrawnPlant> learned_;
  std::vector<compiler::Plant> plants_;
  std::vector<compiler::ClosedLoop> loops_;
  double unstable_ = 0;
  Rows levels_;
  Rows weather_;
};

/// The value that has `above` of the others above it.
[[nodiscard]] double ranked_value(Vector values, Index above);

}  // namespace ltlpc::runtime
