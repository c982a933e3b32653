#pragma once

#include "identify/learned/fit.hpp"

/// What the search revises in the observations once it has a fit. After either call, fits to them
/// lend nothing, and are made anew.
namespace ltlpc::runtime::learned {

/// The output's noise-free course under a fit, less the observations' centre.
[[nodiscard]] Vector explained(const Fit& fit, Kind last = Kind::levels);

/// The furthest that a curve of the fit's plant falls, as a share of all that it spans. Only the
/// middle nine tenths of its signal count, since a cubic is free to fall beyond them.
[[nodiscard]] double deepest_fold(const Fit& fit, const Plant& plant);

/// Takes the noise level, the departures' columns and the rows that dead times hide from this fit.
[[nodiscard]] Fit relinearised(Observations& seen, const Fit& fit);

/// Sets aside the readings that lie far from their neighbours, as glitches do. So that no response
/// is lost before it is found, only those past `bar` go, which falls with each call. Returns
/// whether anything changed.
bool set_aside(Observations& seen, const Fit& fit, double& bar);

}  // namespace ltlpc::runtime::learned
