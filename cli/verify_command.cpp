#include "ltlpc/compiler/loop.hpp"
#include "verification_output.hpp"

namespace ltlpc::cli {

int verify_command(Job& job) {
  if (job.spec.loop) job.spec.loop->require_tuned();
  return present(job, {runtime::decide(job.spec, job.identified(), job.verify_options())});
}

}  // namespace ltlpc::cli
