#pragma once

#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// A premise, and after it the specification's assumptions, which bind from t = 0 with no end.
[[nodiscard]] std::vector<Restriction> with_assumptions(const Specification& spec,
                                                        std::vector<Restriction> premise);

/// Whether a restriction is one half of an equality, whose other half is among these.
[[nodiscard]] bool is_equality(const Restriction& half, const std::vector<Restriction>& all);

/// What restrictions say of single inputs, with v = u - rest and one time a row:
///
///     lower(t) ≤ v(t) ≤ upper(t),    fall(t) ≤ v(t) - v(t - 1) ≤ rise(t).
///
/// Strict limits are closed, and quotients rounded outwards.
struct InputLimits {
  InputLimits(const Specification& spec, const std::vector<Restriction>& restrictions,
              Index horizon);

  /// Whether the input must keep the value that it had a sample earlier.
  [[nodiscard]] bool is_held(Index time, Index input) const;

  Rows lower;
  Rows upper;
  Rows fall;
  Rows rise;
  /// Those that say something else.
  std::vector<Restriction> others;
  /// One fails before t = 0.
  bool broken = false;
};

}  // namespace ltlpc::compiler
