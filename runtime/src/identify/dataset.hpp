#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/record.hpp"

namespace ltlpc::runtime {

/// Rows begin..end-1 of a record, with no gap in time.
struct Segment {
  const Record* record = nullptr;
  Index begin = 0;
  Index end = 0;
  /// Measurements before this row are not used.
  Index first = 0;
  /// The state in row `begin` is 0; otherwise it is unknown.
  bool at_rest = false;
};

struct SignalStatistics {
  Index count = 0;
  double mean = 0;
  double deviation = 0;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
};

/// The measurements that one inference uses, and their sizes. It points into the records.
struct Dataset {
  const compiler::Specification* spec = nullptr;
  std::vector<Segment> segments;
  std::vector<SignalStatistics> inputs;
  std::vector<SignalStatistics> outputs;
  /// For each input, the size of its moves: about rest if a segment starts there, and otherwise
  /// about its mean. It is 1 for an input that makes none.
  Vector input_scale;
  /// For each output, the usual number of rows from one measurement to the next.
  std::vector<Index> spacing;
  Index longest_segment = 0;
  /// No model may have a longer delay.
  Index longest_delay = 0;
  std::vector<Index> likely_delays;
  bool from_rest = false;

  /// The root mean square of an input about the level that `input_scale` is taken from.
  [[nodiscard]] double movement(Index input) const;
};

/// These records, validated and cut at their gaps. Rows that may depend on inputs from before a
/// segment, through a delay of up to `longest_delay`, are left out.
[[nodiscard]] Dataset make_dataset(const compiler::Specification& spec,
                                   std::span<const Record> records, Index longest_delay);

/// The same, for the declared delay or else the longest that the records can show.
[[nodiscard]] Dataset make_dataset(const compiler::Specification& spec,
                                   std::span<const Record> records);

/// Some of a dataset's measurements.
[[nodiscard]] Dataset subset(const Dataset& whole, std::vector<Segment> segments);

/// Why the measurements cannot teach what the specification leaves unsaid; empty if they can.
[[nodiscard]] std::string why_uninformative(const Dataset& data);

}  // namespace ltlpc::runtime
