#pragma once

#include <memory>

#include "identify/account.hpp"
#include "identify/learned/search.hpp"

namespace ltlpc::runtime::learned {

/// Learns one output with no declared model.
class Learner {
 public:
  /// Searches for the most probable plant. The dataset must outlive it. With `declarations` false,
  /// the model and the noise that the specification declares are ignored.
  Learner(const Dataset& data, Index output, bool declarations, const solver::Execution& execution);

  [[nodiscard]] Account account() const;
  /// The most probable plant's output in each segment, with its tones and load steps.
  [[nodiscard]] std::vector<Vector> fitted() const;
  [[nodiscard]] Identified::Block posterior(const solver::Execution& execution) const;
  /// Adds what the search found, and what the records could not have shown. `records` are those
  /// that the dataset points into.
  void describe(OutputSummary& summary, std::span<const Record> records) const;

  /// Whether it fits far better than the plant that left these residuals, one series a segment.
  [[nodiscard]] bool beats(std::span<const Vector> residuals) const;

 private:
  const Dataset* data_;
  Index output_;
  std::unique_ptr<Observations> seen_;
  Found found_;
};

/// A plant's output with these parameters over a record, from the start that fits best; NaN in rows
/// that depend on earlier inputs.
[[nodiscard]] Vector fitted_output(const compiler::Specification& spec, const Record& record,
                                   Index output, const Plant& plant, const Vector& parameters);

}  // namespace ltlpc::runtime::learned
