#pragma once

#include "identify/account.hpp"
#include "ltlpc/compiler/physical_model.hpp"

/// The posterior of a physical model: a sample of its parameters' values.
namespace ltlpc::runtime::physical {

struct Inference {
  Identified::Block sample;
  std::vector<ParameterSummary> parameters;
  std::vector<Finding> findings;
  /// The rows that were used, and for each output what the most probable plant leaves of them.
  std::unique_ptr<const Dataset> data;
  std::vector<Account> accounts;
};

/// With no record, the sample is of the ranges alone. The records must outlive all of the result
/// but its sample.
[[nodiscard]] Inference infer(const compiler::Specification& spec, std::span<const Record> records,
                              const solver::Execution& execution);

/// Whether some prediction error lies six deviations out, as nine in ten of them give those.
[[nodiscard]] bool has_spike(const Account& account);

/// A plant's output over a record, from the start that fits best; NaN in rows that depend on
/// earlier inputs.
[[nodiscard]] Vector fitted_output(const compiler::Specification& spec, Record record, Index output,
                                   compiler::Plant plant);

}  // namespace ltlpc::runtime::physical
