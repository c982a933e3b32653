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
  free(Eigen::all, designed_signals(spec)) = designed;
  return free;
}

Rows expected_disturbances(const Specification& spec, std::span<const Record> records, Index rows) {
  Rows moves = Rows::Zero(rows, std::ssize(spec.seen().inputs));
  const std::vector<Index> designed = designed_signals(spec);
  if (records.empty() || std::ssize(designed) == moves.cols()) return moves;
  for (std::size_t r = records.size() - 1; rows > 0;
       r = (r + records.size() - 1) % records.size()) {
    const Index count = std::min(rows, records[r].rows());
    moves.middleRows(rows -= count, count) =
        logged_free_signals(spec, records[r]).bottomRows(count) - all_at_rest(spec, count);
  }
  moves(Eigen::all, designed).setZero();
  return moves;
}

}  // namespace ltlpc::runtime
