#include <algorithm>
#include <cmath>

#include "identify/kernels.hpp"
#include "identify/learned/columns.hpp"
#include "identify/learned/learner.hpp"

namespace ltlpc::runtime::learned {

Vector fitted_output(const compiler::Specification& spec, const Record& record, Index output,
                     const Plant& plant, const Vector& parameters) {
  const Observations seen(make_dataset(spec, {&record, 1}, 0), output, false);
  const Index branches = std::ssize(plant.branches);
  Vector response = Vector::Zero(seen.rows());
  std::vector<Columns> starts;
  for (Index b = 0; b < branches; ++b) {
    Branch branch = plant.branches[b];
    const Curve& actuator = plant.actuators[branch.input];
    const auto drive = std::ranges::find(seen.drives, branch.input, &Drive::input);
    const auto acting = [&](double v) { return actuator(drive->unit * v); };
    Signal signal{drive->values, acting(drive->mean)};
    for (Vector& values : signal.values) values = values.unaryExpr(acting);
    const Eigen::Vector2d weights = parameters.segment<2>(2 * b);
    response += forced(seen, branch, signal).lazyProduct(weights);
    branch.input = drive - seen.drives.begin();
    branch.gain *= drive->unit;
    starts.push_back(weights.norm() * free_responses(seen, branch, seen.rows()));
  }

  const double offset = parameters[2 * branches];
  const Vector left = seen.values - response.unaryExpr(plant.sensor) -
                      Vector::Constant(seen.rows(), offset - seen.centre);
  Vector result(record.rows());
  for (const Span& span : seen.spans) {
    // Least squares on the free responses, as if the noise were a twentieth of the output.
    const Index free = 2 * branches;
    Rows rows = Rows::Zero(span.length, padded(free + 1));
    for (Index b = 0; b < branches; ++b) {
      if (!starts_unknown(seen, plant.branches[b], span)) continue;
      rows.middleCols(2 * b, 2) = starts[b].middleRows(span.begin, span.length);
    }
    const Matrix responses = rows.leftCols(free);
    rows.col(free) = left.segment(span.begin, span.length);
    rows.array().colwise() *= seen.measured.segment(span.begin, span.length).cast<double>();
    Rows gram = Rows::Zero(rows.cols(), rows.cols());
    add_gram(rows, span.length, free + 1, gram);
    gram.conservativeResize(free + 1, Eigen::NoChange);
    gram.diagonal().head(free).array() += std::pow(seen.deviation / 20, 2);
    eliminate(gram, 0, free);
    const Vector whole =
        response.segment(span.begin, span.length) + responses * back_substitute(gram, 0, free);
    result.segment(span.segment.begin, span.recorded()) =
        whole.head(span.recorded()).unaryExpr(plant.sensor).array() + offset;
  }
  return result;
}

}  // namespace ltlpc::runtime::learned
