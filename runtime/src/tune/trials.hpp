#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "decide/loop/drawn_loop.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// Tries values of the tunables on one fixed set of probable plants, and remembers each result. The
/// values are a point of the unit cube, with an axis for each tunable that is not set.
class Trials {
 public:
  /// Some of the plants, and some of the properties.
  struct Scope {
    std::vector<Index> plants;
    std::vector<std::size_t> properties;
    /// A plant fails too if an input goes so far past its tested range that no `holds` is given.
    bool keeps_tested = false;

    /// With at most so many plants.
    [[nodiscard]] Scope leading(Index most) const {
      const auto end = plants.begin() + std::min(std::ssize(plants), most);
      return {{plants.begin(), end}, properties, keeps_tested};
    }
  };
  struct Result {
    /// The shares of the plants that meet all those properties, and that are stable and can rest.
    double holds = 0;
    double runs = 0;
    /// From -2 to 1: mostly the least slack of the worst plants, in units of the most that each
    /// comparison was seen to have.
    double room = 0;
    /// That of each plant.
    Vector rooms;
  };

  /// The specification and the plant must outlive it.
  Trials(const compiler::Specification& spec, const Identified& plant,
         const VerifyOptions& options);

  [[nodiscard]] Index dimension() const { return std::ssize(open_); }
  /// How many plants it has.
  [[nodiscard]] Index plants() const { return std::ssize(plants_); }
  /// How many loops it has closed so far. One that takes long counts as several.
  [[nodiscard]] Index loops() const { return loops_; }
  /// With as few digits as tell neighbouring points apart; in seconds, where they are durations.
  [[nodiscard]] Vector values(const Vector& point) const;
  /// Throws a SourceError if they make no controller.
  [[nodiscard]] compiler::Specification with_values(const Vector& point) const;

  [[nodiscard]] Result operator()(const Vector& point, const Scope& scope);
  /// Takes the units of room from all that was tried so far.
  void update_units();

 private:
  struct Candidate {
    /// Null if the values make no controller.
    std::shared_ptr<const compiler::Loop> loop;
    /// For each plant that was tried, an outcome for each property.
    std::map<Index, std::vector<compiler::LoopOutcome>> outcomes;
  };

  [[nodiscard]] double room_of(const compiler::LoopOutcome& outcome, std::size_t property) const;
  /// The least share that is left of how far an input may go past its tested range.
  [[nodiscard]] double tested_room(const compiler::LoopOutcome& outcome) const;

  const compiler::Specification& spec_;
  const Summary& summary_;
  solver::Execution execution_;
  std::vector<const compiler::Tunable*> open_;
  std::vector<Runs> plants_;
  /// For each plant, or each lane, and then each property.
  std::vector<std::vector<Rows>> noises_;
  std::vector<std::vector<compiler::LoopDecider>> deciders_;
  std::map<std::vector<double>, Candidate> candidates_;
  /// For each property, one for each convex conjunct.
  std::vector<Vector> units_;
  Index loops_ = 0;
};

}  // namespace ltlpc::runtime
