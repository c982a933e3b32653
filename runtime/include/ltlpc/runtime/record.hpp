#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::runtime {

/// Something that the reader did to put a file on an even grid. The comments say what `count`
/// counts, and what `subject` holds. Saved plants store the kinds by number, so new ones go last.
struct Treatment {
  enum class Kind {
    timed,             ///< The column `subject` gave the time.
    untimed,           ///< No column did, so the rows were taken as evenly spaced.
    unit_unknown,      ///< Nothing tells the unit of the times. It may be `subject`.
    unit_inferred,     ///< The times count units of `subject` since 1970, or else are HHMMSS.
    settings,          ///< Rows of settings above the values, which hold numbers.
    cut_short,         ///< The last row was dropped.
    part,              ///< Rows outside the part that was asked for.
    matched_by_order,  ///< Files side by side,
    matched_by_time,   ///< in either way.
    segments,          ///< Headers that are repeated between values.
    times_filled,      ///< Rows whose blank time follows from their neighbours'.
    times_lacking,     ///< Rows that were dropped, since it does not.
    times_rounded,     ///< The clock is too coarse, so rows were spread evenly between its ticks.
    clock_changes,     ///< Changes to or from summer time, in dates with no zone.
    newest_first,      ///< The rows were read from the last to the first.
    resampled,         ///< Rows of the file, which are not the grid's one for one.
    superseded,        ///< Readings that a later one at the same time replaced.
    unused,            ///< Readings of output `subject` that are not the nearest to a grid point.
    missed,            ///< Grid points with no reading of output `subject`.
    held,              ///< Grid points at which input `subject` kept an earlier value.
    averaged,          ///< Steps within which it moved.
    trimmed,           ///< Readings of outputs at times when the inputs are not known.
    bridged,           ///< Gaps over which the inputs were taken to stand still.
    split              ///< Gaps that split the record.
  };
  Kind kind = Kind::untimed;
  Index count = 0;
  std::string subject;
};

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
  /// One column for each setpoint, NaN where the file has none; or no columns at all.
  Rows setpoints;

  /// The experiment began before row 0, so its start is unknown whatever is declared.
  bool late_start = false;
  /// Seconds from the file's first row to row 0.
  double start_time = 0;
  /// The file's row of values, from 0, that each row comes from. Past its end, they count on.
  std::vector<Index> file_rows;
  std::vector<Treatment> treatments;

  [[nodiscard]] Index rows() const { return inputs.rows(); }
  [[nodiscard]] bool starts_at_rest(const compiler::Specification& spec) const {
    return spec.records.start_at_rest && !late_start;
  }
  [[nodiscard]] Index file_row(Index row) const;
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
