#include <algorithm>
#include <cmath>
#include <limits>

#include "identify/regression.hpp"
#include "identify/step_response.hpp"

namespace ltlpc::runtime {

FittedRecord fitted_record(const compiler::Specification& spec, const Identified& plant,
                           const Record& record) {
  validate(spec, record);
  Rows outputs = Rows::Constant(record.rows(), record.outputs.cols(),
                                std::numeric_limits<double>::quiet_NaN());
  for (Index o = 0; o < outputs.cols(); ++o) {
    const auto [block, place] = block_of(plant, o);
    const Posterior::Component& best = block->components.front();
    const compiler::Model model = block->members[best.member].for_output(place);
    const Dataset data = make_dataset(spec, {&record, 1}, model.delay);
    const Regression regression(data, structure_of(model, data), o, {}, {});
    const Structure& structure = regression.structure();
    // Unwhitened, with starts as large as the output: the start that looks best.
    const double noise = o < std::ssize(plant.noise) ? plant.noise[o].variance : 0;
    const double size = noise > 0 ? data.outputs[o].deviation / std::sqrt(noise) : 0;
    const Fit fit =
        regression.fit(best.parameters.mean.segment(place * model.parameters(), model.parameters()),
                       std::clamp(size, 10.0, 1e6) * structure.start_deviations(0.55));
    Regressors regressors(data, structure, o);
    Vector fitted;
    for (std::size_t s = 0; s < data.segments.size(); ++s) {
      const Stretch whole{s, data.segments[s].first, data.segments[s].end};
      regressors.run(whole, [&](const Regressors::Block& rows) {
        fit.outputs(rows, s, fitted);
        outputs.col(o).segment(rows.time, rows.count) = fitted + rows.known;
      });
    }
  }
  Rows residuals = record.outputs - outputs;
  return {std::move(outputs), std::move(residuals)};
}

}  // namespace ltlpc::runtime
