#pragma once

#include <set>
#include <utility>
#include <vector>

#include "design/descent.hpp"
#include "design/forecast.hpp"

namespace ltlpc::runtime {

/// A comparison on outputs that a property demands with no premise, at whatever times.
struct OutputBound {
  /// Empty for a bound that only keeps an experiment's own moves near what was tested.
  std::string property;
  compiler::Comparison comparison;
};

/// Those of the specification, and of the properties that the options add.
[[nodiscard]] std::vector<OutputBound> output_bounds(const compiler::Specification& spec,
                                                     const DesignOptions& options);

/// The inputs under which nearly all drawn plants keep the bounds throughout.
///
/// An input's *load* on one plant and one bound is the largest share that it takes of the room that
/// the bound leaves at `home`. That is convex in the input, and grows in proportion to u - home.
class Safety {
 public:
  /// The pairs of a draw and a bound that a barrier has.
  using Watched = std::set<std::pair<Index, Index>>;

  /// The rig may still be answering the inputs `before`, or have come to rest since. The forecast
  /// must outlive it. With `vague`, no record has shown yet where the outputs rest. An input may
  /// add the chance `risk` of passing a bound, up to `experiment_risk` in all.
  Safety(const Forecast& forecast, std::vector<OutputBound> bounds, const Vector& home, Index rows,
         const Rows& before, bool vague, double risk);

  /// Why no input is safe, if even one that stays at home is not.
  [[nodiscard]] const std::optional<Remark>& obstacle() const { return obstacle_; }
  /// That rest itself may pass a bound. Those plants are then given the usual room of the others.
  [[nodiscard]] const std::optional<Remark>& doubt() const { return doubt_; }

  /// The load that only as many draws pass as sampling error allows of the risk.
  [[nodiscard]] double load(const Rows& inputs) const;
  /// The input, shrunk towards home until it has at most this load.
  [[nodiscard]] Rows scaled(Rows inputs, double most = 1) const;
  /// The chance that it passes a bound, and the likeliest one, if that is above `experiment_risk`.
  [[nodiscard]] std::optional<Remark> excess(const Rows& inputs) const;

  /// A smooth load, exact at this input, of the watched pairs and those that now bind.
  [[nodiscard]] Barrier barrier(const Rows& inputs, int squarings, Watched& watched) const;

 private:
  /// How far each bound's left side rises from rest, one bound a column.
  [[nodiscard]] Matrix rises(Index draw, const Rows& moves, bool limited = true) const;
  /// One over a draw's room, in each of so many rows.
  [[nodiscard]] Matrix tightness(Index draw, Index rows) const;
  /// One draw a row, and one bound a column.
  [[nodiscard]] Rows loads(const Rows& inputs) const;
  [[nodiscard]] Remark about(Remark::Kind kind, Rows loads) const;
  void find_rooms(Index rows, bool vague, double risk);
  /// Takes from each room the peak that these moves reach from row `from` on.
  void take_room(const Rows& moves, Index from);

  const Forecast& forecast_;
  std::vector<OutputBound> bounds_;
  Eigen::RowVectorXd home_;
  Index exempt_ = 0;
  Rows rooms_;
  /// For each draw, the most that earlier inputs add from each of the first rows on.
  std::vector<Matrix> leftovers_;
  std::optional<Remark> obstacle_;
  std::optional<Remark> doubt_;
};

}  // namespace ltlpc::runtime
