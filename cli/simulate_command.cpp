#include "job.hpp"
#include "json.hpp"
#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/simulate.hpp"

namespace ltlpc::cli {
namespace {

Json json_record(const Job& job, const runtime::Record& record) {
  const compiler::Specification& spec = job.spec;
  Json names{{"inputs", json_names(spec.inputs)}, {"outputs", json_names(spec.outputs)}};
  if (!spec.setpoints.empty()) names["setpoints"] = json_names(spec.setpoints);
  Json document{{"rows", record.rows()},
                {"period", json_number(spec.records.sample_period())},
                {"names", names}};
  if (!job.arguments.output.empty()) return document;
  // An object that grows copies its values.
  document.get_ref<Json::object_t&>().reserve(6);
  document["inputs"] = json_rows(record.inputs);
  document["outputs"] = json_rows(record.outputs);
  if (!spec.setpoints.empty()) document["setpoints"] = json_rows(record.setpoints);
  return document;
}

}  // namespace

int simulate_command(Job& job) {
  const Arguments& arguments = job.arguments;
  const Vector theta = to_vector(arguments.theta);
  std::ignore = job.spec.plant("`simulate`", theta);
  runtime::SimulateOptions options{.initial_state = to_vector(arguments.initial_state)};
  if (!arguments.no_noise) options.noise_seed = arguments.seed;
  if (options.noise_seed && job.spec.noise && !job.spec.noise->variance) {
    job.host.tell("The noise level is not declared, so the record is free of noise.");
  }
  const auto record = std::make_shared<const runtime::Record>(
      runtime::simulate(job.spec, theta, job.read_inputs(arguments.records.front()), options));

  job.result.json = [&job, record] { return json_record(job, *record); };
  job.result.text = [&job, record](std::ostream& out) {
    write_record(out, job.spec, *record, job.execution);
  };
  if (!arguments.json() || !arguments.output.empty()) job.emit(arguments.output, job.result.text);
  if (arguments.json()) job.emit_result();
  return 0;
}

}  // namespace ltlpc::cli
