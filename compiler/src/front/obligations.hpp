#pragma once

#include "ltlpc/compiler/specification.hpp"
#include "reporter.hpp"

namespace ltlpc::compiler {

/// Checks the times of a property's nodes, and fills in how far it looks. (reach.cpp)
void measure_reach(const Specification& spec, Property& property, const Reporter& reporter);

/// The samples that an input needs to cross its range under a limit on its rate; else 0.
[[nodiscard]] Index crossing_time(const Specification& spec, const Comparison& comparison);
/// Whether it ties times together other than by the rate of one input.
[[nodiscard]] bool is_tangled(const Comparison& comparison);
/// The common period of a cycle and a node's or restriction's period, up to just past max_horizon.
[[nodiscard]] Index common_cycle(Index cycle, Index period);

/// Splits a measured property into its conjuncts and scenarios. (obligations.cpp)
void derive_obligations(const Specification& spec, Property& property, Reporter& reporter);

}  // namespace ltlpc::compiler
