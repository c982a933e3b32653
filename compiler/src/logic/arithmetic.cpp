#include "logic/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "logic/coarse.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler::logic {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// A program with more coefficients on outputs than this is solved in parts, and coarsely.
constexpr Index many_entries = 60'000;
constexpr std::uint64_t call_cost = 20;
/// About the most numbers that are kept for warm starts.
constexpr std::size_t basis_entries = 500'000;

/// Below the normal numbers, errors are not relative.
double error_bound(double rounding, double magnitude) {
  return magnitude == 0 ? 0 : rounding * magnitude + std::numeric_limits<double>::min();
}

/// The number of lags, up to `most`, after which an output's impulse response is zero.
Index support(const Vector& response, const ResponseLayout& layout, Index output, Index most) {
  while (most > 0 &&
         response.segment(layout.impulse(output, most - 1, 0), layout.inputs).isZero(0)) {
    --most;
  }
  return most;
}

Vector sums_by_input(const Vector& steps, Index inputs) {
  Vector sums = Vector::Zero(steps.size() + inputs);
  for (Index place = 0; place < steps.size(); ++place)
    sums[place + inputs] = sums[place] + steps[place];
  return sums;
}

}  // namespace

Arithmetic::Arithmetic(const Problem& problem)
    : problem_(&problem),
      kernels_(problem.quantities.size()),
      reach_(problem.box.lower.cwiseAbs().cwiseMax(problem.box.upper.cwiseAbs())),
      run_steps_(problem.has_holds() ? problem.first_state() : 0),
      run_sizes_(run_steps_.size()),
      sum_(Vector::Zero(problem.unknowns())),
      sum_sizes_(sum_) {
  Index operations =
      (problem.circuit.horizon + 1) * problem.layout.inputs + problem.layout.states + 8;
  for (const solver::Polytope::Factor& factor : problem.spec.initial_set.factors) {
    operations += 2 * factor.vertices.rows();
  }
  Index terms = 0;
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    terms = std::max(terms, std::ssize(problem.quantities[i].terms));
    if (problem.quantities[i].of_inputs) fill(kernels_[i], problem.quantities[i], {});
  }
  rounding_ = static_cast<double>(operations + terms) * epsilon;
}

void Arithmetic::load(const Vector& response) {
  for (std::size_t i = 0; i < kernels_.size(); ++i) {
    if (!problem_->quantities[i].of_inputs) fill(kernels_[i], problem_->quantities[i], response);
  }
}

std::uint64_t Arithmetic::take_work() { return std::exchange(work_, 0); }

void Arithmetic::fill(Kernel& kernel, const Quantity& quantity, const Vector& response) {
  const ResponseLayout& layout = problem_->layout;
  const auto lags_of = [&](const Term& term) -> Index {
    if (term.kind != Term::Kind::swing) return term.kind == Term::Kind::offset ? 0 : 1;
    return support(response, layout, term.signal,
                   std::clamp<Index>(quantity.horizon + 1 - term.lag, 0, layout.length));
  };
  Index depth = 0;
  for (const Term& term : quantity.terms) depth = std::max(depth, term.lag + lags_of(term));
  kernel.steps.setZero(depth * layout.inputs);
  kernel.step_sizes.setZero(depth * layout.inputs);
  kernel.starts.setZero(quantity.of_inputs ? 0 : quantity.horizon + 1, layout.states);
  kernel.start_sizes = kernel.starts;
  kernel.constant = kernel.constant_size = 0;
  const auto add = [](double& value, double& size, double part) {
    value += part;
    size += std::abs(part);
  };
  const auto add_step = [&](Index lag, Index input, double part) {
    const Index place = (depth - 1 - lag) * layout.inputs + input;
    add(kernel.steps[place], kernel.step_sizes[place], part);
  };
  for (const Term& term : quantity.terms) {
    if (term.kind == Term::Kind::input) add_step(term.lag, term.signal, term.coefficient);
    if (term.kind == Term::Kind::offset) {
      add(kernel.constant, kernel.constant_size,
          term.coefficient * response[layout.offset(term.signal)]);
    }
    for (Index input = 0; input < layout.inputs && term.kind == Term::Kind::final; ++input) {
      add_step(term.lag, input, term.coefficient * response[layout.gain(term.signal, input)]);
    }
    if (term.kind != Term::Kind::swing) continue;
    for (Index lag = lags_of(term); lag-- > 0;) {
      for (Index input = 0; input < layout.inputs; ++input) {
        add_step(lag + term.lag, input,
                 term.coefficient * response[layout.impulse(term.signal, lag, input)]);
      }
    }
    const Index last = std::min(quantity.horizon, term.lag + layout.length - 1);
    for (Index time = term.lag; time <= last && layout.states > 0; ++time) {
      for (Index k = 0; k < layout.states; ++k) {
        add(kernel.starts(time, k), kernel.start_sizes(time, k),
            term.coefficient * response[layout.free(term.signal, time - term.lag, k)]);
      }
    }
  }

  double scale = kernel.starts.size() == 0
                     ? 0
                     : kernel.start_sizes.lazyProduct(reach_.tail(layout.states)).maxCoeff();
  for (Index place = 0; place < kernel.steps.size(); ++place) {
    const Input& input = problem_->spec.inputs[place % layout.inputs];
    scale += kernel.step_sizes[place] * (input.upper - input.lower);
  }
  if (!std::isfinite(scale + kernel.constant_size)) {
    throw solver::LimitError("the signals overflow; use smaller numbers or a shorter horizon");
  }
  kernel.scale = std::isnormal(scale) ? scale : 1;
  if (problem_->has_holds()) {
    kernel.sums = sums_by_input(kernel.steps, layout.inputs);
    kernel.size_sums = sums_by_input(kernel.step_sizes, layout.inputs);
  }
  work_ +=
      4 * (quantity.terms.size() + 1) * (call_cost + kernel.steps.size() + kernel.starts.size());
}

