#include "verification_output.hpp"

namespace ltlpc::cli {

int verify_command(const Job& job) {
  const std::vector<runtime::Record> records = job.read_records();
  const runtime::Verification verification =
      runtime::verify(job.spec, records, job.verify_options());
  return present(job, {verification, records});
}

}  // namespace ltlpc::cli
