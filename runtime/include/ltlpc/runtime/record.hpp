#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::runtime {

/// One experiment: row t holds u(t) and the measured y(t), in plant units and declared order.
struct Record {
  Rows inputs;
  /// NaN marks a missed measurement.
  Rows outputs;
  /// For messages.
  std::string name = "<record>";
  /// The rows that follow a gap in time, in order. Each starts a segment from an unknown state.
  std::vector<Index> breaks;
  /// Seconds a sample, if the record tells.
  std::optional<double> period;

  [[nodiscard]] Index rows() const { return inputs.rows(); }
};

/// Throws RecordError if a record does not have the specification's shape, or holds a value that
/// is no measurement.
void validate(const compiler::Specification& spec, const Record& record);

/// Whether one record repeats the other number for number.
[[nodiscard]] bool same_numbers(const Record& a, const Record& b);

/// Whether two periods are the same, as far as jitter lets a log tell.
[[nodiscard]] bool same_period(double first, double second);

/// The period that the records and a declaration agree on, if any tells. Throws RecordError.
[[nodiscard]] std::optional<double> common_period(std::span<const Record> records,
                                                  std::optional<double> declared);

/// The specification with its durations counted in that period. Throws if it needs one and none
/// tells.
[[nodiscard]] compiler::Specification timed(compiler::Specification spec,
                                            std::span<const Record> records);

/// A record cannot be read, or cannot serve. what() is the whole message.
class RecordError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ltlpc::runtime
