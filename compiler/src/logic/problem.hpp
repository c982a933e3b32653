#pragma once

#include <memory>
#include <span>
#include <vector>

#include "logic/branches.hpp"
#include "logic/circuit.hpp"
#include "ltlpc/solver/margin_program.hpp"

namespace ltlpc::compiler::logic {

/// The most coefficients in one linear program.
inline constexpr Index max_program_entries = 5'000'000;

/// A sum of terms, scaled and moved in time to a standard shape that conditions can share.
struct Quantity {
  std::vector<Term> terms;
  /// It reads no output, so it is the same for every plant.
  bool of_inputs = true;
  /// The latest time at which it is read.
  Index horizon = 0;
};

/// What a leaf says: sign·quantity(time) ≤ limit, or < limit.
struct Threshold {
  std::size_t quantity = 0;
  Index time = 0;
  double sign = 1;
  double limit = 0;
  bool strict = false;
  bool of_inputs = true;
  /// If the quantity is one input, the unknown that this bounds; otherwise -1.
  Index unknown = -1;

  [[nodiscard]] bool is_bound() const { return unknown >= 0; }
  /// Its share of a program's margin. Conditions on inputs alone get little: enough to survive
  /// rounding, while the multipliers stay those of the extreme input, and so serve for other
  /// plants.
  [[nodiscard]] double give() const { return of_inputs ? 1.0 / 64 : 1; }
  /// Whether limit - sign·quantity = slack meets it.
  [[nodiscard]] bool allows(double slack) const { return strict ? slack > 0 : slack >= 0; }
};

/// A range for each unknown.
struct Box {
  Vector lower;
  Vector upper;

  /// Takes in a bound, without its strictness.
  void narrow(const Threshold& bound);
  [[nodiscard]] Vector centre() const { return lower / 2 + upper / 2; }
};

/// The times over which an input must keep one value.
struct Run {
  Index input = 0;
  Interval times;
};

/// All that is the same for every plant in the search for a counterexample. The unknowns are
/// u - rest for each run, in order of its start and its input, and then the initial state.
struct Problem {
  /// For the obligations' times up to `cap`. The specification must outlive it.
  Problem(const Specification& specification, const ResponseLayout& response_layout,
          std::shared_ptr<const Query> question, Index cap = forever);
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  const Specification& spec;
  ResponseLayout layout;
  std::shared_ptr<const Query> query;
  Circuit circuit;
  std::vector<Run> runs;
  std::vector<Quantity> quantities;
  /// One for each leaf.
  std::vector<Threshold> thresholds;
  /// Knows which thresholds on one quantity imply or exclude each other.
  Branches branches;
  /// The declared ranges, within the bounds that every counterexample meets.
  Box box;

  [[nodiscard]] Index unknowns() const { return box.lower.size(); }
  [[nodiscard]] Index first_state() const { return std::ssize(runs); }
  [[nodiscard]] Index unknown_at(Index time, Index input) const {
    return places_[time * layout.inputs + input];
  }
  [[nodiscard]] const Input& input_of(Index unknown) const {
    return spec.inputs[runs[unknown].input];
  }
  /// Some run is longer than one sample.
  [[nodiscard]] bool has_holds() const { return runs.size() < places_.size(); }
  /// The declared ranges alone, where there is no initial state.
  [[nodiscard]] Box ranges() const;
  /// `box` within the bounds among these leaves.
  [[nodiscard]] Box box_of(std::span<const Gate> leaves) const;

  /// A program over the unknowns in `within`. Where the initial states are not a box, more columns
  /// follow, for the weights of their vertices.
  [[nodiscard]] solver::MarginProgram start_program(const Box& within) const;
  /// The unknowns in a solution of such a program.
  [[nodiscard]] Vector unknowns_in(const Vector& solution) const;

 private:
  void add_unknowns();
  void add_thresholds();
  void relate(std::span<const Gate> leaves);
  void narrow_box();

  std::vector<Index> places_;
};

/// Inputs and an initial state that meet these leaves, which together break the property.
struct Example {
  /// It is within a rounding error of a point that meets them exactly.
  Vector point;
  std::vector<Gate> leaves;
};

}  // namespace ltlpc::compiler::logic
