#include "ltlpc/runtime/saved_plant.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {

int identify_command(const Job& job) {
  std::vector<runtime::Record> unused = job.read_unused_records();
  const runtime::Verification result =
      runtime::decide(job.spec, job.identified(), job.verify_options());
  const runtime::Identified& plant = result.posterior;
  std::vector<runtime::Validation> validations;
  for (runtime::Record& record : unused) {
    validations.push_back(runtime::validation(job.spec, plant, std::move(record)));
  }
  if (!job.arguments.save.empty()) {
    emit(job.arguments.save, [&](std::ostream& out) { runtime::save_plant(out, job.spec, plant); });
  }
  return present(job, {.verification = result, .validations = validations});
}

}  // namespace ltlpc::cli
