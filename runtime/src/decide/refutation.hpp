#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "decide/history.hpp"
#include "ltlpc/runtime/assessment.hpp"

namespace ltlpc::runtime {

/// The records as a witness against a property. The model lends only rest(y) and the plant's
/// memory.
class Refuter {
 public:
  /// The specification and the plant must outlive it. `rests` are probable values of rest(y). In a
  /// loop, `noise_gains` scale the white noise of the first outputs on its way to each.
  Refuter(const compiler::Specification& spec, const Identified& plant, Rows rests,
          solver::Execution execution = {}, const Matrix& noise_gains = {});

  /// Rows that break the property for each of those values, if there are any.
  [[nodiscard]] std::optional<Refutation> operator()(const compiler::Property& property);

 private:
  /// Rows begin..end-1 of a record, whose inputs count from row `start` on.
  struct Stretch {
    std::size_t record = 0;
    Index start = 0;
    Index begin = 0;
    Index end = 0;
    const compiler::Obligation* obligation = nullptr;
    /// The obligation is asked in rows before this one.
    Index asked = 0;
    /// Inputs this many rows old came before the property's time 0.
    Index too_old = 0;
    /// It is asked only at its own times, counted from `begin`.
    bool timed = false;
  };
  class Trace;

  [[nodiscard]] std::vector<Stretch> stretches(const compiler::Property& property) const;
  [[nodiscard]] std::optional<Refutation> search(const compiler::Property& property, Recall recall);

  const compiler::Specification& spec_;
  const Identified& plant_;
  Rows rests_;
  solver::Execution execution_;
  Index rows_ = 0;
  /// For each record, the white level of each output.
  std::vector<Vector> levels_;
  /// Found when first needed: each record's admissible_ages(), and each output's memory().
  std::vector<std::vector<std::int32_t>> ages_;
  std::map<Recall, std::vector<Vector>> memories_;
};

}  // namespace ltlpc::runtime
