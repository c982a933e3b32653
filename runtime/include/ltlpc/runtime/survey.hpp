#pragma once

#include <cmath>

#include "ltlpc/runtime/record_io.hpp"

namespace ltlpc::runtime {

/// What a log holds, as far as it tells with no specification.
struct Survey {
  /// A column, or one name of a file with one reading a row.
  struct Series {
    /// A guess from its heading and from how it moves.
    enum class Role { input, disturbance, setpoint, output, time, counter, constant, text };
    /// Empty if it has no heading.
    std::string name;
    /// What a signal's `from` has to say.
    compiler::Column column;
    Role role = Role::text;
    /// NaN if it holds no number.
    double first = NAN;
    double lowest = NAN;
    double highest = NAN;
    /// Cells that hold no number, or no time.
    Index missing = 0;
  };

  std::string name;
  /// Of values, in the file.
  Index rows = 0;
  std::vector<Series> series;
  /// Its `names` and `values`. It starts at rest if it looks like a step from 0 before row 1.
  compiler::RecordSettings settings;
  /// The inputs, disturbances and outputs on their grid. It has no rows if there is no input or no
  /// output, or an `obstacle`.
  Record record;
  /// The reader's message.
  std::string obstacle;
};

/// Throws RecordError if the file is no table at all.
[[nodiscard]] Survey survey(const std::string& file, const solver::Execution& execution = {},
                            const ReadOptions& options = {});
[[nodiscard]] Survey survey(const Frame& frame, const std::string& name,
                            const solver::Execution& execution = {},
                            const ReadOptions& options = {});

}  // namespace ltlpc::runtime
