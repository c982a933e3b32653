#include "identify/physical/physical.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "identify/colour_search.hpp"
#include "identify/physical/sampler.hpp"
#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime::physical {
namespace {

constexpr Index most_fitted_states = 100;
constexpr Index most_fitted_theta = 40;
/// Longer records are searched in so many rows first.
constexpr Index searched_rows = 4096;

Index longest_delay(const compiler::Plant& plant) {
  Index delay = 0;
  for (const compiler::Plant::Part& part : plant.parts) delay = std::max(delay, part.delay);
  return delay;
}

/// The rows at an unknown start that depend on earlier inputs, for the plants near these modes.
Index rows_in_doubt(const Dataset& data, std::span<const Mode> modes) {
  const compiler::PhysicalModel& model = *data.spec->physical;
  Index delay = 0;
  for (const Mode& mode : modes) {
    if (mode.log_density < modes[0].log_density - 10) continue;
    for (const double distance : {0, 2}) {
      const Vector z = mode.z + distance * mode.factor.rowwise().norm();
      delay = std::max(delay, longest_delay(model.plant(values_at(*data.spec, places_of(z)),
                                                        Vector::Zero(model.linear_unknowns()))));
    }
  }
  return std::min(delay, data.longest_segment / 2);
}

/// Under white noise, and with the inputs taken to have held their first values.
std::vector<Mode> first_modes(const Dataset& data, const solver::Execution& execution) {
  const std::vector<std::vector<Colour>> white(data.outputs.size(), {Colour{}});
  std::vector<Mode> modes;
  if (data.rows > 2 * searched_rows) {
    const Dataset part = subset(data, liveliest(data, searched_rows));
    if (why_uninformative(part).empty()) modes = find_modes({&part, white}, {}, true, execution);
  }
  return find_modes({&data, white}, modes, true, execution);
}

/// A mode as it stands under one colour of one output's noise.
struct Coloured {
  Mode mode;
  double log_weight = 0;
  Account own;

  [[nodiscard]] const Account& account() const { return own; }
  [[nodiscard]] const Colour& colour() const { return own.colour; }
};

Account account_at(const Density& density, const Mode& mode, Index output) {
  if (std::isinf(mode.log_density)) {
    throw solver::LimitError(
        "the model is unstable over all its ranges, and over these records its states overflow the "
        "precision of a fit. Use shorter records, or a stable model");
  }
  return density.explanations(places_of(mode.z), false).at(output)[0].account();
}

/// Gives each output in turn the colours that carry weight. The parameters climb under each, since
/// the plant and the noise can explain the same slow changes.
void choose_colours(Density& density, std::vector<Mode>& modes,
                    const solver::Execution& execution) {
  Density trial = density;
  for (Index o = 0; o < std::ssize(density.colours); ++o) {
    Vector start = modes[0].z;
    double best = -HUGE_VAL;
    const auto weigh = [&](const Colour& colour) {
      trial.colours[o] = {colour};
      const Mode mode = climb(trial, start, all_of(density.size()), 20, true);
      if (mode.log_mass() > best) std::tie(best, start) = std::pair(mode.log_mass(), mode.z);
      return Coloured{mode, mode.log_mass(), account_at(trial, mode, o)};
    };
    const std::vector<Coloured> found = search_colours(*density.data, o, weigh);
    density.colours[o].clear();
    for (const Coloured& one : found) density.colours[o].push_back(one.colour());
    trial.colours[o] = {found[0].colour()};
    modes.insert(modes.begin(), found[0].mode);
  }
  const auto is_white = [](const std::vector<Colour>& own) { return own[0].is_white(); };
  const bool anew =
      !std::ranges::all_of(trial.colours, is_white) && trial.data->rows <= 2 * searched_rows;
  modes = find_modes(trial, modes, anew, execution);
}

/// Where would the records take the parameters, were the ranges no bar? A normal prior as wide as
/// each range keeps a ridge from running away.
std::vector<Finding> range_checks(const Density& density, const Mode& mode,
                                  std::span<const ParameterSummary> known) {
  const Vector places = places_of(mode.z);
  auto [g, H] = density.slope(places, all_of(density.size()), true);
  H.diagonal().array() += 12;
  const Matrix covariance = solver::solve_definite(H, Matrix::Identity(H.rows(), H.rows()));
  const Vector wanted = places - covariance * g;
  std::vector<Finding> findings;
  for (Index k = 0; k < places.size(); ++k) {
    const double beyond = std::max(-wanted[k], wanted[k] - 1) / std::sqrt(covariance(k, k));
    if (!(beyond > (known[k].informed ? 0 : 1))) continue;
    // As in the other checks, a misfit takes a finding that is real, and large.
    const bool is_large = beyond * beyond > 0.1 * static_cast<double>(density.data->rows);
    const compiler::Parameter& parameter = density.data->spec->parameters[k];
    findings.push_back({.check = Cause::parameter_range,
                        .status = beyond > 5 && is_large ? Status::misfit : Status::warning,
                        .size = wanted[k] < 0 ? parameter.lower : parameter.upper,
                        .reference = beyond,
                        .parameter = k});
  }
  if (findings.empty() && places.size() > 0) findings.push_back({Cause::parameter_range});
  return findings;
}

/// linear(k) is the law of draw k's linear unknowns.
void fill_sample(const compiler::Specification& spec, const Matrix& places, double tries,
                 const auto& linear, Inference& result) {
  const Index count = places.cols();
  Matrix values(places.rows(), count);
  for (Index k = 0; k < count; ++k) {
    values.col(k) = values_at(spec, places.col(k));
    result.sample.members.emplace_back(PhysicalPlant{spec.physical, values.col(k)});
    result.sample.components.push_back(
        {1 / static_cast<double>(count), static_cast<std::size_t>(k), linear(k)});
  }
  result.sample.tries = tries;
  for (Index k = 0; k < places.rows(); ++k) {
    const auto [low, middle, high] = solver::sample_quantiles(places.row(k));
    result.parameters.push_back({solver::sample_quantiles(values.row(k)),
                                 high - low < 0.8 || std::abs(middle - 0.5) > 0.1});
  }
}

Inference from_ranges(const compiler::Specification& spec, Index draws, std::uint64_t seed) {
  const Index size = std::ssize(spec.parameters);
  Matrix places(size, size > 0 ? draws : 1);
  for (Index r = 0; r < Sample::replicates && size > 0; ++r) {
    places(Eigen::indexing::all, Eigen::seq(r, Eigen::indexing::last, Sample::replicates)) =
        solver::Sobol(size, solver::subseed(seed, r)).uniforms(0, draws / Sample::replicates);
  }
  places.col(0).fill(0.5);
  const Index levels = spec.physical->linear_unknowns();
  Inference result;
  fill_sample(
      spec, places, static_cast<double>(draws),
      [&](Index) { return solver::Gaussian{Vector::Zero(levels), Matrix(levels, 0)}; }, result);
  return result;
}

/// All that it takes to draw from a posterior. It has copies, since the caller fills in again the
/// readings that were left out.
struct Source {
  compiler::Specification spec;
  std::vector<Record> records;
  Dataset data;
  Density density;
  std::vector<Mode> modes;

