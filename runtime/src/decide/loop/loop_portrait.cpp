#include "ltlpc/runtime/loop_portrait.hpp"

#include <algorithm>
#include <numbers>

#include "decide/loop/drawn_loop.hpp"
#include "decide/loop/sensor_noise.hpp"
#include "decide/phase.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::ClosedLoop;
using compiler::Quantity;
using compiler::Term;

constexpr Index pictured_loops = 100;
constexpr Index most_pictured_rows = 20'000;

/// The controlled inputs, between their limits.
void add_controlled(const compiler::Specification& spec, std::vector<Quantity>& quantities) {
  Index signal = std::ssize(spec.outputs);
  for (const Index i : spec.loop->controlled) {
    const compiler::Input& input = spec.inputs[i];
    std::vector<Term> terms{{Term::Kind::swing, signal, 0, 1},
                            {Term::Kind::offset, signal++, 0, 1}};
    auto own = std::ranges::find(quantities, terms, &Quantity::terms);
    if (own == quantities.end()) own = quantities.insert(own, {input.name, std::move(terms)});
    own->limits.push_back({true, input.upper, 0, {{0, compiler::forever}}});
    own->limits.push_back({false, input.lower, 0, {{0, compiler::forever}}});
  }
}

/// `runs` are without the noise and with it.
Vector values_of(const Quantity& quantity, const ClosedLoop& loop, const Rows& free,
                 const std::array<Rows, 2>& runs) {
  const Index signals = loop.rest().size();
  Vector sum = Vector::Constant(free.rows(), quantity.shift);
  for (const auto& [kind, signal, lag, coefficient] : quantity.terms) {
    const Index rows = std::max<Index>(free.rows() - lag, 0);
    const Index own = signal % signals;
    if (kind == Term::Kind::offset) sum.array() += coefficient * loop.rest()[own];
    if (kind == Term::Kind::input) sum.tail(rows) += coefficient * free.col(signal).head(rows);
    if (kind == Term::Kind::swing)
      sum.tail(rows) += coefficient * runs.at(signal / signals).col(own).head(rows);
    if (kind == Term::Kind::final)
      sum.tail(rows) += coefficient * free.topRows(rows) * loop.gains().row(own).transpose();
  }
  return sum;
}

/// The witness's last row is kept until the first loop has settled, but for at least `least` rows.
std::vector<Stress> pictured(const compiler::Specification& spec, std::span<const ClosedLoop> loops,
                             compiler::Witness witness, Index least,
                             std::vector<Quantity> quantities, const SensorNoise* noise,
                             std::uint64_t seed) {
  if (2 * std::ssize(loops) < pictured_loops) return {};
  add_controlled(spec, quantities);
  const Rows given = witness.inputs.rowwise() - spec.seen().rest().transpose();
  const ClosedLoop::Until settling{most_pictured_rows, 0,
                                   Vector::Constant(spec.loop->signals, 0.03)};
  const Index settled = loops[0].stability().stable
                            ? loops[0].follow({given, {}, {}, true}, settling).swings.rows()
                            : 0;
  const Index rows = noise != nullptr ? least : std::max({least, settled, given.rows()});
  if (rows > most_pictured_rows) return {};
  const Rows free = Rows::NullaryExpr(rows, given.cols(), [&](Index t, Index f) {
    return given(std::min(t, given.rows() - 1), f);
  });
  witness.inputs = free.rowwise() + spec.seen().rest().transpose();
  std::vector<Matrix> values(quantities.size(), Matrix(rows, loops.size()));
  for (Index k = 0; k < std::ssize(loops); ++k) {
    std::array<Rows, 2> runs;
    for (std::size_t r = 0; r < (noise != nullptr ? 2 : 1); ++r) {
      const Rows added = r == 0 ? Rows() : (*noise)(seed + k);
      runs[r] = loops[k].follow({free, added, witness.initial_state, true}, {rows}).swings;
      runs[r].conservativeResizeLike(Rows::Constant(rows, runs[r].cols(), NAN));
    }
    for (std::size_t q = 0; q < quantities.size(); ++q)
      values[q].col(k) = values_of(quantities[q], loops[k], free, runs);
  }
  std::vector<Stress> stresses;
  for (std::size_t q = 0; q < quantities.size(); ++q)
    stresses.push_back({witness, quantities[q], solver::row_quantiles(values[q])});
  return stresses;
}

