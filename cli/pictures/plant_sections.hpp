#pragma once

#include "pictures/html.hpp"
#include "verification_output.hpp"

/// The parts of a report that show the plant and its records, whatever the properties are.
namespace ltlpc::cli {

/// Each record's inputs, outputs and residuals; their correlation; and the validations.
void add_records(Html& page, const Job& job, const Outcome& outcome);

/// Each path's step response and frequency response.
void add_responses(Html& page, const Job& job, const Outcome& outcome);

}  // namespace ltlpc::cli
