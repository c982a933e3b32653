#include "identify/declared/noise_search.hpp"

#include "identify/colour_search.hpp"

namespace ltlpc::runtime {
namespace {

/// The plant's response to each input's square about its mean.
class SquaredInputs {
 public:
  SquaredInputs(const Dataset& data, const compiler::Model& model, const Vector& weights)
      : data_(data), model_(model), weights_(weights.head(model.states())), filter_(model.basis) {}

  const Vector& next(const Segment& segment, Index time, Index count) {
    squares_.resize(count, model_.inputs());
    response_.resize(count);
    for (Index i = 0; i < model_.inputs(); ++i) {
      const SignalStatistics& values = data_.inputs[i];
      read_input(data_, segment, i, time - model_.delay, values.mean, response_);
      squares_.col(i) = (response_.array().square() - values.deviation * values.deviation) *
                        (1 / data_.input_scale[i]);
    }
    states_.resize(count, model_.states());
    filter_.run(squares_, states_);
    response_.noalias() = states_ * weights_;
    return response_;
  }

 private:
  const Dataset& data_;
  const compiler::Model& model_;
  Vector weights_;
  compiler::Filter filter_;
  Rows squares_;
  Rows states_;
  Vector response_;
};

}  // namespace

Account Weighed::account() const {
  const Dataset& data = regression.data();
  const Structure& structure = regression.structure();
  const compiler::Model& model = structure.model;
  const Setting& setting = heaviest(settings);
  const Vector weights = prior ? condition(regression, setting, *prior, 0).belief.mean
                               : scaled_posterior(regression, setting).mean;
  const auto run = [&, fit = regression.fit(weights, setting.start_deviations(structure))](
                       const Stretch& stretch, bool bend, const Account::Visitor& visit) {
    SquaredInputs squares(data, model, fit.weights);
    const Vector none;
    Vector residuals;
    Regressors(data, structure, regression.output()).run(stretch, [&](const auto& block) {
      fit.residuals(block, stretch.segment, residuals);
      const Vector& bent =
          bend ? squares.next(data.segments[stretch.segment], block.time, block.count) : none;
      if (block.lead_in) return;
      visit(
          {block.time, residuals, bent, block.rows.topLeftCorner(block.count, model.parameters())});
    });
  };
  return {.data = &data,
          .output = regression.output(),
          .colour = regression.colour(),
          .variance = setting.variance,
          .least_variance = regression.least_variance(),
          .delays = std::vector<Index>(model.inputs(), model.delay),
          .feedthrough = model.feedthrough ? Vector(model.feedthrough->row(0))
                                           : weights.segment(model.states(), model.inputs()),
          .own = model.parameters(),
          .memory = structure.memory,
          .run = run};
}

Weighed weigh(const Dataset& data, const Structure& structure, Index output, const Colour& colour,
              const std::optional<solver::Gaussian>& prior, const solver::Execution& execution) {
  Weighed result{{data, structure, output, colour, execution}, prior};
  result.settings =
      prior ? declared_settings(result.regression, *prior) : scaled_settings(result.regression);
  for (Setting& setting : result.settings) setting.log_weight += colour.log_prior;
  result.log_weight = log_total(result.settings);
  return result;
}

std::vector<Weighed> weigh_colours(const Dataset& data, Index output,
                                   const std::optional<solver::Gaussian>& prior,
                                   const solver::Execution& execution) {
  const Structure structure(data.spec->model->for_output(output), data);
  return search_colours(data, output, [&](const Colour& colour) {
    return weigh(data, structure, output, colour, prior, execution);
  });
}

}  // namespace ltlpc::runtime