Arithmetic::Row Arithmetic::row(const Threshold& threshold) {
  const Kernel& kernel = kernels_[threshold.quantity];
  const Index inputs = problem_->layout.inputs;
  const Index depth = kernel.steps.size() / std::max<Index>(inputs, 1);
  const Index oldest = std::max<Index>(threshold.time + 1 - depth, 0);
  if (threshold.time < oldest) return {0, {nullptr, 0}, {nullptr, 0}};
  if (!problem_->has_holds()) {
    const Index length = (threshold.time + 1 - oldest) * inputs;
    return {oldest * inputs,
            {kernel.steps.tail(length).data(), length},
            {kernel.step_sizes.tail(length).data(), length}};
  }
  Index first = forever;
  Index end = 0;
  for (Index input = 0; input < inputs; ++input) {
    first = std::min(first, problem_->unknown_at(oldest, input));
    end = std::max(end, problem_->unknown_at(threshold.time, input) + 1);
  }
  for (Index k = first; k < end; ++k) {
    const auto& [input, times] = problem_->runs[k];
    const auto place = [&, own = input](Index time) {
      return std::clamp<Index>(time - threshold.time + depth - 1, 0, depth) * inputs + own;
    };
    const Index from = place(times.first);
    const Index to = place(times.last + 1);
    // A difference of running sums has the rounding error of the larger.
    const bool single = to - from == inputs;
    run_steps_[k] = single ? kernel.steps[from] : kernel.sums[to] - kernel.sums[from];
    run_sizes_[k] =
        single ? kernel.step_sizes[from]
               : (kernel.size_sums[to] == kernel.size_sums[from] ? 0 : 2 * kernel.size_sums[to]);
  }
  work_ += 4 * (end - first);
  return {first, {&run_steps_[first], end - first}, {&run_sizes_[first], end - first}};
}

double Arithmetic::slack(Gate leaf, const Vector& point) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, steps, sizes] = row(threshold);
  const Index length = steps.size();
  const Index states = problem_->layout.states;
  double value = steps.dot(point.segment(first, length));
  if (has_start(threshold)) value += kernel.starts.row(threshold.time).dot(point.tail(states));
  work_ += call_cost + (length + states) / 3;
  return threshold.limit - threshold.sign * (value + kernel.constant);
}

double Arithmetic::magnitude(Gate leaf, const Vector& point) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, steps, sizes] = row(threshold);
  const Index length = steps.size();
  const Index states = problem_->layout.states;
  double total = sizes.dot(point.segment(first, length).cwiseAbs());
  if (has_start(threshold))
    total += kernel.start_sizes.row(threshold.time).dot(reach_.tail(states));
  work_ += call_cost + (length + states) / 3;
  return total + kernel.constant_size;
}

