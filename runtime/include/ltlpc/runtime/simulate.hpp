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

/// The outputs of any model, from the state `start` (empty for rest). The sizes must fit.
[[nodiscard]] Rows noise_free(const compiler::Model& model, const Vector& theta, const Rows& inputs,
                              const Vector& rest, const Vector& start);

/// What the declared model with parameters theta does under these inputs.
[[nodiscard]] Record simulate(const compiler::Specification& spec, const Vector& theta, Rows inputs,
                              const SimulateOptions& options = {});

}  // namespace ltlpc::runtime
