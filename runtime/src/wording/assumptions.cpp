#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

std::vector<std::string> assumptions(const compiler::Specification& spec,
                                     const runtime::Identified& plant) {
  std::vector<std::string> lines{fmt::format(
      "The verdict is about the noise-free output of a {} model, started {}.",
      spec.declares_dynamics() || spec.linear ? "linear" : "linear or mildly curved",
      spec.initial_set.dimension() > 0 ? "from any declared initial state" : "at rest")};
  if (compiler::has_controller(spec))
    lines.emplace_back("It runs under the declared controller, and the loop has settled by t = 0.");
  if (spec.loop && std::ssize(spec.seen().outputs) > spec.loop->signals)
    lines.emplace_back("Under `measured` the noise is on, and the chance is over it too.");
  if (const std::string note = compiler::origin_note(spec); !note.empty()) lines.push_back(note);
  const std::string model = model_name(spec, plant.blocks.front().members.front());
  if (plant.records->empty()) {
    lines.push_back(fmt::format("There is no record: it rests on {}{} alone.", model,
                                spec.prior                ? " and the declared prior"
                                : spec.parameters.empty() ? ""
                                                          : " and the parameters' ranges"));
    return lines;
  }
  using Loop = compiler::RecordSettings::Loop;
  for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
    if (plant.summary.inputs[i].levels != 2) continue;
    lines.push_back(
        fmt::format("{} was tested at two levels only, which cannot show whether it acts linearly "
                    "between them.",
                    spec.inputs[i].name));
  }
  std::vector<std::string> declared;
  std::vector<std::string> learned;
  if (spec.linear) declared.emplace_back("linearity over the ranges");
  if (spec.declares_dynamics()) declared.push_back(model);
  if (!spec.declares_dynamics()) learned.emplace_back("the model");
  if (!spec.parameters.empty()) {
    declared.emplace_back("the parameters' ranges");
    learned.emplace_back("the parameters");
  }
  if (spec.prior) declared.emplace_back("the prior");
  if (spec.coloured_noise) declared.emplace_back("slow wandering that is no part of a requirement");
  if (spec.noise) {
    declared.emplace_back(spec.noise->variance ? "white noise of known level" : "white noise");
  }
  if (!spec.noise || !spec.noise->variance) {
    learned.emplace_back(spec.noise ? "the noise's level" : "the noise's level and colour");
  }
  if (spec.records.start_at_rest) declared.emplace_back("records that start at rest");
  if (!spec.records.start_at_rest) learned.emplace_back("each record's start");
  if (spec.records.loop == Loop::open) declared.emplace_back("records in open loop");
  if (spec.records.loop == Loop::closed && !compiler::has_controller(spec))
    declared.emplace_back("records under feedback");
  if (!declared.empty()) {
    lines.push_back(fmt::format("Taken as declared: {}.", fmt::join(declared, ", ")));
  }
  if (!learned.empty()) {
    lines.push_back(fmt::format("Counted as uncertain: {}.", fmt::join(learned, ", ")));
  }
  return lines;
}

}  // namespace ltlpc::wording
