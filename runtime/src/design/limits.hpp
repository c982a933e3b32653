#pragma once

#include <array>
#include <optional>
#include <vector>

#include "ltlpc/runtime/design.hpp"
#include "ltlpc/solver/admissible.hpp"

namespace ltlpc::runtime {

/// What an experiment's input may do: the test ranges and the assumptions at each instant, and the
/// hold between changes. It has all the free signals, with the disturbances fixed at rest.
/// Values are u itself, not u - rest, so that a limit is met to the last bit.
class InputLimits {
 public:
  /// The vertices of one factor of the set: rows first..first+count-1 of corners().
  struct Group {
    Index first = 0;
    Index count = 0;
  };

  /// Throws std::invalid_argument on a bad range, and grammar::SourceError if no input is left.
  /// The assumptions hold under each row of `disturbances`, which are less their rest values.
  InputLimits(const compiler::Specification& spec, const DesignOptions& options,
              const Rows& disturbances = {});

  [[nodiscard]] Index inputs() const { return centre_.size(); }
  [[nodiscard]] Index hold() const { return hold_; }
  [[nodiscard]] const solver::Polytope& set() const { return set_; }
  /// The set holds the sums of one mixture of the corners of each group. A corner is zero on the
  /// axes of the other groups.
  [[nodiscard]] const Rows& corners() const { return corners_; }
  /// The corners, each less the mean of its group.
  [[nodiscard]] const Rows& spokes() const { return spokes_; }
  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  /// A point in the set's relative interior.
  [[nodiscard]] const Vector& centre() const { return centre_; }
  /// Rest, or a point of the set that is near to it.
  [[nodiscard]] const Vector& home() const { return home_; }
  [[nodiscard]] std::array<double, 2> range(Index input) const {
    return {admissible_.lower[input], admissible_.upper[input]};
  }
  /// Rows a with a·(u - centre) ≤ 1 exactly on the set, within its affine hull.
  [[nodiscard]] Rows gauge() const;

  /// The first row that breaks a limit or the hold.
  [[nodiscard]] std::optional<Index> first_breach(const Rows& inputs) const;
  /// Inputs that lie in the set to rounding, moved so that they lie in it as doubles.
  [[nodiscard]] Rows admitted(Rows inputs) const;
  /// The same inputs, but for an end at home that keeps the hold.
  [[nodiscard]] Rows parked(Rows inputs) const;

 private:
  solver::AdmissibleSet admissible_;
  Index hold_;
  solver::Polytope set_;
  Rows corners_;
  Rows spokes_;
  std::vector<Group> groups_;
  Vector centre_;
  Vector home_;
};

}  // namespace ltlpc::runtime