bool Arithmetic::meets(Gate leaf, const Vector& point) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const double room = slack(leaf, point);
  if (!threshold.allows(room)) return false;
  return threshold.is_bound() ||
         threshold.allows(room - error_bound(rounding_, magnitude(leaf, point)));
}

bool Arithmetic::meets_at_rest(Gate leaf) const {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  return threshold.allows(threshold.limit - threshold.sign * kernel.constant -
                          error_bound(rounding_, kernel.constant_size));
}

/// The size of what is summed at the corner where the sum of rows is least. A bound of 0 adds no
/// error, unless the sign of its coefficient is in doubt.
double Arithmetic::corner_magnitude(const Box& box, double rounding) const {
  double total = 0;
  for (Index j = summed_.first; j < sum_.size(); ++j) {
    const bool sure = std::abs(sum_[j]) > rounding * sum_sizes_[j];
    total +=
        sum_sizes_[j] * (sure ? std::abs(sum_[j] > 0 ? box.lower[j] : box.upper[j]) : reach_[j]);
  }
  return total;
}

bool Arithmetic::refutes(std::span<const Weight> weights, const Box& box) {
  const Index states = problem_->layout.states;
  const auto clear = [&](Index first, Index length) {
    sum_.segment(first, length).setZero();
    sum_sizes_.segment(first, length).setZero();
  };
  clear(summed_.first, summed_.length);
  clear(problem_->first_state(), states);
  Index begin = problem_->first_state();
  Index end = 0;
  double gap = 0;
  double fixed_size = 0;
  bool strict = false;
  for (const auto& [leaf, weight] : weights) {
    const Threshold& threshold = problem_->thresholds[leaf];
    const Kernel& kernel = kernels_[threshold.quantity];
    const auto [first, steps, sizes] = row(threshold);
    const Index length = steps.size();
    const double factor = weight * threshold.sign;
    sum_.segment(first, length) += factor * steps;
    sum_sizes_.segment(first, length) += weight * sizes;
    if (has_start(threshold)) {
      sum_.tail(states) += factor * kernel.starts.row(threshold.time).transpose();
      sum_sizes_.tail(states) += weight * kernel.start_sizes.row(threshold.time).transpose();
    }
    gap += factor * kernel.constant - weight * threshold.limit;
    fixed_size += weight * (kernel.constant_size + std::abs(threshold.limit));
    strict = strict || threshold.strict;
    begin = std::min(begin, first);
    end = std::max(end, first + length);
    work_ += call_cost / 2 + (length + states) / 2;
  }
  summed_ = {begin, std::max<Index>(0, end - begin)};
  sum_rounding_ = rounding_ + static_cast<double>(weights.size()) * epsilon;
  work_ += 3 * call_cost + summed_.length;

  // The gap is by how much the sum's least value passes its limit.
  const auto part = [&](const Vector& all) { return all.segment(begin, summed_.length).array(); };
  gap += (part(sum_) * part(box.lower)).min(part(sum_) * part(box.upper)).sum();
  if (states > 0) gap -= problem_->spec.initial_set.support(-sum_.tail(states));
  if (!(gap >= 0)) return false;
  const double start_size = sum_sizes_.tail(states).dot(reach_.tail(states));
  const double size = (part(sum_sizes_) * part(reach_)).sum() + start_size + fixed_size;
  if (gap > error_bound(sum_rounding_, size)) return true;
  work_ += 2 * sum_.size();
  const double error =
      error_bound(sum_rounding_, corner_magnitude(box, sum_rounding_) + start_size + fixed_size);
  return gap > error || (error == 0 && strict);
}

bool Arithmetic::leaned_on(const Threshold& bound) const {
  // An upper bound serves a negative coefficient.
  return bound.sign * sum_[bound.unknown] < sum_rounding_ * sum_sizes_[bound.unknown];
}

std::vector<bool> Arithmetic::unknowns_read(std::span<const Gate> leaves) {
  std::vector<bool> read(problem_->first_state(), false);
  for (const Gate leaf : leaves) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.is_bound() && !threshold.strict) continue;
    const auto [first, steps, sizes] = row(threshold);
    const Index length = steps.size();
    for (Index j = 0; j < length; ++j) read[first + j] = read[first + j] || sizes[j] > 0;
  }
  return read;
}

