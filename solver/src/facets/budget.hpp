#pragma once

#include <algorithm>
#include <exception>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver::facets {

/// An allowance of work, in products of Balls: some 2·10^8 a second. Work is counted and not timed,
/// so that what is refused is the same on every machine.
class Budget {
 public:
  struct Exhausted : std::exception {};

  /// What may be spent before a job is refused.
  static constexpr double glance = 8e7;
  /// What a limit on the number of facets allows in all.
  [[nodiscard]] static double for_facets(Index max_facets) {
    return 1e5 * static_cast<double>(std::max<Index>(max_facets, 1'000'000));
  }

  explicit Budget(double allowed) : allowed_(allowed) {}

  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double left() const { return allowed_ - spent_; }

  void spend(double work) {
    spent_ += work;
    if (spent_ > allowed_) throw Exhausted();
  }

 private:
  double allowed_ = 0;
  double spent_ = 0;
};

}  // namespace ltlpc::solver::facets
