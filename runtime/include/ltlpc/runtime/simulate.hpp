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

}  // namespace ltlpc::runtime
