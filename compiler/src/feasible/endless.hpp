#pragma once

#include "ltlpc/compiler/feasible_set.hpp"

namespace ltlpc::compiler {

/// A property whose times all end and that implies this one, within the options' tolerance of it.
///
/// A comparison that must hold forever is kept up to some time k, and its limit at k moved towards
/// rest by a share δ of its distance. That is enough if what the plant can add after k is at most δ
/// of the distance. This is convex in the parameters, so it is checked at the vertices and rays of
/// a set that holds the result: that of a horizon no longer than k.
[[nodiscard]] Property with_an_end(const Specification& spec, const Property& property,
                                   const CompileOptions& options);

}  // namespace ltlpc::compiler
