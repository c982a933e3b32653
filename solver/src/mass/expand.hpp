#pragma once

#include "ltlpc/solver/support_set.hpp"
#include "mass/body.hpp"

namespace ltlpc::solver {

/// What a body must agree with its support set on.
enum class Keep : std::uint8_t {
  points,  ///< Which points are inside.
  slacks,  ///< The least slack everywhere, at every scale of the step set.
};

/// The rows of one chain, as affine functions of z.
struct ChainRows {
  /// For each bound, its fixed row and then its start rows.
  Rows bounds;
  /// Steps past the end are zero.
  Rows steps;
};

/// Writes out a chain's support functions as absolute values and maxima, at the end of a body.
void expand(const SupportSet& set, const SupportSet::Chain& chain, const ChainRows& rows, Keep keep,
            Body& body);

}  // namespace ltlpc::solver
