#pragma once

#include "tune/evolution.hpp"
#include "tune/trials.hpp"

namespace ltlpc::runtime {

/// Looks for the point at which most plants hold, and then for the most room.
class Search {
 public:
  using Scope = Trials::Scope;

  /// The trials must outlive it. `is_convex` says whether every property has a slack.
  Search(Trials& trials, bool is_convex, const VerifyOptions& options);

  [[nodiscard]] Vector best(const Scope& all);
  /// Whether some point serves this share of the plants. With no start it looks everywhere.
  [[nodiscard]] bool can_serve(const Scope& scope, double share, const Vector& start = {});

 private:
  /// A point and its score, and the steps that led there.
  struct Climb {
    Vector point;
    double score = 0;
    Evolution evolution;
  };

  [[nodiscard]] double score(const Vector& point, const Scope& scope);
  [[nodiscard]] Climb start_at(const Vector& point, double spread) const;
  [[nodiscard]] Climb scout(const Scope& scope);
  /// It closes about so many `loops` for each tunable, and ends sooner at a score of `enough`.
  void climb(Climb& state, const Scope& scope, Index loops, double enough = HUGE_VAL);
  void climb_by_closest(Climb& state, const Scope& all);
  [[nodiscard]] Vector centred(const Scope& scope, Vector point);

  Trials& trials_;
  bool is_convex_;
  solver::Execution execution_;
  /// From this share of the plants on, only room counts.
  double certain_;
};

}  // namespace ltlpc::runtime
