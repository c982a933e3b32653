#include "ltlpc/runtime/free_signals.hpp"

#include <algorithm>

#include "ltlpc/compiler/loop.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Loop;
using compiler::Specification;

/// With no other free signal, a file has to have the unrecorded disturbances.
bool is_optional(const Specification& spec, std::size_t free) {
  return spec.loop && !spec.loop->entries[free].is_recorded() &&
         std::ranges::any_of(spec.loop->entries, &Loop::Entry::is_recorded);
}

Specification with_no_inputs(const Specification& spec) {
  Specification bare{.source = spec.source, .outputs = spec.outputs};
  bare.records = spec.records;
  return bare;
}

Rows all_at_rest(const Specification& spec, Index rows) {
  return spec.seen().rest().transpose().replicate(rows, 1);
}

void take_setpoint(const Record& record, Index setpoint, Rows& free, Index column) {
  if (setpoint >= record.setpoints.cols()) return;
  const auto given = record.setpoints.col(setpoint);
  free.col(column) = given.array().isNaN().select(free.col(column), given);
}

}  // namespace

Rows logged_free_signals(const Specification& spec, const Record& record) {
  if (!compiler::is_rewired(spec)) return record.inputs;
  Rows free = all_at_rest(spec, record.rows());
  for (Index f = 0; f < free.cols(); ++f) {
    const auto [kind, signal] = spec.loop->entries[f];
    if (kind == Loop::Entry::Kind::input) free.col(f) = record.inputs.col(signal);
    if (kind == Loop::Entry::Kind::setpoint) take_setpoint(record, signal, free, f);
  }
  return free;
}

Specification for_free_signals(const Specification& spec) {
  Specification free = with_no_inputs(spec);
  for (std::size_t f = 0; f < spec.seen().inputs.size(); ++f)
    (is_optional(spec, f) ? free.setpoints : free.inputs).push_back(spec.seen().inputs[f]);
  return free;
}

Rows free_signals(const Specification& spec, Record record) {
  if (!compiler::is_rewired(spec)) return std::move(record.inputs);
  Rows free = all_at_rest(spec, record.rows());
  for (Index f = 0, needed = 0; f < free.cols(); ++f) {
    if (is_optional(spec, f)) take_setpoint(record, f - needed, free, f);
    if (!is_optional(spec, f)) free.col(f) = record.inputs.col(needed++);
  }
  return free;
}

std::optional<Index> plant_input(const Specification& spec, Index free) {
  if (!spec.loop) return free;
  const auto [kind, signal] = spec.loop->entries[free];
  return kind == Loop::Entry::Kind::input ? std::optional(signal) : std::nullopt;
}

std::vector<Index> designed_signals(const Specification& spec) {
  std::vector<Index> designed;
  for (Index f = 0; f < std::ssize(spec.seen().inputs); ++f) {
    if (spec.seen().inputs[f].role == compiler::Input::Role::set) designed.push_back(f);
  }
  return designed;
}

Specification for_designed_signals(const Specification& spec) {
  Specification designed = with_no_inputs(spec);
  for (const Index f : designed_signals(spec)) designed.inputs.push_back(spec.seen().inputs[f]);
  return designed;
}

Rows with_disturbances_at_rest(const Specification& spec, const Rows& designed) {
  Rows free = all_at_rest(spec, designed.rows());
  free(Eigen::indexing::all, designed_signals(spec)) = designed;
  return free;
}

std::vector<Index> recorded_disturbances(const Specification& spec) {
  std::vector<Index> recorded;
  for (Index f = 0; f < std::ssize(spec.seen().inputs); ++f) {
    if (spec.seen().inputs[f].role == compiler::Input::Role::disturbance && plant_input(spec, f))
      recorded.push_back(f);
  }
  return recorded;
}

Rows expected_disturbances(const Specification& spec, std::span<const Record> records) {
  constexpr Index most = 4096;
  const std::vector<Index> recorded = recorded_disturbances(spec);
  if (recorded.empty()) return {};
  Rows moves = Rows::Zero(most, std::ssize(spec.seen().inputs));
  Index left = most;
  for (auto record = records.rbegin(); record != records.rend() && left > 0; ++record) {
    const Index count = std::min(left, record->rows());
    const Rows own =
        logged_free_signals(spec, *record).bottomRows(count) - all_at_rest(spec, count);
    moves(Eigen::seqN(left -= count, count), recorded) = own(Eigen::indexing::all, recorded);
  }
  return moves.bottomRows(most - left);
}

void write_record(std::ostream& out, const Specification& spec, const Record& record,
                  const solver::Execution& execution) {
  if (record.setpoints.size() == 0)
    return write_csv(out, spec, record.inputs, record.outputs, execution);
  Specification logged = spec;
  logged.outputs.append_range(spec.setpoints);
  Rows readings(record.rows(), logged.outputs.size());
  readings << record.outputs, record.setpoints;
  write_csv(out, logged, record.inputs, readings, execution);
}

}  // namespace ltlpc::runtime