  [[nodiscard]] Inference draw(Index draws, const solver::Execution& execution) const {
    if (records.empty()) return from_ranges(spec, draws, execution.seed);
    const bool is_known = density.size() + spec.physical->linear_unknowns() == 0;
    Sample drawn = sample(density, modes, is_known ? 1 : draws, execution);
    drawn.z.col(0) = modes[0].z;
    drawn.linear.col(0) = density(modes[0].z).linear;
    for (auto z : drawn.z.colwise()) z = places_of(z);
    Inference result;
    fill_sample(
        spec, drawn.z, drawn.tries,
        [&](Index k) { return density.linear_law(drawn.linear.col(k)); }, result);
    return result;
  }
};

Inference drawn_from(const std::shared_ptr<const Source>& source,
                     const solver::Execution& execution) {
  Inference result = source->draw(usual_draws, execution);
  result.sample.redraw = [source](Index draws, const solver::Execution& later) {
    return source->draw(draws, later).sample;
  };
  return result;
}

}  // namespace

Inference infer(const compiler::Specification& spec, std::span<const Record> records,
                const solver::Execution& execution) {
  const compiler::PhysicalModel& model = *spec.physical;
  const auto source = std::make_shared<Source>(spec, std::vector(std::from_range, records));
  if (records.empty()) return drawn_from(source, execution);
  if (model.states() > most_fitted_states ||
      (model.has_theta() && model.linear_unknowns() > most_fitted_theta)) {
    throw solver::LimitError(
        fmt::format("a physical model is fitted to records within the limit of {} states and {} "
                    "values of theta; "
                    "reduce it, or give no record",
                    most_fitted_states, most_fitted_theta));
  }
  const Dataset whole = make_dataset(spec, records, 0);
  std::vector<Mode>& modes = source->modes = first_modes(whole, execution);
  const Index delay = rows_in_doubt(whole, modes);
  auto data = std::make_unique<const Dataset>(make_dataset(spec, records, delay));
  require_informative(*data);
  Density density{data.get(), {spec.outputs.size(), {Colour{}}}};
  choose_colours(density, modes, execution);
  std::vector<Account> accounts;
  for (Index o = 0; o < model.outputs(); ++o) accounts.push_back(account_at(density, modes[0], o));
  source->data = make_dataset(source->spec, source->records, delay);
  source->density = {&source->data, density.colours};
  Inference result = drawn_from(source, execution);
  result.data = std::move(data);
  result.accounts = std::move(accounts);
  result.findings = range_checks(density, modes[0], result.parameters);
  return result;
}

bool has_spike(const Account& account) {
  Vector sizes = whitened_residuals(account);
  sizes = sizes.array().isNaN().select(0, sizes.cwiseAbs());
  const auto decile = sizes.begin() + sizes.size() * 9 / 10;
  std::nth_element(sizes.begin(), decile, sizes.end());
  return sizes.maxCoeff() > 6 * std::max(*decile / 1.645, std::sqrt(account.least_variance));
}

Vector fitted_output(const compiler::Specification& spec, Record record, Index output,
                     compiler::Plant plant) {
  const Dataset data = make_dataset(spec, {&record, 1}, longest_delay(plant));
  Vector result = Vector::Constant(record.rows(), NAN);
  if (data.outputs[output].count == 0) return result;
  const auto known = std::make_shared<const compiler::Plant>(std::move(plant));
  const Account account = explain(data, known, output, true, std::array{Colour{}})[0].account();
  // With the start fixed, a residual from 0 gives the fit in the missed rows too.
  record.outputs.setZero();
  for (std::size_t s = 0; s < data.segments.size(); ++s) {
    const Index first = data.segments[s].first;
    const Index count = data.segments[s].end - first;
    result.segment(first, count) = -account.residuals({s, first, first + count});
  }
  return result;
}

}  // namespace ltlpc::runtime::physical
