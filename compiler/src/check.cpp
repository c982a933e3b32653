#include "ltlpc/compiler/check.hpp"

#include <array>

#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/loop_decider.hpp"
#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {

std::string_view to_string(Verdict verdict) {
  constexpr std::array names{"holds", "violated", "undecided", "misfit"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view to_string(Obstacle obstacle) {
  constexpr std::array names{"budget", "rounding", "vacuous", "saturation"};
  return names.at(static_cast<std::size_t>(obstacle));
}

Decision decide(const Specification& spec, const Property& property, const ResponseLayout& layout,
                const Vector& response, std::uint64_t budget) {
  Decision decision = Decider(spec, property, layout).explain(response, budget);
  if (decision.verdict != Verdict::violated &&
      is_vacuous(spec, property, layout, {&response, 1}, budget / 5)) {
    return {.reason = Obstacle::vacuous,
            .notes = {"Undecided, because no admissible input meets the premise for this plant, so "
                      "nothing was tested. Check the premise and the input ranges."}};
  }
  for (std::string& note : unmet_premises(spec, property, layout, {&response, 1}, budget / 5)) {
    decision.notes.push_back(std::move(note));
  }
  return decision;
}

Decision check(const Specification& spec, const Property& property, const Vector& theta,
               std::uint64_t budget) {
  if (needs_loop(spec, property)) return check_loop(spec, property, theta, budget);
  const Model& model = spec.declared_model("`check`", theta);
  const ResponseLayout layout = response_layout(spec, property, std::array{&model});
  return decide(spec, property, layout, model.response(layout)(theta), budget);
}

}  // namespace ltlpc::compiler
