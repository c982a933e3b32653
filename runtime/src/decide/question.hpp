#pragma once

#include <optional>

#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// A property, and the law of the responses that it sees.
struct Question {
  const compiler::Specification& spec;
  const compiler::Property& property;
  const Identified& plant;
  compiler::ResponseLayout layout = plant.layout(spec, property);
  solver::Distribution responses = plant.responses(layout);

  /// The responses that a witness breaks alike; absent if that takes too many numbers.
  [[nodiscard]] std::optional<solver::Polyhedron> broken_by(
      const compiler::Witness& witness) const {
    constexpr Index most_entries = 20'000'000;
    if (std::ssize(witness.failures) * layout.size() > most_entries) return std::nullopt;
    return compiler::responses_broken_by(spec, property, layout, witness);
  }
};

}  // namespace ltlpc::runtime
