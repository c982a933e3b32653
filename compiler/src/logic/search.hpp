#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "logic/arithmetic.hpp"

namespace ltlpc::compiler::logic {

/// Looks for inputs and an initial state under which an obligation fails, for one plant after
/// another. Branches proposes a set of leaves, and arithmetic either meets them or finds a few that
/// contradict each other. Examples and certificates are kept, and verified afresh for each later
/// plant, so they change the work and never the answer.
class Search {
 public:
  enum class Outcome { found, none, out_of_work, too_fine };

  /// Most formulas yield soonest if every or is chosen before any arithmetic. Others need one
  /// choice at a time, where the last solution calls for one, which gives shorter lemmas. So after
  /// `patience` setbacks, the two ways share the work equally.
  explicit Search(std::shared_ptr<const Problem> problem, int patience = 30);

  Outcome run(const Vector& response, std::uint64_t budget);

  /// No plant has a counterexample, as the conditions on inputs and the formula's logic show.
  [[nodiscard]] bool is_hopeless() const { return common_.exhausted(); }
  /// What the last run found.
  [[nodiscard]] const Example& example() const { return examples_.front().example; }
  /// The work of the last run.
  [[nodiscard]] std::uint64_t work() const { return work_; }
  [[nodiscard]] const Problem& problem() const { return *problem_; }

 private:
  /// The weighted sum of some leaves cannot be met within some bounds.
  struct Lemma {
    std::vector<Weight> weights;
    std::vector<Gate> bounds;
    /// Those of all these leaves that are not true anyway.
    std::vector<Gate> core;
  };
  struct KeptExample {
    Example example;
    /// Its leaves that depend on the plant.
    std::vector<Gate> on_outputs;
  };
  enum class Step { met, refuted, stuck };

  [[nodiscard]] bool is_hard() const { return setbacks_ >= patience_; }
  [[nodiscard]] std::uint64_t work_left();
  void prune(bool of_inputs, Branches& branches);
  void replay_proof();
  bool recall_example();
  void keep_example(const Vector& point);
  void steer_by(Vector point);
  Step examine(const Vector& response);
  Step examine_exactly(const Vector& response, std::span<const Gate> leaves);
  [[nodiscard]] bool meets_all(const Vector& point, bool outputs_only);
  void shorten(Lemma& lemma);
  bool spread(const Lemma& lemma);
  void lean();
  bool try_certificate(std::span<const Weight> weights);
  bool recall_certificate();
  bool move_certificate(const std::vector<Weight>& certificate);
  Branches::Result propose(Step last);
  Outcome explore(const Vector& response);

  std::shared_ptr<const Problem> problem_;
  int patience_;
  Arithmetic arithmetic_;
  /// What is known of every plant.
  Branches common_;

  /// Each most recently useful first.
  std::vector<KeptExample> examples_;
  std::vector<std::vector<Weight>> certificates_;
  /// The lemmas for the last plant with no counterexample.
  std::vector<Lemma> proof_;

  // For the plant at hand.
  Branches branches_;
  std::vector<Lemma> new_lemmas_;
  std::vector<bool> disproved_;
  Vector guide_;
  std::vector<double> scores_;
  /// The lemmas that did not rule out a leaf outright.
  int setbacks_ = 0;
  /// The last lemma served at other times too; and which end of time is to be tried next.
  bool has_spread_ = false;
  double leaning_ = 1;
  /// The work at which the search became hard.
  std::uint64_t hard_from_ = 0;
  std::uint64_t budget_ = 0;
  std::uint64_t work_ = 0;

  // For the set of leaves at hand.
  std::vector<Gate> leaves_;
  std::vector<Gate> bounds_;
  std::vector<Gate> on_outputs_;
  std::vector<bool> chosen_;
  Box box_;
  /// A point that meets them.
  Vector met_;
  std::vector<Weight> moved_;
};

}  // namespace ltlpc::compiler::logic
