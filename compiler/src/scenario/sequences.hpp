#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ltlpc/solver/margin_program.hpp"
#include "scenario/input_limits.hpp"

namespace ltlpc::compiler {

/// The sequences v = u - rest, from t = 0 to a horizon, that are admissible and meet a convex
/// premise; closed. Weights have one lag a row and one input a column, and give at a time t the sum
/// Σ_j weights(j, i)·v_i(t - j).
class Sequences {
 public:
  /// Over these times an input keeps one value of the range if `held`, and else any values.
  struct Segment {
    Index input = 0;
    Interval times;
    double lower = 0;
    double upper = 0;
    bool held = false;
  };

  /// `cycle` is the common period of the premise's holds.
  Sequences(const Specification& spec, const std::vector<Restriction>& restrictions, Index cycle,
            Index horizon);

  /// It is known to be empty.
  [[nodiscard]] bool is_empty() const { return limits_.broken; }
  /// Each of its sequences, put off by one cycle at rest, is one too. Then what a formula can do
  /// from rest at one time, it can do a cycle later.
  [[nodiscard]] bool can_wait() const { return can_wait_; }
  /// Each input takes all the values in these, but for what ties it to others.
  [[nodiscard]] const InputLimits& limits() const { return limits_; }
  /// A set that holds this one, and is the same if `is_segmented`.
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  [[nodiscard]] bool is_segmented() const { return rated_.empty() && limits_.others.empty(); }

  /// Lists the vertices of a set that is not segmented, if it has at most so many values to choose.
  void list_corners(Index most_values);
  /// None, or one vertex a row, with a column for each segment; each is then one value.
  [[nodiscard]] const Rows& corners() const { return corners_; }
  /// Whether outer_support is the support itself.
  [[nodiscard]] bool has_closed_form() const { return is_segmented() || corners_.size() > 0; }

  /// At least the greatest sum, at each of these times.
  [[nodiscard]] Vector outer_support(const Matrix& weights, Interval times,
                                     std::uint64_t& work) const;
  /// The greatest sum at one time.
  [[nodiscard]] double support(const Matrix& weights, Index time, std::uint64_t& work) const;
  /// A sequence that reaches it, at these times, which hold all that the sum reads.
  [[nodiscard]] Matrix farthest(const Matrix& weights, Index time, Interval times,
                                std::uint64_t& work) const;

 private:
  /// The set as a program with one column for each value, and the column of each time and input.
  struct Program {
    solver::MarginProgram rows;
    Eigen::Matrix<Index, Eigen::Dynamic, Eigen::Dynamic> columns;
  };

  [[nodiscard]] Program program() const;
  void tighten(Index input);
  void add_segments(Index input);
  [[nodiscard]] bool nests(const std::vector<Restriction>& restrictions, Index cycle) const;
  [[nodiscard]] Matrix farthest_by_program(const Matrix& weights, Index time,
                                           std::uint64_t& work) const;

  InputLimits limits_;
  std::vector<Segment> segments_;
  Rows corners_;
  /// For each input whose rate is limited, the time from which its limits stay the same.
  std::map<Index, Index> rated_;
  bool can_wait_ = false;
};

/// The times of a scenario's conjuncts, less those so late that a settled plant only repeats
/// itself.
[[nodiscard]] std::vector<Obligation> until_settled(std::vector<Obligation> obligations,
                                                    const Scenario& scenario,
                                                    const ResponseLayout& layout);

/// The last `count` times of each interval.
[[nodiscard]] std::vector<Interval> last_of_each(std::vector<Interval> times, Index count);

/// A scenario's sequences, and the times at which each of its convex conjuncts can be at its worst.
struct ConvexScenario {
  ConvexScenario(const Specification& spec, Scenario whole, const ResponseLayout& layout);

  Scenario scenario;
  std::vector<Obligation> decisive;
  Index horizon;
  Sequences sequences;
};

/// The error for a scenario's premise, or another, that no input meets.
[[nodiscard]] grammar::SourceError empty_premise(const Specification& spec, grammar::Span span);

}  // namespace ltlpc::compiler
