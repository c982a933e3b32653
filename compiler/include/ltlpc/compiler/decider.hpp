#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ltlpc/compiler/check.hpp"

namespace ltlpc::compiler {

/// Decides one property for one response after another, over all inputs and initial states.
///
/// It keeps the counterexamples and certificates of earlier responses and verifies them against
/// each new one, so similar responses are cheap. What it keeps never changes a `holds` or a
/// `violated`; it does change the work, and which witness is found. To get the same bytes on any
/// number of threads, give each of a fixed number of tasks its own copy.
class Decider {
 public:
  /// The specification and the property must outlive it and its copies.
  Decider(const Specification& spec, const Property& property, const ResponseLayout& layout);
  Decider(const Decider& other);
  Decider& operator=(const Decider&) = delete;
  ~Decider();

  /// `undecided` if the budget does not suffice.
  [[nodiscard]] Verdict verdict(const Vector& response, std::uint64_t budget = default_budget);
  /// The verdict, the margin and a witness, though not always the shortest.
  [[nodiscard]] Decision examine(const Vector& response, std::uint64_t budget = default_budget);
  /// The same with the earliest violation that can be found, and its explanation among the notes.
  [[nodiscard]] Decision explain(const Vector& response, std::uint64_t budget = default_budget);

  /// Why the last verdict was `undecided`, as a clause.
  [[nodiscard]] const std::string& obstacle() const;
  /// The steps of all verdicts so far.
  [[nodiscard]] std::uint64_t work() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Whether the property is PREMISE -> CONCLUSION and, provably, no admissible input meets that
/// premise for any of these responses. A premise that no plant could meet is refused earlier, by
/// parse_specification.
[[nodiscard]] bool is_vacuous(const Specification& spec, const Property& property,
                              const ResponseLayout& layout, std::span<const Vector> responses,
                              std::uint64_t budget = default_budget / 5);

/// A sentence for each implication whose premise no admissible input meets, for any of these
/// responses, at any time when it is asked.
[[nodiscard]] std::vector<std::string> unmet_premises(const Specification& spec,
                                                      const Property& property,
                                                      const ResponseLayout& layout,
                                                      std::span<const Vector> responses,
                                                      std::uint64_t budget = default_budget / 5);

/// The closure of the responses for which a witness's failures on outputs all happen. Of
/// very many failures, it takes an even sample.
[[nodiscard]] solver::Polyhedron responses_broken_by(const Specification& spec,
                                                     const Property& property,
                                                     const ResponseLayout& layout,
                                                     const Witness& witness);

}  // namespace ltlpc::compiler
