#include "identify/declared/inference.hpp"
#include "identify/learned/learner.hpp"
#include "identify/physical/physical.hpp"
#include "identify/step_response.hpp"

namespace ltlpc::runtime {

FittedRecord fitted_record(const compiler::Specification& spec, const Identified& plant,
                           const Record& record) {
  validate(spec, record);
  Rows outputs(record.rows(), record.outputs.cols());
  for (Index o = 0; o < outputs.cols(); ++o) {
    const auto [block, place] = block_of(plant, o);
    const Vector& parameters = block->components.front().parameters.mean;
    if (const auto* found = block->members.front().learned()) {
      outputs.col(o) = learned::fitted_output(spec, record, o, *found, parameters);
      continue;
    }
    const PhysicalPlant* const known = block->members.front().physical();
    if (known != nullptr && !known->model->has_theta()) {
      outputs.col(o) =
          physical::fitted_output(spec, record, o, block->members.front().plant(parameters));
      continue;
    }
    const compiler::Model model =
        (known != nullptr ? known->model->family(known->values) : *spec.model).for_output(o);
    const Index each = model.parameters();
    outputs.col(o) = fitted_output(spec, record, o, model, parameters.segment(place * each, each),
                                   plant.noise.empty() ? 0 : plant.noise[o].variance);
  }
  Rows residuals = record.outputs - outputs;
  return {std::move(outputs), std::move(residuals)};
}

}  // namespace ltlpc::runtime
