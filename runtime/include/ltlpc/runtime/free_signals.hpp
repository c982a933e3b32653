#pragma once

#include <span>
#include <vector>

#include "ltlpc/runtime/record_io.hpp"

/// The free signals are spec.seen().inputs. Files and records hold only some of them.
namespace ltlpc::runtime {

/// Those of a record of the plant. One that it does not hold is at rest.
[[nodiscard]] Rows logged_free_signals(const compiler::Specification& spec, const Record& record);

/// The specification by which a file of them is read for a simulation. A disturbance that is not
/// recorded is a setpoint in it, since its column is optional too.
[[nodiscard]] compiler::Specification for_free_signals(const compiler::Specification& spec);
/// The free signals in a record that was read by that. One with no column is at rest.
[[nodiscard]] Rows free_signals(const compiler::Specification& spec, Record record);

/// The plant's input that a free signal is, if it is one.
[[nodiscard]] std::optional<Index> plant_input(const compiler::Specification& spec, Index free);

/// Those that an experiment sets, which are all but the disturbances.
[[nodiscard]] std::vector<Index> designed_signals(const compiler::Specification& spec);
/// The specification by which a file of those is written and read.
[[nodiscard]] compiler::Specification for_designed_signals(const compiler::Specification& spec);
/// The free signals, with these as the designed ones and the disturbances at rest.
[[nodiscard]] Rows with_disturbances_at_rest(const compiler::Specification& spec,
                                             const Rows& designed);
/// The disturbances that records hold.
[[nodiscard]] std::vector<Index> recorded_disturbances(const compiler::Specification& spec);
/// How far from rest those were in the records' last few thousand rows; the other free signals are
/// 0. Empty if there is no such disturbance, or no record.
[[nodiscard]] Rows expected_disturbances(const compiler::Specification& spec,
                                         std::span<const Record> records);

/// A record as CSV. The setpoints come last, so that a reader who goes by position finds the rest.
void write_record(std::ostream& out, const compiler::Specification& spec, const Record& record,
                  const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
