#include "logic/arithmetic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::compiler::logic {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// Conditions on inputs alone get little of the margin: enough to survive rounding, while the
/// multipliers stay those of the extreme input, and so serve for other plants.
constexpr double input_give = 1.0 / 64;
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

}  // namespace

Arithmetic::Arithmetic(const Problem& problem)
    : problem_(&problem),
      kernels_(problem.quantities.size()),
      reach_(problem.box.lower.cwiseAbs().cwiseMax(problem.box.upper.cwiseAbs())),
      sum_(Vector::Zero(problem.unknowns())),
      sum_sizes_(sum_) {
  Index operations = problem.unknowns() + 8;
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
    if (term.kind != Term::Kind::swing) return term.kind == Term::Kind::input ? 1 : 0;
    return support(response, layout, term.signal, quantity.horizon + 1 - term.lag);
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
    if (term.kind != Term::Kind::swing) continue;
    for (Index lag = lags_of(term); lag-- > 0;) {
      for (Index input = 0; input < layout.inputs; ++input) {
        add_step(lag + term.lag, input,
                 term.coefficient * response[layout.impulse(term.signal, lag, input)]);
      }
    }
    for (Index time = term.lag; time <= quantity.horizon && layout.states > 0; ++time) {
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
  work_ +=
      4 * (quantity.terms.size() + 1) * (call_cost + kernel.steps.size() + kernel.starts.size());
}

Arithmetic::Window Arithmetic::window(const Threshold& threshold) const {
  const Index end = (threshold.time + 1) * problem_->layout.inputs;
  const Index length = std::min(end, kernels_[threshold.quantity].steps.size());
  return {end - length, length};
}

double Arithmetic::slack(Gate leaf, const Vector& point) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, length] = window(threshold);
  const Index states = problem_->layout.states;
  double value = kernel.steps.tail(length).dot(point.segment(first, length));
  if (has_start(threshold)) value += kernel.starts.row(threshold.time).dot(point.tail(states));
  work_ += call_cost + (length + states) / 3;
  return threshold.limit - threshold.sign * (value + kernel.constant);
}

double Arithmetic::magnitude(Gate leaf, const Vector& point) {
  const Threshold& threshold = problem_->thresholds[leaf];
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, length] = window(threshold);
  const Index states = problem_->layout.states;
  double total = kernel.step_sizes.tail(length).dot(point.segment(first, length).cwiseAbs());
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
    const auto [first, length] = window(threshold);
    const double factor = weight * threshold.sign;
    const Index skipped = kernel.steps.size() - length;
    for (Index j = 0; j < length; ++j) sum_[first + j] += factor * kernel.steps[skipped + j];
    for (Index j = 0; j < length; ++j)
      sum_sizes_[first + j] += weight * kernel.step_sizes[skipped + j];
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

std::vector<bool> Arithmetic::unknowns_read(std::span<const Gate> leaves) const {
  std::vector<bool> read(problem_->first_state(), false);
  for (const Gate leaf : leaves) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.is_bound() && !threshold.strict) continue;
    const auto [first, length] = window(threshold);
    const auto sizes = kernels_[threshold.quantity].step_sizes.tail(length);
    for (Index j = 0; j < length; ++j) read[first + j] = read[first + j] || sizes[j] > 0;
  }
  return read;
}

void Arithmetic::add_row(solver::MarginProgram& program, const Threshold& threshold) const {
  const Kernel& kernel = kernels_[threshold.quantity];
  const auto [first, length] = window(threshold);
  for (Index j = 0; j < length; ++j) {
    const double step = kernel.steps[kernel.steps.size() - length + j];
    if (step != 0) program.entries.push_back({first + j, threshold.sign * step});
  }
  for (Index k = 0; k < problem_->layout.states && has_start(threshold); ++k) {
    program.entries.push_back(
        {problem_->first_state() + k, threshold.sign * kernel.starts(threshold.time, k)});
  }
  program.end_row(threshold.limit - threshold.sign * kernel.constant,
                  threshold.of_inputs ? input_give : 1);
}

Guess Arithmetic::guess(std::span<const Gate> leaves, const Box& box, std::uint64_t budget) {
  solver::MarginProgram program = problem_->start_program(box);
  const std::size_t first_row = program.rows.size();
  std::vector<Gate> rows;
  for (const Gate leaf : leaves) {
    const Threshold& threshold = problem_->thresholds[leaf];
    if (threshold.is_bound() && !threshold.strict) continue;
    // A row that holds everywhere, such as 0 ≤ 0, would only cap the margin.
    if (!threshold.is_bound() && magnitude(leaf, reach_) == 0 &&
        threshold.allows(threshold.limit)) {
      continue;
    }
    add_row(program, threshold);
    rows.push_back(leaf);
    if (std::ssize(program.entries) > max_program_entries) {
      work_ += budget;
      return {};
    }
  }
  if (bases_.size() * (rows.size() + program.lower.size() + 100) > basis_entries) bases_.clear();
  const solver::Margin margin = solver::widest_margin(program, budget, &bases_[rows]);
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
