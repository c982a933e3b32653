#include "ltlpc/compiler/check.hpp"

#include <array>
#include <limits>

#include "ltlpc/compiler/decider.hpp"
#include "ltlpc/compiler/loop_decider.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "physical/large_start.hpp"

namespace ltlpc::compiler {

namespace {

/// A shorter horizon is not worth cutting, and keeps its ties exact. With many states, the lag
/// costs more to find than a convex property's response, up to a longer one.
constexpr Index horizon_worth_cutting = 2000;
constexpr Index many_states = 48;
constexpr Index horizon_worth_many_states = 200'000;
/// Numbers in a free response that are not worth holding.
constexpr Index large_start = 10'000;

std::optional<Index> settling_for(const Specification& spec, const Property& property,
                                  const Plant& plant) {
  constexpr double rounding = std::numeric_limits<double>::epsilon();
  if (property.is_endless()) return settling_seen(spec, property, plant, rounding, {});
  const Index states = plant.parts.empty() ? 0 : plant.parts.front().states();
  const bool is_costly = states > many_states && property.is_convex();
  const bool cuts =
      property.horizon > (is_costly ? horizon_worth_many_states : horizon_worth_cutting);
  return cuts ? settling_seen(spec, property, plant, rounding, property.horizon) : std::nullopt;
}

}  // namespace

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
  const Plant plant = spec.plant("`check`", theta);
  const std::optional<Index> settling = settling_for(spec, property, plant);
  const Index states = spec.initial_set.dimension();
  Decision decision;
  if (property.is_convex() && states > 2 &&
      states * settling.value_or(property.horizon) > large_start) {
    decision = decide_large_start(spec, property, plant, settling, budget);
  } else {
    const ResponseLayout layout = response_layout(spec, property, settling);
    decision = decide(spec, property, layout, plant.response(layout), budget);
  }
  if (const std::string note = origin_note(spec); !note.empty()) decision.notes.push_back(note);
  return decision;
}

std::string origin_note(const Specification& spec) {
  if (!spec.declares_initial || spec.rest().isZero(0)) return {};
  return "The state x, and so `initial`, counts from the steady state at rest, since the model "
         "acts on u - rest(u). If it should count from 0, as in x' = Ax + Bu, leave `rest` out.";
}

}  // namespace ltlpc::compiler
