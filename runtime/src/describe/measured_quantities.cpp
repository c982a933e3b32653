#include <algorithm>
#include <numeric>

#include "decide/history.hpp"
#include "decide/loop/loop_records.hpp"
#include "ltlpc/runtime/diagnostics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Quantity;

/// rest(y) and final(y) are not measured, so they are the plant's.
Vector measure(const compiler::Specification& spec, const Identified& plant, const Vector& rests,
               const Quantity& quantity, std::size_t number) {
  using Kind = compiler::Term::Kind;
  const Record& record = plant.records->at(number);
  const Vector rest = spec.rest();
  Vector values = Vector::Constant(record.rows(), quantity.shift);
  for (const auto& [kind, signal, lag, coefficient] : quantity.terms) {
    const Index reached = std::max<Index>(record.rows() - lag, 0);
    auto later = values.tail(reached).array();
    if (kind == Kind::swing || kind == Kind::offset) {
      const Vector& levels = plant.summary.outputs[signal].levels;
      const double level =
          rests[signal] + (levels.size() > 0 ? levels[static_cast<Index>(number)] : 0);
      if (kind == Kind::offset) later += coefficient * level;
      if (kind == Kind::swing)
        later += coefficient * (record.outputs.col(signal).head(reached).array() - level);
    }
    for (Index i = 0; i < rest.size(); ++i) {
      if (kind != Kind::final && !(kind == Kind::input && i == signal)) continue;
      const auto [low, high] =
          kind == Kind::final ? gain_range(plant, signal, i) : std::array{1.0, 1.0};
      later += coefficient * std::midpoint(low, high) *
               (record.inputs.col(i).head(reached).array() - rest[i]);
    }
    values.head(record.rows() - reached).setConstant(NAN);
    for (const Index row : record.breaks)
      values.segment(row, std::min(lag, record.rows() - row)).setConstant(NAN);
  }
  std::ranges::replace_if(values, [](double value) { return std::isinf(value); }, NAN);
  return values;
}

}  // namespace

std::vector<MeasuredQuantity> measured_quantities(const compiler::Specification& spec,
                                                  const compiler::Property& property,
                                                  const Identified& plant,
                                                  const Assessment& assessment, std::size_t most,
                                                  std::uint64_t seed) {
  if (plant.records->empty()) return {};
  const bool in_loop = assessment.loop.has_value();
  const LoopRecords closed = in_loop ? loop_records(spec, property, plant, seed) : LoopRecords{};
  const Identified& logged = in_loop ? closed.logged : plant;
  const compiler::Specification& seen = in_loop ? spec.seen() : spec;
  const Vector rests = (in_loop ? closed.rests : rest_levels(spec, plant, seed)).row(0);
  std::vector<Quantity> limited = compiler::quantities(seen, property);
  std::erase_if(limited, [](const Quantity& quantity) { return !quantity.involves_output(); });
  std::vector<std::size_t> order(logged.records->size());
  std::ranges::iota(order, 0);
  if (const auto& refutation = assessment.refutation) {
    std::ranges::stable_partition(order,
                                  [&](std::size_t r) { return r == refutation->rows.record; });
    std::ranges::stable_partition(limited, [&](const Quantity& quantity) {
      return std::ranges::contains(quantity.limits, refutation->node, &Quantity::Limit::node);
    });
  }
  std::vector<MeasuredQuantity> found;
  for (const std::size_t record : order) {
    for (const Quantity& quantity : limited) {
      if (found.size() == most) return found;
      Vector values = measure(seen, logged, rests, quantity, record);
      if (!values.array().isNaN().all()) found.push_back({quantity, record, std::move(values)});
    }
  }
  return found;
}

}  // namespace ltlpc::runtime
