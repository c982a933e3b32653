#include "ltlpc/runtime/tune.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {

int tune_command(Job& job) {
  runtime::require_tunables(job.spec);
  const runtime::Tuning tuning = runtime::tune(job.spec, job.identified(), job.verify_options());
  job.spec = tuning.spec;
  return present(job, {.verification = tuning.verification, .tuning = tuning});
}

}  // namespace ltlpc::cli