double Arithmetic::add_to(Vector& sum, Gate leaf) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, steps, sizes] = row(threshold);
  sum.segment(first, steps.size()) += threshold.sign * steps;
  if (has_start(threshold))
    sum.tail(problem_->layout.states) +=
        threshold.sign * kernel.starts.row(threshold.time).transpose();
  work_ += call_cost + steps.size() / 3;
  return threshold.limit - threshold.sign * kernel.constant;
}

void Arithmetic::add_row(solver::MarginProgram& program, const Threshold& threshold) {
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, steps, sizes] = row(threshold);
  const Index length = steps.size();
  for (Index j = 0; j < length; ++j) {
    if (steps[j] != 0) program.entries.push_back({first + j, threshold.sign * steps[j]});
  }
  for (Index k = 0; k < problem_->layout.states && has_start(threshold); ++k) {
    program.entries.push_back(
        {problem_->first_state() + k, threshold.sign * kernel.starts(threshold.time, k)});
  }
  program.end_row(threshold.limit - threshold.sign * kernel.constant, threshold.give());
}

// Leaves far in time from those that were chosen seldom take part in a contradiction, and one that
// does without them also serves at more other times.
Guess Arithmetic::guess(std::span<const Gate> leaves, const Box& box, std::uint64_t budget) {
  std::vector<Gate> rows;
  Interval chosen{forever, -forever};
  Index entries = 0;
  for (const Gate leaf : leaves) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.is_bound() && !threshold.strict) continue;
    // A row that holds everywhere, such as 0 ≤ 0, would only cap the margin.
    const auto [first, steps, sizes] = row(threshold);
    if (!threshold.is_bound() && sizes.isZero(0) && magnitude(leaf, reach_) == 0 &&
        threshold.allows(threshold.limit))
      continue;
    rows.push_back(leaf);
    if (threshold.of_inputs) continue;
    entries += steps.size();
    if (!problem_->branches.is_forced(leaf))
      chosen = {std::min(chosen.first, threshold.time), std::max(chosen.last, threshold.time)};
  }
  if (entries <= many_entries) return solve(rows, box, budget);
  const std::uint64_t limit = work_ + budget;
  const auto left = [&] { return limit - std::min(limit, work_); };
  for (Index radius = 0; chosen.first <= chosen.last; radius = 8 * radius + 8) {
    std::vector<Gate> near = rows;
    std::erase_if(near, [&](Gate leaf) {
      const Threshold& threshold = problem_->thresholds[leaf];
      return !threshold.of_inputs &&
             (threshold.time < chosen.first - radius || threshold.time > chosen.last + radius);
    });
    if (2 * near.size() > rows.size()) break;
    if (Guess part = guess_coarsely(*this, near, box, left(), work_); !part.certificate.empty())
      return part;
  }
  Guess whole = guess_coarsely(*this, rows, box, left(), work_);
  return whole.point.size() > 0 ? whole : solve(rows, box, left());
}

Guess Arithmetic::solve(std::span<const Gate> rows, const Box& box, std::uint64_t budget) {
  solver::MarginProgram program = problem_->start_program(box);
  const std::size_t first_row = program.rows.size();
  for (const Gate leaf : rows) {
    add_row(program, problem_->thresholds[leaf]);
    if (std::ssize(program.entries) > max_program_entries) {
      work_ += budget;
      return {};
    }
  }
  if (bases_.size() * (rows.size() + program.lower.size() + 100) > basis_entries) bases_.clear();
  const solver::Margin margin =
      solver::widest_margin(program, budget, &bases_[{rows.begin(), rows.end()}]);
  work_ += margin.work;
  if (!margin.solved) return {};
  Guess guess{problem_->unknowns_in(margin.point)};
  if (!guess.point.allFinite()) return {};
  for (std::size_t i = 0; i < rows.size() && margin.margin <= 0; ++i) {
    const double multiplier = margin.multipliers[static_cast<Index>(first_row + i)];
    if (multiplier > 0 && !problem_->thresholds[rows[i]].is_bound()) {
      guess.certificate.push_back({rows[i], multiplier});
    }
  }
  return guess;
}

}  // namespace ltlpc::compiler::logic
