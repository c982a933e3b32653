#include "job.hpp"
#include "json.hpp"
#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/simulate.hpp"
#include "terminal.hpp"

namespace ltlpc::cli {

int simulate_command(const Job& job) {
  const Arguments& arguments = job.arguments;
  const Vector theta = to_vector(arguments.theta);
  std::ignore = job.spec.plant("`simulate`", theta);
  runtime::SimulateOptions options{.initial_state = to_vector(arguments.initial_state)};
  if (!arguments.no_noise) options.noise_seed = arguments.seed;
  if (options.noise_seed && job.spec.noise && !job.spec.noise->variance) {
    tell("The noise level is not declared, so the record is free of noise.");
  }
  const runtime::Record record =
      runtime::simulate(job.spec, theta, job.read_inputs(arguments.records.front()), options);

  if (!arguments.json() || !arguments.output.empty()) {
    emit(arguments.output,
         [&](std::ostream& out) { runtime::write_record(out, job.spec, record, job.execution); });
  }
  if (arguments.json()) {
    Json document{{"rows", record.rows()}};
    if (arguments.output.empty()) {
      document["inputs"] = json_rows(record.inputs);
      document["outputs"] = json_rows(record.outputs);
      if (!job.spec.setpoints.empty()) document["setpoints"] = json_rows(record.setpoints);
    }
    print(dump(document));
  }
  return 0;
}

}  // namespace ltlpc::cli
