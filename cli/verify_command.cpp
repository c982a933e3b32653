#include "ltlpc/runtime/wording.hpp"
#include "terminal.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {

int verify_command(const Job& job) {
  runtime::Identified plant = runtime::identify(job.spec, job.read_records(), job.execution);
  for (const runtime::Repeat& repeat : plant.repeats) tell(wording::repeated(repeat));
  return present(job, {runtime::decide(job.spec, std::move(plant), job.verify_options())});
}

}  // namespace ltlpc::cli
