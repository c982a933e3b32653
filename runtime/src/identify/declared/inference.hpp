#pragma once

#include <vector>

#include "identify/declared/mixture.hpp"

/// The posterior of a declared model.
namespace ltlpc::runtime {

/// Throws std::invalid_argument if there is none.
[[nodiscard]] Identified declared_prior(const compiler::Specification& spec);

/// It points into its dataset.
struct Inference {
  std::vector<Identified::Block> blocks;
  /// One for each output.
  std::vector<std::vector<Weighed>> colours;
  /// One for each output under a declared prior; otherwise none.
  std::vector<PriorConflict> conflicts;
};

[[nodiscard]] Inference make_inference(const Dataset& data, const solver::Execution& execution);

/// A model's output with these parameters over a record, from the start that fits best; NaN in rows
/// that depend on earlier inputs. `noise` is the variance of the output's innovations, or 0.
[[nodiscard]] Vector fitted_output(const compiler::Specification& spec, const Record& record,
                                   Index output, const compiler::Model& model,
                                   const Vector& parameters, double noise);

}  // namespace ltlpc::runtime