/// Those that can rest.
std::vector<ClosedLoop> resting_loops(const compiler::Specification& spec, const Identified& plant,
                                      std::uint64_t seed) {
  std::vector<ClosedLoop> loops;
  for (const compiler::Plant& own : probable_plants(plant, pictured_loops, seed)) {
    const ClosedLoop& loop = loops.emplace_back(spec, spec.loop->controller, own);
    if (spec.loop->is_closed() &&
        (!loop.stability().stable || loop.overrun(Vector::Zero(loop.gains().cols())) > 0))
      loops.pop_back();
  }
  return loops;
}

}  // namespace

std::vector<Stress> loop_stress(const compiler::Specification& spec,
                                const compiler::Property& property, const Identified& plant,
                                const Assessment& assessment, const solver::Execution& execution) {
  const std::vector<ClosedLoop> loops = resting_loops(spec, plant, execution.seed);
  if (loops.empty()) return {};
  const SensorNoise noise(spec, property, plant);
  std::optional<compiler::Witness> witness =
      compiler::LoopDecider(spec, property, {1e-3, most_pictured_rows})
          .explain(loops[0], noise(execution.seed))
          .witness;
  if (!witness && assessment.counterexample) witness = assessment.counterexample->witness;
  if (!witness) return {};
  // The noise is no state of the plant.
  witness->initial_state.conservativeResize(spec.initial_set.dimension());
  std::vector<Quantity> quantities = compiler::quantities(spec.seen(), property);
  std::erase_if(quantities, [](const Quantity& own) { return !own.involves_output(); });
  return pictured(spec, loops, std::move(*witness), property.horizon + 1, std::move(quantities),
                  noise.is_wanted() ? &noise : nullptr, execution.seed);
}

std::vector<Stress> loop_step(const compiler::Specification& spec, Index free,
                              const Identified& plant, const solver::Execution& execution) {
  const compiler::Input& moved = spec.seen().inputs[free];
  compiler::Witness step{spec.seen().rest().transpose()};
  step.inputs(0, free) =
      moved.upper - moved.rest >= moved.rest - moved.lower ? moved.upper : moved.lower;
  std::vector<Quantity> outputs;
  for (Index o = 0; o < std::ssize(spec.outputs); ++o) {
    outputs.push_back(
        {spec.outputs[o].name, {{Term::Kind::swing, o, 0, 1}, {Term::Kind::offset, o, 0, 1}}});
  }
  return pictured(spec, resting_loops(spec, plant, execution.seed), std::move(step), 20,
                  std::move(outputs), nullptr, execution.seed);
}

OpenLoop open_loop(const compiler::Specification& spec, const Identified& plant,
                   const solver::Execution& execution) {
  constexpr Index decade = 100;
  const Vector frequencies =
      std::numbers::pi * Eigen::pow(10, Eigen::ArrayXd::LinSpaced(6 * decade + 1, -6, 0));
  const Index count = frequencies.size();
  const std::vector<compiler::Plant> plants =
      probable_plants(plant, pictured_loops, execution.seed);
  Matrix gains(count, pictured_loops);
  Matrix phases(count, pictured_loops);
  execution.for_each(plants.size(), [&](std::size_t k) {
    const Eigen::VectorXcd loop = compiler::open_loop(spec, plants[k], frequencies);
    gains.col(static_cast<Index>(k)) = 20 * loop.array().abs().max(1e-15).log10();
    // The first is a lag, or a lead of at most 45°.
    phases.col(static_cast<Index>(k)) = unwrapped_degrees(loop, -135);
  });
  const Rows gain = solver::row_quantiles(gains);
  // Where the gain last falls through 1; or, if it never does, to half its peak.
  const double peak = gain.col(1).maxCoeff();
  Index crossover = count - 1;
  while (gain(crossover, 1) < (peak > 0 ? 0 : peak - 6)) --crossover;
  // A hidden slow mode may add a whole turn.
  for (auto phase : phases.colwise())
    phase.array() -= 360 * std::round((phase[crossover] - phases(crossover, 0)) / 360);
  const Rows phase = solver::row_quantiles(phases);
  Index last = std::min(crossover + decade, count - 1);
  while (last + 1 < count && phase(last, 1) > -270) ++last;
  const auto shown = Eigen::seq(std::max<Index>(crossover - 3 * decade / 2, 0), last);
  return {frequencies(shown), gain(shown, Eigen::indexing::all),
          phase(shown, Eigen::indexing::all)};
}

}  // namespace ltlpc::runtime
