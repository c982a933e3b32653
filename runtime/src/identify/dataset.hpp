#pragma once

#include <limits>
#include <optional>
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
  /// The rows that are used, measured or not.
  Index rows = 0;
  Index longest_segment = 0;
  bool from_rest = false;

  /// The root mean square of an input about the level that `input_scale` is taken from.
  [[nodiscard]] double movement(Index input) const;
};

/// These records, validated and cut at their gaps. Rows that depend on inputs from before a
/// segment, through this delay, are left out.
[[nodiscard]] Dataset make_dataset(const compiler::Specification& spec,
                                   std::span<const Record> records, Index delay);

/// Rows from..to-1 of a dataset's segment.
struct Stretch {
  std::size_t segment = 0;
  Index from = 0;
  Index to = 0;
};

/// A dataset's measured rows in lots that can be worked on at once, by a model with this memory.
/// They do not depend on threads.
[[nodiscard]] std::vector<std::vector<Stretch>> lots(const Dataset& data,
                                                     std::optional<Index> memory);

/// About this many of a dataset's rows, from where its inputs move most; or all, if they are fewer.
[[nodiscard]] std::vector<Stretch> liveliest(const Dataset& data, Index rows);

/// The dataset that has these stretches for its segments.
[[nodiscard]] Dataset subset(const Dataset& whole, std::span<const Stretch> stretches);

/// Writes an input less `origin`, from row `time` on. Before the segment it is at rest if the plant
/// was, and otherwise holds its first value.
void read_input(const Dataset& data, const Segment& segment, Index input, Index time, double origin,
                Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values);

inline constexpr Index most_learned_inputs = 12;

/// Whether a model could be learned from it, were none declared.
[[nodiscard]] bool can_learn_freely(const Dataset& data);

/// Why the measurements cannot teach what the specification leaves unsaid; empty if they can.
[[nodiscard]] std::string why_uninformative(const Dataset& data);
/// Throws that as UninformativeRecords.
void require_informative(const Dataset& data);

}  // namespace ltlpc::runtime
