#pragma once

#include <array>
#include <cstdint>

#include "ltlpc/solver/execution.hpp"
#include "mass/proposal.hpp"

namespace ltlpc::solver {

/// A quick estimate of the mass outside a body, from a few lines in even directions.
struct Glance {
  double outside = 0;
  /// As if the lines were independent, and one more had been as far off as can be.
  double error = 0;
  double work = 0;
};

[[nodiscard]] Glance glance(const Body& body, const Stretch& lines);

/// The standard normal mass on the smaller side of a body's boundary, integrated exactly along
/// random lines through the origin. Every call takes the same body, whose dimension is even.
class LineIntegral {
 public:
  /// Chooses the side and fits the lines' law. `precision` is the relative error that the
  /// arithmetic must be able to reach.
  LineIntegral(const Body& body, double precision, std::uint64_t seed, const Execution& execution);

  /// Adds lines, or fits their law again if it has proved poor.
  void refine(const Body& body, const Execution& execution);

  [[nodiscard]] bool inside() const { return inside_; }
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double error() const { return error_; }
  /// How many lines of equal value the sample is worth. With few, the error is not to be trusted.
  [[nodiscard]] double effective_lines() const { return effective_; }
  /// Whether even the value's order of magnitude can be believed. A law that has not found the
  /// mass yet gives far too little, and looks no different from a poor law that has.
  [[nodiscard]] bool credible() const;
  /// Arithmetic operations so far, roughly.
  [[nodiscard]] double work() const { return work_; }

 private:
  /// Independent scrambles, whose scatter gives the error.
  static constexpr std::size_t replicates = 32;

  struct Pilot {
    Eigen::VectorXf log_values;
    Eigen::MatrixXf directions;
    double log_mean = 0;
    double effective = 0;
  };
  Pilot pilot(const Body& body, const Execution& execution);
  void aim_at_interior(const Body& body, Pilot& sample, const Execution& execution);
  void adapt(const Body& body, Pilot sample, const Execution& execution);
  [[nodiscard]] bool can_enlarge_pilot() const;
  [[nodiscard]] bool needs_refit() const;
  template <class Use>
  void with_job(const Body& body, Index lines, Use use);
  void summarise();

  std::uint64_t seed_;
  std::uint64_t streams_ = 0;
  double precision_;
  bool single_precision_;
  bool inside_ = false;
  bool fitted_ = false;
  bool refitted_ = false;
  /// The last fit ended because it had stopped improving.
  bool at_rest_ = false;
  Proposal proposal_;
  Index pilot_lines_;
  double log_unit_ = 0;

  std::uint64_t main_seed_ = 0;
  /// In each replicate.
  Index lines_ = 0;
  std::array<LineSums, replicates> sums_{};
  double value_ = 0;
  double error_ = 0;
  double scatter_ = 0;
  double effective_ = 0;
  double work_ = 0;
};

}  // namespace ltlpc::solver
