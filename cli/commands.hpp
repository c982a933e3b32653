#pragma once

#include <exception>

#include "job.hpp"

namespace ltlpc::cli {

/// Runs the job's command, and returns the exit code.
int execute(Job& job);

/// What the user is told of an exception from any of this.
[[nodiscard]] std::string message_of(const std::exception& fault);

}  // namespace ltlpc::cli
