#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "design/form.hpp"
#include "design/patterns.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

/// The nearest weights that are not negative and sum to 1.
void onto_simplex(Eigen::Ref<Eigen::RowVectorXd> weights) {
  if (weights.size() == 2) {
    weights[0] = std::clamp((1 + weights[0] - weights[1]) / 2, 0.0, 1.0);
    weights[1] = 1 - weights[0];
    return;
  }
  // Michelot's iteration: the level only rises, and each pass drops the weights below it.
  double level = (weights.sum() - 1) / static_cast<double>(weights.size());
  for (Index kept = weights.size(), before = kept + 1; 0 < kept && kept < before;) {
    const auto above = weights.array() > level;
    before = std::exchange(kept, above.count());
    if (kept > 0) level = (above.select(weights.array(), 0).sum() - 1) / static_cast<double>(kept);
  }
  weights = (weights.array() - level).max(0);
}

/// A row of coefficients weighs the corners of the limits, so any weights give an admissible input,
/// and it lasts for at least the hold.
class FreeForm final : public Form {
 public:
  FreeForm(const InputLimits& limits, Index rows, Rows lead, std::vector<Rows> worst_cases)
      : limits_(limits),
        rows_(rows),
        lead_(std::move(lead)),
        worst_cases_(std::move(worst_cases)) {}

  [[nodiscard]] std::vector<Point> starts(Objective& objective, std::size_t count,
                                          std::uint64_t seed) const override {
    const Index free = rows_ - lead_.rows();
    const std::vector<Point> ranked = best_patterns(objective, count, seed);
    // The best pattern as it is; then random and ranked ones in turn, from well inside the limits.
    std::vector<Point> points{ranked.front()};
    for (std::size_t k = 0; points.size() < count; ++k) {
      const std::uint64_t own = solver::subseed(seed, k);
      Point point = k % 2 == 1 && k / 2 < ranked.size()
                        ? ranked[k / 2]
                        : nearest(k % 4 == 0 ? broad_input(limits_, free, 0, own)
                                             : white_input(limits_, free, own));
      for (const auto& [first, corners] : limits_.groups()) {
        auto weights = point.coefficients.middleCols(first, corners).array();
        weights = 0.3 * weights + 0.7 / static_cast<double>(corners);
      }
      points.push_back(std::move(point));
    }
    return points;
  }

  [[nodiscard]] Point improved(Objective& objective, Point point,
                               Index evaluations) const override {
    const Descent descent{[&](const Rows& weights, Rows& gradient) {
                            Rows by_row;
                            const double value = objective(expanded(weights, point.edges), &by_row);
                            Rows sums = Rows::Zero(weights.rows(), by_row.cols());
                            for (Index s = 0; s < weights.rows(); ++s) {
                              for (Index t = point.edges[s]; t < point.edges[s + 1]; ++t)
                                sums.row(s) += by_row.row(t);
                            }
                            gradient = sums.lazyProduct(limits_.spokes().transpose());
                            return value;
                          },
                          [&](Rows& weights) {
                            for (auto row : weights.rowwise()) {
                              for (const auto& [first, count] : limits_.groups())
                                onto_simplex(row.segment(first, count));
                            }
                          },
                          0.2};
    point.coefficients = descend(descent, point.coefficients, evaluations);
    // Few levels are easier on a rig, and cost next to nothing.
    Point rounded = point;
    round_to_corners(rounded.coefficients);
    return objective(inputs(rounded, rows_)) < objective(inputs(point, rows_)) + 1e-3 ? rounded
                                                                                      : point;
  }

  [[nodiscard]] Rows inputs(const Point& point, Index rows) const override {
    return expanded(point.coefficients, point.edges)
        .replicate((rows - 1) / rows_ + 1, 1)
        .topRows(rows);
  }

