#include "verification_output.hpp"

namespace ltlpc::cli {

int identify_command(Job& job) {
  std::vector<runtime::Record> unused = job.read_unused_records();
  Outcome outcome{runtime::decide(job.spec, job.identified(), job.verify_options())};
  for (runtime::Record& record : unused) {
    outcome.validations.push_back(
        runtime::validation(job.spec, outcome.verification.posterior, std::move(record)));
  }
  return present(job, std::move(outcome));
}

}  // namespace ltlpc::cli
