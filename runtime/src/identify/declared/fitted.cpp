#include <algorithm>
#include <cmath>

#include "identify/declared/inference.hpp"

namespace ltlpc::runtime {

Vector fitted_output(const compiler::Specification& spec, const Record& record, Index output,
                     const compiler::Model& model, const Vector& parameters, double noise) {
  const Dataset data = make_dataset(spec, {&record, 1}, model.delay);
  const Structure structure(model, data);
  // Unwhitened, with starts as large as the output: the start that looks best.
  const double size = noise > 0 ? data.outputs[output].deviation / std::sqrt(noise) : 0;
  const Fit fit =
      Regression(data, structure, output, {}, {})
          .fit(parameters, std::clamp(size, 10.0, 1e6) * structure.start_deviations(0.55));
  Regressors regressors(data, structure, output);
  Vector result = Vector::Constant(record.rows(), NAN);
  Vector fitted;
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    const Stretch whole{s, data.segments[s].first, data.segments[s].end};
    regressors.run(whole, [&](const Regressors::Block& rows) {
      fit.outputs(rows, s, fitted);
      result.segment(rows.time, rows.count) = fitted + rows.known;
    });
  }
  return result;
}

}  // namespace ltlpc::runtime
