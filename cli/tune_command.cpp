#include "ltlpc/runtime/tune.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "terminal.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {

int tune_command(const Job& job) {
  runtime::require_tunables(job.spec);
  const runtime::Tuning tuning = runtime::tune(job.spec, job.identified(), job.verify_options());
  Job tuned = job;
  tuned.spec = tuning.spec;
  return present(tuned, {.verification = tuning.verification, .tuning = &tuning});
}

}  // namespace ltlpc::cli
