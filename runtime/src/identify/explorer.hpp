#pragma once

#include <map>
#include <memory>
#include <vector>

#include "identify/colour.hpp"
#include "identify/evidence.hpp"
#include "identify/model_space.hpp"

namespace ltlpc::runtime {

/// The job of explaining one output.
struct Task {
  const Dataset& data;
  Index output;
  const solver::Execution& execution;
  ModelSpace space;
  /// The declared prior on this output's parameters, if there is one.
  std::optional<solver::Gaussian> prior;
};

/// Weighs candidates under one colour of noise, each once, and moves towards the heavy ones.
class Explorer {
 public:
  struct Trial {
    /// Their weights include the candidate's and the colour's prior.
    std::vector<Setting> settings;
    double log_weight = 0;
    bool expanded = false;
  };

  /// The task must outlive it.
  Explorer(const Task& task, Colour colour, const Candidate& first);

  /// Weighs those that are new, and returns the heaviest of all of them.
  Candidate weigh(std::vector<Candidate> candidates);
  /// Goes from the best candidate to a heavier neighbour while there is one.
  void climb();
  /// Covers the whole space coarsely, and climbs from the best of each family.
  void survey();
  /// Climbs from the best way to add a resonance at this angle, if that is any gain.
  void try_resonance(double angle);
  /// Weighs the neighbours of every candidate heavier than `threshold`, heaviest first, until about
  /// `budget` more are weighed.
  void flood(double threshold, std::size_t budget);

  [[nodiscard]] const Colour& colour() const { return colour_; }
  [[nodiscard]] const std::map<Candidate, Trial>& trials() const { return trials_; }
  [[nodiscard]] const Candidate& best() const { return best_; }
  [[nodiscard]] double log_weight() const { return trials_.at(best_).log_weight; }
  [[nodiscard]] const Setting& best_setting() const { return heaviest(trials_.at(best_).settings); }
  /// Only the best candidate's is kept; any other is gathered again.
  [[nodiscard]] std::shared_ptr<const Regression> regression(const Candidate& candidate) const;
  /// The most probable plant of the best candidate.
  [[nodiscard]] Fit fit() const;

 private:
  void climb_one_way(Candidate from, std::size_t way);

  const Task* task_;
  Colour colour_;
  std::map<Candidate, Trial> trials_;
  Candidate best_;
  std::shared_ptr<const Regression> best_regression_;
};

/// Explorers for the colours of noise that carry weight, the heaviest first, each with its heavy
/// candidates weighed. A colour and a candidate from a similar job make the search short.
[[nodiscard]] std::vector<Explorer> search(const Task& task, const Explorer* similar = nullptr);

}  // namespace ltlpc::runtime
