#pragma once

#include <vector>

#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::compiler {

/// The conjuncts of a loop's property that share one premise, and what that leaves of the free
/// signals.
struct LoopPart {
  LoopPart(const Specification& spec, const Property& property, Scenario whole);

  Scenario scenario;
  /// With the assumptions.
  std::vector<Restriction> premise;
  /// Under that premise: the convex conjuncts; the others; and that no controlled input passes a
  /// limit for as long as the property looks. Nodes 2k and 2k + 1 of that are input k's upper and
  /// lower limit.
  Property convex;
  Property choices;
  Property guard;
  /// The least and the greatest that the free signals can be, less their rest values. The last row
  /// stands for all later ones.
  Rows lowest;
  Rows highest;
  /// The two are the same.
  bool is_fixed = false;
};

}  // namespace ltlpc::compiler
