#pragma once

#include <memory>
#include <optional>

#include "mass/line_integral.hpp"
#include "mass/parts.hpp"

namespace ltlpc::solver {

/// What is known of a mass.
struct MassBracket {
  double inside = 0.5;
  double outside = 0.5;
  /// The standard error of sampling.
  double error = 0;
  /// A bound on how far off it may be besides, for want of work.
  double bias = 0.5;

  [[nodiscard]] double smaller() const { return std::min(inside, outside); }
  [[nodiscard]] bool exact() const { return error == 0 && bias == 0; }
};

/// The mass of a part under one choice of components, learned a step at a time: first exactly or
/// within cheap bounds, then at a glance if its weight is small, then by ever more lines.
class Stratum {
 public:
  struct Settings {
    /// The relative error that simplifications and arithmetic may add.
    double precision = 0;
    std::uint64_t seed = 0;
    /// Whether the body stays in memory between steps.
    bool resident = false;
  };
  Stratum(const Part& part, Choice choice, Settings settings)
      : part_(&part), choice_(std::move(choice)), settings_(settings) {}

  /// The first step. With `thorough`, a set with no volume is recognised however far away it is.
  void open(bool thorough);
  /// The next step, towards this error of the weighted sum.
  void refine(double goal, const Execution& execution);

  [[nodiscard]] const Choice& choice() const { return choice_; }
  [[nodiscard]] const MassBracket& estimate() const { return estimate_; }
  /// No step can improve the estimate.
  [[nodiscard]] bool finished() const { return finished_; }
  /// The variance by which to judge whether another step pays.
  [[nodiscard]] double variance_to_remove() const;
  [[nodiscard]] double work() const { return work_ + (lines_ ? lines_->work() : 0); }

 private:
  [[nodiscard]] Body simplified(const Body& whole) const;
  void set(bool inside, double value, double error, double bias);
  void start(bool thorough);
  bool take_glance(double goal);
  void integrate(const Execution& execution);
  void bracket(const Body& whole, const Body& body, bool thorough);

  const Part* part_;
  Choice choice_;
  Settings settings_;
  MassBracket estimate_;
  bool opened_ = false;
  bool finished_ = false;
  /// The chance of leaving the region in which the simplified body is right.
  double neglected_ = 0;
  double most_inside_ = 1;
  double most_outside_ = 1;
  Index glanced_ = 0;
  double work_ = 0;
  std::optional<Body> body_;
  std::unique_ptr<LineIntegral> lines_;
};

}  // namespace ltlpc::solver
