#pragma once

#include <optional>

#include "identify/information/whitened_posterior.hpp"
#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {

/// A property's feasible set in a whitened posterior's coordinates; in a loop, a linear fit to it.
class Region {
 public:
  /// Tells the points inside from those outside. Each thread needs its own.
  class Judge {
   public:
    explicit Judge(const Region& region);

    /// 1 or 0 for each column; NaN where the search could not decide.
    [[nodiscard]] Vector inside(const Matrix& points);
    /// About the nanoseconds spent so far; counted, not timed.
    [[nodiscard]] double work() const;

   private:
    const Region& region_;
    std::optional<compiler::Decider> decider_;
    double points_ = 0;
  };

  /// The specification and the property must outlive it.
  Region(const compiler::Specification& spec, const compiler::Property& property,
         const WhitenedPosterior& whitened, std::uint64_t seed);

  [[nodiscard]] bool is_convex() const { return slack_.has_value(); }
  /// Absent unless it is such a fit: the share of the slack's variance that the fit has.
  [[nodiscard]] std::optional<double> explained() const { return explained_; }
  /// What a judge's work is for one point.
  [[nodiscard]] double cost() const { return cost_; }
  /// A few directions that matter most to being inside, one a row, the foremost first.
  [[nodiscard]] const Matrix& guides() const { return guides_; }

  /// For a convex property: the slack's gradient at probable points of the boundary, one a column.
  [[nodiscard]] const Matrix& normals() const { return normals_; }
  /// The same after an experiment that leaves the deviation factor·z: at outcomes that are close
  /// calls, and averaged over that deviation. A kink within it cancels out.
  [[nodiscard]] Matrix blurred_normals(const Matrix& factor, std::uint64_t seed) const;
  /// For a convex property: the worst input for the mean plant, less rest. It may have no rows.
  [[nodiscard]] Rows worst_input() const;

 private:
  /// Absent if the property is not convex.
  [[nodiscard]] std::optional<solver::SupportSet> feasible_set(const WhitenedPosterior& whitened,
                                                               const Matrix& points,
                                                               std::uint64_t seed);
  [[nodiscard]] Matrix gradients(const Matrix& points) const;

  const compiler::Specification* spec_;
  const compiler::Property* property_;
  compiler::ResponseLayout layout_;
  solver::AffineMap response_;
  solver::SupportSet set_;
  std::optional<solver::LeastSlack> slack_;
  double cost_ = 0;
  std::optional<double> explained_;
  Matrix normals_;
  Matrix guides_;
};

}  // namespace ltlpc::runtime
