#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "logic/problem.hpp"

namespace ltlpc::compiler::logic {

/// A leaf and a positive multiplier for it.
struct Weight {
  Gate leaf = no_gate;
  double value = 0;
};

/// What linear programming in floating point makes of a set of leaves. Nothing in it is verified.
struct Guess {
  /// Where the leaves are best met, or least broken; empty if the solver failed.
  Vector point;
  /// If they seem to contradict each other, the multipliers that show it.
  std::vector<Weight> certificate;
};

/// The leaves as inequalities in the unknowns, for one plant at a time. It computes in floating
/// point with a bound on the rounding error, so what `meets` and `refutes` affirm is certain.
class Arithmetic {
 public:
  /// The problem must outlive it. Until a response is loaded, only leaves on inputs may be used.
  explicit Arithmetic(const Problem& problem);

  void load(const Vector& response);

  /// limit - sign·quantity at a point.
  [[nodiscard]] double slack(Gate leaf, const Vector& point);
  /// The sum of the absolute values of all that goes into the quantity there.
  [[nodiscard]] double magnitude(Gate leaf, const Vector& point);
  /// How far the quantity can move, roughly; never 0.
  [[nodiscard]] double scale(Gate leaf) const {
    return kernels_[problem_->thresholds[leaf].quantity].scale;
  }

  /// True only if the point meets the leaf.
  [[nodiscard]] bool meets(Gate leaf, const Vector& point);
  /// True only if it is met with every signal at rest.
  [[nodiscard]] bool meets_at_rest(Gate leaf) const;
  /// True only if no point of the box meets the weighted sum of the leaves.
  [[nodiscard]] bool refutes(std::span<const Weight> weights, const Box& box);
  /// Whether the last refutation may have needed this bound.
  [[nodiscard]] bool leaned_on(const Threshold& bound) const;

  /// Which unknowns on inputs these leaves read, other than as closed bounds.
  [[nodiscard]] std::vector<bool> unknowns_read(std::span<const Gate> leaves);
  /// Adds a leaf's coefficients, one for each unknown, to a sum, and returns its limit.
  double add_to(Vector& sum, Gate leaf);

  [[nodiscard]] Guess guess(std::span<const Gate> leaves, const Box& box, std::uint64_t budget);

  [[nodiscard]] const Problem& problem() const { return *problem_; }

  /// The work since the last call of this.
  std::uint64_t take_work();

 private:
  /// A quantity's coefficients. Each has a size: the sum of its parts' absolute values.
  struct Kernel {
    /// On the latest inputs, oldest first, so that the row at any time is a tail of it.
    Vector steps;
    Vector step_sizes;
    /// Where inputs are held: the running sums of those two, for each input, after a row of zeros.
    Vector sums;
    Vector size_sums;
    /// On the initial state, one row for each time.
    Rows starts;
    Rows start_sizes;
    double constant = 0;
    double constant_size = 0;
    double scale = 1;
  };
  struct Window {
    Index first = 0;
    Index length = 0;
  };
  /// A threshold's coefficients on the inputs, from the unknown `first` on, until the next is asked
  /// for.
  struct Row {
    Index first = 0;
    Eigen::Map<const Vector> steps;
    Eigen::Map<const Vector> sizes;
  };

  void fill(Kernel& kernel, const Quantity& quantity, const Vector& response);
  [[nodiscard]] Row row(const Threshold& threshold);
  [[nodiscard]] bool has_start(const Threshold& threshold) const {
    return problem_->layout.states > 0 && !threshold.of_inputs && threshold.time >= 0;
  }
  void add_row(solver::MarginProgram& program, const Threshold& threshold);
  Guess solve(std::span<const Gate> rows, const Box& box, std::uint64_t budget);
  [[nodiscard]] double corner_magnitude(const Box& box, double rounding) const;

  const Problem* problem_;
  std::vector<Kernel> kernels_;
  /// The largest absolute value of each unknown.
  Vector reach_;
  /// Bounds the relative error of a sum over one row.
  double rounding_ = 0;

  /// The last row, where inputs are held.
  Vector run_steps_;
  Vector run_sizes_;
  /// The last weighted sum of rows, and its sizes. Both are zero outside `summed_` and the states.
  Vector sum_;
  Vector sum_sizes_;
  Window summed_;
  double sum_rounding_ = 0;
  /// Where the last program on each list of leaves ended.
  std::map<std::vector<Gate>, solver::SimplexBasis> bases_;
  std::uint64_t work_ = 0;
};

}  // namespace ltlpc::compiler::logic
