#include "verification_output.hpp"

namespace ltlpc::cli {

int verify_command(const Job& job) {
  return present(job, {runtime::decide(job.spec, job.identified(), job.verify_options())});
}

}  // namespace ltlpc::cli
