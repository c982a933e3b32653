#pragma once

#include <cstdint>
#include <optional>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/record.hpp"

namespace ltlpc::runtime {

struct SimulateOptions {
  /// Seeds the declared noise. Absent, the outputs are noise-free.
  std::optional<std::uint64_t> noise_seed;
  /// x(0); empty for rest.
  Vector initial_state;
};

/// What the declared model with parameters theta does under these values of the free signals, which
/// are spec.seen().inputs. A loop starts where it has settled, and keeps its limits.
[[nodiscard]] Record simulate(const compiler::Specification& spec, const Vector& theta, Rows inputs,
                              const SimulateOptions& options = {});

/// The specification by which a file of free signals is read. A disturbance that is not recorded is
/// a setpoint in it, since its column is optional too.
[[nodiscard]] compiler::Specification for_free_signals(const compiler::Specification& spec);
/// The free signals in a record that was read by that. One with no column is at rest.
[[nodiscard]] Rows free_signals(const compiler::Specification& spec, Record record);

}  // namespace ltlpc::runtime
