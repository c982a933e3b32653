#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "design_options.hpp"
#include "json.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

using runtime::Design;
using runtime::Verdict;

void add_errors(Json& object, const runtime::DecisionError& wrong) {
  object["error_now"] = json_number(wrong.now);
  object["error_after"] = json_number(wrong.after);
  object["standard_error"] = wrong.now ? Json(wrong.error) : Json();
}

Json as_json(const Design& design, const compiler::Specification& spec, bool with_inputs) {
  Json document{{"rows", design.inputs.rows()}};
  add_errors(document, design.wrong);
  for (const Design::Property& property : design.properties) {
    Json entry{{"name", property.name},
               {"verdict", to_string(property.verdict)},
               {"reason", json_reason(property.reason)}};
    add_errors(entry, property.wrong);
    document["properties"].push_back(std::move(entry));
  }
  document["expected"] = Json::array();
  for (std::size_t o = 0; o < design.expected.size(); ++o) {
    document["expected"].push_back({{"output", spec.seen().outputs[o].name},
                                    {"lowest", json_number(design.expected[o].lowest)},
                                    {"highest", json_number(design.expected[o].highest)}});
  }
  document["notes"] = design.notes;
  document["names"] = {{"inputs", json_names(runtime::for_designed_signals(spec).inputs)}};
  document["period"] = json_number(spec.records.sample_period());
  if (with_inputs) document["inputs"] = json_rows(design.inputs);
  return document;
}

std::string percent(std::optional<double> chance) {
  if (!chance) return "unknown";
  return *chance < 1e-3 ? "below 0.1%" : fmt::format("{:.1f}%", 100 * *chance);
}

std::string as_text(const Design& design, const Job& job, bool to_file) {
  std::string text = fmt::format("Experiment of {}", grammar::counted(design.inputs.rows(), "row"));
  if (!job.clock.unit.empty()) text += fmt::format(" ({})", job.clock(design.inputs.rows()));
  if (to_file) text += ", written to " + grammar::printable(job.arguments.output);
  text += ".\n";
  for (const Design::Property& property : design.properties) {
    if (!property.wrong.now) continue;
    text += fmt::format("{}: {}; chance of a wrong decision {} now, {} afterwards\n", property.name,
                        to_string(property.verdict), percent(property.wrong.now),
                        percent(property.wrong.after));
  }
  for (std::size_t o = 0; o < design.expected.size(); ++o) {
    const auto [lowest, highest] = design.expected[o];
    // Enough digits to show the range's width, however far it lies from 0.
    const double excess = std::log10(std::max(-lowest, highest) / (highest - lowest));
    const int digits = 4 + (excess > 0 && excess < 12 ? static_cast<int>(excess) : 0);
    text += fmt::format("Expected range of {}: {:.{}g} to {:.{}g} (95% at each end, noise aside)\n",
                        job.spec.seen().outputs[o].name, lowest, digits, highest, digits);
  }
  for (const std::string& note : design.notes) text += note + '\n';
  return text;
}

/// Records may be too poor to identify a plant from, which `design` allows for.
Design designed(const Job& job) {
  const runtime::DesignOptions options = design_options(job);
  const bool saved = !job.arguments.identified.empty();
  if (job.arguments.evaluate.empty()) {
    return saved ? runtime::design_for(job.spec, job.identified(), options)
                 : runtime::design(job.spec, job.read_records(), options);
  }
  const Rows inputs = job.read_inputs(job.arguments.evaluate);
  return saved ? runtime::evaluate_for(job.spec, job.identified(), inputs, options)
               : runtime::evaluate(job.spec, job.read_records(), inputs, options);
}

}  // namespace

runtime::DesignOptions design_options(const Job& job) {
  using enum runtime::Criterion;
  const Arguments& arguments = job.arguments;
  runtime::DesignOptions options{.rows = arguments.length,
                                 .hold = arguments.hold,
                                 .verify = job.verify_options(),
                                 .may_exceed = arguments.may_exceed,
                                 .further_bounds = job.all_properties};
  options.criterion = arguments.criterion == "relaxed"     ? relaxed
                      : arguments.criterion == "d-optimal" ? d_optimal
                                                           : decision;
  if (arguments.signal == "multisine") {
    options.multisine = {arguments.fundamental, arguments.harmonics};
  }
  for (const auto& [input, lower, upper] : arguments.limits) {
    options.ranges.push_back({input, lower, upper});
  }
  return options;
}

int design_command(Job& job) {
  const Arguments& arguments = job.arguments;
  const bool scoring = !arguments.evaluate.empty();
  if (!scoring && arguments.length == 0) {
    throw std::invalid_argument(
        "`design` needs --length ROWS to choose an input, or --evaluate FILE to score one");
  }
  const Design design = designed(job);
  const compiler::Specification set = runtime::for_designed_signals(job.spec);

  const bool to_file = !arguments.output.empty() && arguments.output != "-";
  const bool to_stream = !scoring && !to_file;
  if (to_file || (to_stream && !arguments.json())) {
    job.emit(arguments.output, runtime::to_csv(set, design.inputs));
  }
  const std::string text = as_text(design, job, to_file);
  job.result.json = [=, &job] { return as_json(design, job.spec, to_stream); };
  job.result.text = [=](std::ostream& out) { out << text; };
  to_stream && !arguments.json() ? job.host.relay(text) : job.emit_result();
  if (!arguments.plot.empty()) {
    const compiler::Clock clock =
        clock_for(job.spec.records.sample_period(), design.inputs.rows(), job.clock);
    job.emit(arguments.plot, sheet(input_charts(set, design.inputs, "Experiment", clock), 1));
  }
  const auto misfit =
      std::ranges::find(design.properties, Verdict::misfit, &Design::Property::verdict);
  return misfit == design.properties.end() ? 0 : exit_code({&misfit->verdict, 1});
}

}  // namespace ltlpc::cli
