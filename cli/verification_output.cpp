#include "verification_output.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "json.hpp"
#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/loop_wording.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/record_wording.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "pictures/report.hpp"
#include "witness_text.hpp"

namespace ltlpc::cli {
namespace {

using grammar::counted;
using runtime::Assessment;
using runtime::Check;

bool identifies(const Job& job) { return job.arguments.command == "identify"; }

std::string as_text(const Job& job, const Outcome& outcome) {
  const runtime::Verification& result = outcome.verification;
  std::string text;
  if (outcome.tuning) {
    text = fmt::format("In place of the `tunable` lines:\n\n{}\n\n",
                       fmt::join(wording::tuned_lines(*outcome.tuning), "\n"));
    const std::vector<std::string> outlook = wording::outlook(*outcome.tuning);
    if (!outlook.empty()) text += fmt::format("{}\n\n", fmt::join(outlook, "\n"));
  }
  for (std::size_t i = 0; i < result.properties.size(); ++i) {
    const Assessment& assessment = result.properties[i];
    text += fmt::format(
        "{}: {}\n{}", assessment.name, job.host.styled(assessment.verdict),
        indented(wording::explanation(job.spec, job.spec.properties[i], result.posterior,
                                      assessment, job.arguments.confidence)));
    if (assessment.counterexample && !job.arguments.witness.empty())
      text += indented(describe(job.spec, *assessment.counterexample));
    text += '\n';
  }
  if (result.loop) text += "The loop\n" + indented(wording::stability(*result.loop));
  if (!outcome.records().empty()) {
    const std::vector<std::string> failed = wording::concerns(result.checks);
    text +=
        fmt::format("Checks of the records: {} of {} pass\n{}",
                    result.checks.size() - failed.size(), result.checks.size(), indented(failed));
    Index rows = 0;
    for (const runtime::Record& record : outcome.records()) {
      rows += record.rows();
      // Those of a run are its own, one row for each of an input's.
      if (!outcome.experiments || wording::reading(record).size() > 1)
        text += fmt::format("Read {}\n{}", grammar::printable(record.name),
                            indented(wording::reading(record)));
    }
    text += fmt::format("Learned from {} in {}\n{}", counted(rows, "row"),
                        counted(std::ssize(outcome.records()), "record"),
                        indented(wording::lessons(job.spec, result.posterior, identifies(job))));
  }
  for (const runtime::Validation& own : outcome.validations) {
    text += fmt::format("Predicted from its inputs: {}\n{}", grammar::printable(own.record.name),
                        indented(wording::validation(job.spec, own)));
  }
  if (identifies(job)) return text;
  return fmt::format("{}Assumptions\n{}", text,
                     indented(wording::assumptions(job.spec, result.posterior)));
}

Json json_quantiles(const std::optional<std::array<double, 3>>& quantiles) {
  if (!quantiles) return {};
  return {{"q05", (*quantiles)[0]}, {"q50", (*quantiles)[1]}, {"q95", (*quantiles)[2]}};
}

Json json_promises(const Assessment& assessment) {
  Json list = Json::array();
  for (const compiler::Quantity& quantity : assessment.promises) {
    for (const compiler::Quantity::Limit& limit : quantity.limits) {
      list.push_back({{"quantity", quantity.name},
                      {"relation", limit.upper ? "<=" : ">="},
                      {"bound", limit.value}});
    }
  }
  return list;
}

Json json_span(const Outcome& outcome, const runtime::RowSpan& rows) {
  const runtime::Record& record = outcome.records()[rows.record];
  const auto [first, last] = std::minmax({record.file_row(rows.first), record.file_row(rows.last)});
  return {{"file", record.name}, {"first_row", first + 1}, {"last_row", last + 1}};
}

Json json_refutation(const Outcome& outcome, const std::optional<runtime::Refutation>& refutation) {
  if (!refutation) return {};
  Json entry = json_span(outcome, refutation->rows);
  entry["excess"] = refutation->excess;
  return entry;
}

/// A NaN is written as null.
Json json_assessment(const Job& job, const Outcome& outcome, const Assessment& assessment) {
  Json entry{{"name", assessment.name},
             {"verdict", to_string(assessment.verdict)},
             {"reason", json_reason(assessment.reason)},
             {"confidence", assessment.mass.inside},
             {"risk", assessment.mass.outside},
             {"error", assessment.mass.error},
             {"bound", assessment.mass.bound},
             {"margin", json_quantiles(assessment.margin)},
             {"input_scale", json_number(assessment.input_scale)},
             {"promises", json_promises(assessment)},
             {"refuted_by", json_refutation(outcome, assessment.refutation)},
             {"notes", assessment.notes}};
  // A report finds one for its own pictures.
  if (const auto& example = assessment.counterexample; example && !job.arguments.witness.empty()) {
    Json& witness = entry["witness"] = json_witness(example->witness);
    for (std::size_t block = 0; block < example->models.size(); ++block) {
      witness["models"].push_back({{"basis", wording::model_name(job.spec, example->models[block])},
                                   {"delay", job.spec.model ? job.spec.model->delay : 0},
                                   {"theta", json_list(example->parameters[block])}});
      if (const runtime::PhysicalPlant* physical = example->models[block].physical())
        witness["models"].back()["values"] = json_list(physical->values);
    }
  }
  return entry;
}

/// An infinite time is written as null.
Json json_modes(const runtime::PathSummary& path) {
  constexpr std::array kinds{"lag", "resonance", "growth", "feedthrough"};
  Json list = Json::array();
  for (const auto& [branch, share] : path.modes) {
    list.push_back({{"kind", kinds.at(static_cast<std::size_t>(branch.kind))},
                    {"share", share},
                    {"dead_time", std::max(0.0, branch.delay - 1)},
                    {"time_constant", branch.time_constant},
                    {"second_lag", branch.second_lag},
                    {"period", branch.period}});
  }
  return list;
}

Json json_summary(const compiler::Specification& spec, const Outcome& outcome) {
  const runtime::Summary& summary = outcome.verification.summary;
  const auto samples = [](std::optional<Index> count) { return count ? Json(*count) : Json(); };
  Json learned{{"period", json_number(summary.period)},
               {"inputs", Json::array()},
               {"outputs", Json::array()}};
  for (std::size_t i = 0; i < summary.inputs.size(); ++i) {
    learned["inputs"].push_back({{"name", spec.inputs[i].name},
                                 {"tested", {summary.inputs[i].lower, summary.inputs[i].upper}},
                                 {"levels", summary.inputs[i].levels}});
  }
  for (std::size_t k = 0; k < summary.parameters.size(); ++k) {
    learned["parameters"].push_back({{"name", spec.parameters[k].name},
                                     {"interval", json_quantiles(summary.parameters[k].quantiles)},
                                     {"informed", summary.parameters[k].informed}});
  }
  for (std::size_t o = 0; o < summary.outputs.size(); ++o) {
    const runtime::OutputSummary& output = summary.outputs[o];
    Json entry{{"name", spec.outputs[o].name}, {"noise", output.noise_level}, {"fit", output.fit}};
    for (std::size_t i = 0; i < output.paths.size(); ++i) {
      entry["paths"].push_back({{"input", spec.inputs[i].name},
                                {"gain", json_quantiles(output.paths[i].gain)},
                                {"delay", samples(output.paths[i].delay)},
                                {"settling_time", samples(output.paths[i].settling_time)}});
      if (spec.declares_dynamics()) continue;
      entry["paths"].back()["modes"] = json_modes(output.paths[i]);
      entry["paths"].back()["slowest_shown"] = output.paths[i].slowest_shown;
    }
    entry["set_aside"] = Json::array();
    for (const runtime::RowSpan& rows : output.set_aside) {
      entry["set_aside"].push_back(json_span(outcome, rows));
    }
    learned["outputs"].push_back(entry);
  }
  return learned;
}

void add_description(const compiler::Specification& spec, const Outcome& outcome, Json& document) {
  const runtime::Identified& plant = outcome.verification.posterior;
  document.erase("properties");
  for (std::size_t o = 0; o < spec.outputs.size(); ++o) {
    for (std::size_t i = 0; i < spec.inputs.size(); ++i) {
      const auto& modes = plant.summary.outputs[o].paths[i].modes;
      for (std::size_t m = 0; m < modes.size(); ++m) {
        const runtime::ModeSpread own = mode_spread(plant, static_cast<Index>(o), modes[m]);
        Json& entry = document["learned"]["outputs"][o]["paths"][i]["modes"][m];
        entry["chance"] = own.chance;
        entry["intervals"] = {{"dead_time", json_quantiles(own.dead_time)},
                              {"time_constant", json_quantiles(own.time_constant)},
                              {"second_lag", json_quantiles(own.second_lag)},
                              {"period", json_quantiles(own.period)},
                              {"damping", json_quantiles(own.damping)}};
      }
    }
  }
  const auto [A, B, C, D, offset] = runtime::state_space(spec, plant);
  document["state_space"] = {{"A", json_rows(A)},
                             {"B", json_rows(B)},
                             {"C", json_rows(C)},
                             {"D", json_rows(D)},
                             {"period", json_number(plant.summary.period)},
                             {"input_rest", json_list(spec.rest())},
                             {"output_rest", json_list(offset)}};
  for (const runtime::Validation& own : outcome.validations) {
    for (Index o = 0; o < own.fits.size(); ++o) {
      document["validation"].push_back({{"file", own.record.name},
                                        {"output", spec.outputs[o].name},
                                        {"fit", own.fits[o]},
                                        {"bias", own.biases[o]}});
    }
  }
}

/// A NaN or an infinite margin is written as null.
Json json_loop(const std::optional<runtime::LoopSummary>& found) {
  const runtime::LoopSummary loop = found.value_or(runtime::LoopSummary{{NAN, NAN, NAN}});
  return {{"stable", loop.stable.inside},
          {"error", loop.stable.error},
          {"bound", loop.stable.bound},
          {"gain_margin", json_quantiles(loop.gain_margin)},
          {"lower_gain_margin", json_quantiles(loop.lower_gain_margin)},
          {"phase_margin", json_quantiles(loop.phase_margin)}};
}

void add_tuning(const runtime::Tuning& tuning, Json& document) {
  for (const compiler::Tunable& tunable : tuning.spec.loop->tunables)
    document["tuned"][tunable.name] = tunable.value;
  Json conflict = Json::array();
  for (const std::size_t p : tuning.conflict) conflict.push_back(tuning.spec.properties[p].name);
  const bool is_clear = tuning.obstacle == runtime::Tuning::Obstacle::none;
  document["tuning"] = {{"confidence", tuning.joint.inside},
                        {"error", tuning.joint.error},
                        {"obstacle", is_clear ? Json() : Json(wording::code(tuning.obstacle))},
                        {"attainable", tuning.attainable},
                        {"conflict", conflict},
                        {"lines", wording::tuned_lines(tuning)}};
}

Json as_json(const Job& job, const Outcome& outcome) {
  const compiler::Specification& spec = job.spec;
  const runtime::Verification& result = outcome.verification;
  Json document = Json::object();
  if (spec.declares_dynamics()) {
    const solver::Gaussian posterior = result.posterior.parameters();
    document["parameters"] = spec.parameter_names();
    document["posterior"] = {{"mean", json_list(posterior.mean)},
                             {"covariance", json_rows(posterior.covariance())}};
  }
  for (const char* list : {"records", "checks", "properties"}) document[list] = Json::array();
  for (const runtime::Record& record : outcome.records()) {
    document["records"].push_back({{"file", record.name},
                                   {"rows", record.rows()},
                                   {"period", json_number(record.period)},
                                   {"notes", wording::reading(record)}});
  }
  for (const Check& check : result.checks) {
    document["checks"].push_back(
        {{"name", check.name}, {"status", wording::code(check.status)}, {"detail", check.detail}});
  }
  for (const Assessment& assessment : result.properties)
    document["properties"].push_back(json_assessment(job, outcome, assessment));
  document["learned"] = json_summary(spec, outcome);
  if (identifies(job)) add_description(spec, outcome, document);
  if (compiler::has_controller(spec) && !identifies(job)) document["loop"] = json_loop(result.loop);
  if (outcome.tuning) add_tuning(*outcome.tuning, document);
  if (outcome.experiments) document["experiments"] = *outcome.experiments;
  return document;
}

/// That of the property with the greatest risk.
void write_witness(const Job& job, const std::vector<Assessment>& assessments) {
  const auto chosen = std::ranges::max_element(assessments, {}, [](const Assessment& assessment) {
    return assessment.counterexample ? assessment.mass.outside : -1;
  });
  if (!chosen->counterexample)
    return job.host.tell(
        std::ranges::any_of(assessments, &Assessment::supported)
            ? "No witness is written: no probable plant was found that breaks a property."
            : "No witness is written, since the records support no verdict.");
  job.emit(job.arguments.witness,
           runtime::to_csv(job.spec.seen(), chosen->counterexample->witness.inputs));
  if (assessments.size() > 1)
    job.host.tell(fmt::format("The witness file holds the input that breaks `{}`.", chosen->name));
}

}  // namespace

int present(Job& job, Outcome found) {
  const auto kept = std::make_shared<const Outcome>(std::move(found));
  const Outcome& outcome = *kept;
  job.result.json = [&job, kept] { return as_json(job, *kept); };
  job.result.text = [&job, kept](std::ostream& out) { out << as_text(job, *kept); };
  job.result.report = [&job, kept](std::ostream& out) { out << report(job, *kept); };
  if (identifies(job)) {
    job.result.plant = [&job, kept](std::ostream& out) {
      runtime::save_plant(out, job.spec, kept->verification.posterior);
    };
  }
  if (!job.arguments.save.empty()) job.emit(job.arguments.save, job.result.plant);
  job.emit_result();
  if (!job.arguments.witness.empty()) write_witness(job, outcome.verification.properties);
  if (!job.arguments.report.empty()) job.emit(job.arguments.report, report(job, outcome));
  std::vector<compiler::Verdict> verdicts;
  for (const Assessment& assessment : outcome.verification.properties)
    verdicts.push_back(assessment.verdict);
  if (identifies(job) &&
      std::ranges::contains(outcome.verification.checks, runtime::Status::misfit, &Check::status)) {
    verdicts.push_back(compiler::Verdict::misfit);
  }
  return exit_code(verdicts);
}

}  // namespace ltlpc::cli