 private:
  /// Enough for half the starts, the best first. A search that affords few starts also tries few
  /// patterns.
  [[nodiscard]] std::vector<Point> best_patterns(Objective& objective, std::size_t count,
                                                 std::uint64_t seed) const {
    const std::vector<Pattern> patterns =
        periodic_inputs(limits_, rows_ - lead_.rows(), worst_cases_, seed);
    const std::size_t stride = 1 + patterns.size() / (count * count * 2);
    std::map<long, std::size_t> ranked;
    for (std::size_t k = 0; k < patterns.size(); k += k < 2 ? 1 : stride) {
      // With no hold, a pattern is a member of the family as it stands.
      Rows whole(rows_, limits_.inputs());
      whole.topRows(lead_.rows()) = lead_;
      whole.bottomRows(rows_ - lead_.rows()) = patterns[k]();
      if (limits_.hold() > 1)
        whole = inputs(nearest(whole.bottomRows(rows_ - lead_.rows())), rows_);
      ranked.emplace(std::lround(1e6 * objective(whole)), k);
    }
    std::vector<Point> points;
    for (const auto& [value, k] : ranked) {
      if (2 * points.size() < count) points.push_back(nearest(patterns[k]()));
    }
    return points;
  }

  [[nodiscard]] Rows expanded(const Rows& weights, const std::vector<Index>& edges) const {
    const Rows levels = weights.lazyProduct(limits_.corners());
    Rows result(rows_, levels.cols());
    result.topRows(lead_.rows()) = lead_;
    for (Index s = 0; s < levels.rows(); ++s) {
      for (Index t = edges[s]; t < edges[s + 1]; ++t) result.row(t) = levels.row(s);
    }
    return result;
  }

  void round_to_corners(Rows& weights) const {
    for (auto row : weights.rowwise()) {
      for (const auto& [first, count] : limits_.groups()) {
        Index heaviest = 0;
        row.segment(first, count).maxCoeff(&heaviest);
        row.segment(first, count) = Eigen::RowVectorXd::Unit(count, heaviest);
      }
    }
  }

  /// Edges where the pattern changes, as far as the hold allows, and as many between as fit.
  [[nodiscard]] std::vector<Index> edges_for(const Rows& pattern) const {
    const Index hold = limits_.hold();
    const Index rows = pattern.rows();
    std::vector<Index> edges{lead_.rows()};
    for (Index from = 0, t = 1; t <= rows; ++t) {
      const bool change =
          t < rows && t - from >= hold && rows - t >= hold && pattern.row(t) != pattern.row(t - 1);
      if (!change && t < rows) continue;
      const Index parts = std::max<Index>((t - from) / hold, 1);
      for (Index k = 1; k <= parts; ++k)
        edges.push_back(lead_.rows() + from + (t - from) * k / parts);
      from = t;
    }
    return edges;
  }

  [[nodiscard]] Point nearest(const Rows& pattern) const {
    Point point{{}, edges_for(pattern)};
    std::vector<Index> middles;
    for (std::size_t s = 1; s < point.edges.size(); ++s) {
      middles.push_back((point.edges[s - 1] + point.edges[s]) / 2 - lead_.rows());
    }
    // Minus half the squared distance to each corner, but for a term that its group shares.
    const Rows levels =
        pattern(middles, Eigen::indexing::all).rowwise() - limits_.centre().transpose();
    point.coefficients = levels.lazyProduct(limits_.spokes().transpose()).rowwise() -
                         limits_.spokes().rowwise().squaredNorm().transpose() / 2;
    round_to_corners(point.coefficients);
    return point;
  }

  const InputLimits& limits_;
  Index rows_;
  Rows lead_;
  std::vector<Rows> worst_cases_;
};

}  // namespace

std::unique_ptr<Form> free_form(const InputLimits& limits, Index rows, Rows lead,
                                std::vector<Rows> worst_cases) {
  return std::make_unique<FreeForm>(limits, rows, std::move(lead), std::move(worst_cases));
}

}  // namespace ltlpc::runtime
