#pragma once

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

/// The records as the loop's own, for the Refuter: with the signals of spec.seen(). Where another
/// controller than the declared one ran, the free signals are infinite, and so not admissible.
struct LoopRecords {
  /// It has records and a summary alone; and no record if none can speak of the property.
  Identified logged;
  /// Probable rest values, as rest_levels() gives them.
  Rows rests;
  /// The most by which the loop scales the white noise of each of the plant's outputs, one a
  /// column, on its way to each signal.
  Matrix noise_gains;
};

[[nodiscard]] LoopRecords loop_records(const compiler::Specification& spec,
                                       const compiler::Property& property, const Identified& plant,
                                       std::uint64_t seed);

}  // namespace ltlpc::runtime
