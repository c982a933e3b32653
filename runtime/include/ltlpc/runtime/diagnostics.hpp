#pragma once

#include "ltlpc/compiler/quantity.hpp"
#include "ltlpc/runtime/assessment.hpp"

/// What a reviewer looks at to judge an identified plant, and a requirement, against the records.
namespace ltlpc::runtime {

/// One row for each frequency, with the 5%, 50% and 95% quantiles. A phase is in degrees, and
/// follows on from the one before; the first lies between -270 and 90.
struct FrequencyResponse {
  Rows gain;
  Rows phase;
};

/// At rising frequencies in cycles a sample, with straight curves. It has no rows for a plant with
/// so many states that this would take long.
[[nodiscard]] FrequencyResponse frequency_response(const compiler::Specification& spec,
                                                   const Identified& plant, Index output,
                                                   Index input, const Vector& frequencies,
                                                   std::uint64_t seed = 0);

/// At lags from 0, over all records.
struct Correlation {
  /// NaN where no pair of rows tells.
  Vector values;
  /// Within which 99% of them lie if one of the two signals is white, and unrelated to the other.
  Vector bounds;
};

struct ResidualCorrelations {
  /// Of the residuals with themselves; and the same once the noise model has whitened them.
  Correlation own;
  Correlation whitened;
  /// Of the whitened residuals with each input's earlier values, filtered alike.
  std::vector<Correlation> inputs;
};

/// `residuals` has the shape of each record's outputs.
[[nodiscard]] ResidualCorrelations residual_correlations(const Identified& plant,
                                                         std::span<const Rows> residuals,
                                                         Index output, Index lags);

/// A quantity that a property limits, as one record measured it: NaN where it did not.
struct MeasuredQuantity {
  compiler::Quantity quantity;
  std::size_t record = 0;
  Vector values;
};

/// At most `most` of those that involve an output, starting with one that refutes the property.
/// There are none for a loop that no record ran under.
[[nodiscard]] std::vector<MeasuredQuantity> measured_quantities(const compiler::Specification& spec,
                                                                const compiler::Property& property,
                                                                const Identified& plant,
                                                                const Assessment& assessment,
                                                                std::size_t most,
                                                                std::uint64_t seed = 0);

}  // namespace ltlpc::runtime
