#include <fmt/format.h>

#include <algorithm>

#include "job.hpp"
#include "json.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "witness_text.hpp"

namespace ltlpc::cli {
namespace {

using compiler::Decision;
using compiler::Verdict;

std::string as_text(const Job& job, const std::vector<Decision>& decisions) {
  const compiler::Specification& spec = job.spec;
  std::string text;
  for (std::size_t i = 0; i < decisions.size(); ++i) {
    const Decision& decision = decisions[i];
    text += fmt::format("{}: {}{}\n", spec.properties[i].name, job.host.styled(decision.verdict),
                        decision.margin ? fmt::format(", margin {:.6g}", *decision.margin) : "");
    if (decision.witness) {
      text += indented(describe(spec, *decision.witness, decision.verdict == Verdict::violated));
    }
    text += indented(decision.notes);
  }
  return text;
}

Json as_json(const compiler::Specification& spec, const std::vector<Decision>& decisions) {
  Json properties = Json::array();
  for (std::size_t i = 0; i < decisions.size(); ++i) {
    const Decision& decision = decisions[i];
    properties.push_back({{"name", spec.properties[i].name},
                          {"verdict", to_string(decision.verdict)},
                          {"reason", decision.reason ? Json(to_string(*decision.reason)) : Json()},
                          {"margin", json_number(decision.margin)},
                          {"witness", decision.witness ? json_witness(*decision.witness) : Json()},
                          {"notes", decision.notes}});
  }
  return {{"properties", properties}};
}

/// The first violation; failing that, the first worst case.
void write_witness(const Job& job, const std::vector<Decision>& decisions) {
  const auto chosen = std::ranges::max_element(decisions, {}, [](const Decision& decision) {
    return std::pair(decision.witness.has_value(), decision.verdict == Verdict::violated);
  });
  if (!chosen->witness)
    return job.host.tell("No witness is written: no input was found that breaks a property.");
  job.emit(job.arguments.witness, runtime::to_csv(job.spec.seen(), chosen->witness->inputs));
  if (decisions.size() > 1 || chosen->verdict != Verdict::violated) {
    job.host.tell(
        fmt::format("The witness file holds the input that {} `{}`.",
                    chosen->verdict == Verdict::violated ? "breaks" : "comes closest to breaking",
                    job.spec.properties[chosen - decisions.begin()].name));
  }
}

}  // namespace

int check_command(Job& job) {
  std::vector<Decision> decisions;
  std::vector<Verdict> verdicts;
  for (const compiler::Property& property : job.spec.properties) {
    // A loop of one lets the search be stopped.
    job.execution.for_each(1, [&](std::size_t) {
      decisions.push_back(compiler::check(job.spec, property, to_vector(job.arguments.theta)));
    });
    verdicts.push_back(decisions.back().verdict);
  }
  job.result.json = [&job, decisions] { return as_json(job.spec, decisions); };
  job.result.text = [&job, decisions](std::ostream& out) { out << as_text(job, decisions); };
  job.emit_result();
  if (!job.arguments.witness.empty()) write_witness(job, decisions);
  return exit_code(verdicts);
}

}  // namespace ltlpc::cli
