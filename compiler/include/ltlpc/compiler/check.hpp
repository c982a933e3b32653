#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

enum class Verdict { holds, violated, undecided, misfit };

[[nodiscard]] std::string_view to_string(Verdict verdict);

/// Why one known plant has no verdict.
enum class Obstacle {
  budget,     ///< the search ran out of work, or the formula is too large
  rounding,   ///< the answer turns on a difference as small as the response's own error
  vacuous,    ///< no input meets the premise of the whole property
  saturation  ///< a controlled input can reach its limit, and no replay breaks the property
};

[[nodiscard]] std::string_view to_string(Obstacle obstacle);

/// The steps that the search may take on one plant, where a property is not convex. A step is about
/// a nanosecond's work, but is counted and not timed, so the outcome is the same on every run.
inline constexpr std::uint64_t default_budget = 10'000'000'000;

/// An input and initial state under which a comparison fails, or comes closest to failing.
struct Witness {
  /// A comparison, by its index in the property's nodes, and a time at which it fails.
  struct Failure {
    std::size_t node = 0;
    Index time = 0;
  };

  /// u(t) in row t, from 0 to the last time that matters.
  Rows inputs;
  /// Empty when the plant starts at rest.
  Vector initial_state;
  Index time = 0;
  /// The comparison, as the specification writes it.
  std::string comparison;
  /// That comparison and time, among all that it takes to break the property.
  std::vector<Failure> failures;
  /// The property's, for writing these times.
  Clock clock;
};

/// What one known plant does with one property.
struct Decision {
  Verdict verdict = Verdict::undecided;
  /// Present exactly when it is undecided.
  std::optional<Obstacle> reason;
  /// The least slack of any comparison under the worst input. Absent when the property is not
  /// convex, or has no comparison.
  std::optional<double> margin;
  /// A violation; or the worst case of a convex property that holds.
  std::optional<Witness> witness;
  /// Sentences for the user: why it is undecided, or that it holds trivially.
  std::vector<std::string> notes;
};

/// Decides a property for the plant with this response, over all inputs and initial states.
/// For many responses, use a Decider.
[[nodiscard]] Decision decide(const Specification& spec, const Property& property,
                              const ResponseLayout& layout, const Vector& response,
                              std::uint64_t budget = default_budget);

/// The same for the declared model with parameters theta.
[[nodiscard]] Decision check(const Specification& spec, const Property& property,
                             const Vector& theta, std::uint64_t budget = default_budget);

}  // namespace ltlpc::compiler
