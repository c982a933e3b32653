#include "physical/transfer.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "limits.hpp"

namespace ltlpc::compiler {
namespace {

/// The factors of `from` that `others` lack. Both are sorted.
std::vector<Polynomial> without(const std::vector<Polynomial>& from,
                                const std::vector<Polynomial>& others) {
  std::vector<Polynomial> rest;
  std::ranges::set_difference(from, others, std::back_inserter(rest));
  return rest;
}

void append_sorted(std::vector<Polynomial>& factors, const std::vector<Polynomial>& more) {
  factors.append_range(more);
  std::ranges::sort(factors);
}

}  // namespace

TransferSum as_sum(Number number) {
  return number == Program::zero ? TransferSum{} : TransferSum{{.gain = number}};
}

std::optional<Number> as_number(const TransferSum& sum) {
  if (sum.empty()) return Program::zero;
  return sum.size() == 1 && sum[0].is_number() ? std::optional(sum[0].gain) : std::nullopt;
}

Index degree_of(std::span<const Polynomial> factors) {
  Index degree = 0;
  for (const Polynomial& factor : factors) degree += std::ssize(factor) - 1;
  return degree;
}

Number TransferAlgebra::apply(Program::Op op, Number left, Number right) {
  reporter_.spend(span_, 100);
  return program_.apply(op, left, right, span_);
}

/// A term's numerator over x^lowest_power, times more factors.
Polynomial TransferAlgebra::expanded(const Transfer& term, Index lowest_power,
                                     std::span<const Polynomial> more) {
  Polynomial result(term.power - lowest_power, Program::zero);
  result.push_back(term.gain);
  for (const auto& factors : {std::span(term.zeros), more}) {
    for (const Polynomial& factor : factors) {
      Polynomial next(result.size() + factor.size() - 1, Program::zero);
      for (std::size_t i = 0; i < result.size(); ++i) {
        for (std::size_t j = 0; j < factor.size(); ++j) {
          next[i + j] = apply(Program::Op::plus, next[i + j],
                              apply(Program::Op::times, result[i], factor[j]));
        }
      }
      result = std::move(next);
    }
  }
  return result;
}

/// Two terms over their common denominator, if they belong together. Its gain is 0 if they cancel.
std::optional<Transfer> TransferAlgebra::joined(const Transfer& left, const Transfer& right) {
  const bool mixed = left.variable != 0 && right.variable != 0 && left.variable != right.variable;
  if (left.input != right.input || left.dead_time != right.dead_time || mixed) return std::nullopt;
  const std::vector<Polynomial> only_left = without(left.poles, right.poles);
  const std::vector<Polynomial> only_right = without(right.poles, left.poles);
  Transfer result = left;
  result.variable = std::max(left.variable, right.variable);
  result.power = std::min(left.power, right.power);
  append_sorted(result.poles, only_right);
  const Index degree = std::max(left.power + degree_of(left.zeros) + degree_of(only_right),
                                right.power + degree_of(right.zeros) + degree_of(only_left));
  if (std::max(degree - result.power, degree_of(result.poles)) > max_order) return std::nullopt;

  Polynomial total = expanded(left, result.power, only_right);
  const Polynomial other = expanded(right, result.power, only_left);
  total.resize(std::max(total.size(), other.size()), Program::zero);
  for (std::size_t k = 0; k < other.size(); ++k)
    total[k] = apply(Program::Op::plus, total[k], other[k]);
  while (total.size() > 1 && total.back() == Program::zero) total.pop_back();
  for (; total.size() > 1 && total.front() == Program::zero; ++result.power)
    total.erase(total.begin());
  result.gain = total.size() == 1 ? total[0] : Program::one;
  result.zeros.assign(total.size() == 1 ? 0 : 1, total);
  return result;
}

TransferSum TransferAlgebra::sum(TransferSum left, const TransferSum& right) {
  for (const Transfer& term : right) {
    reporter_.spend(span_, 10 * std::ssize(left));
    std::optional<Transfer> both;
    const auto place = std::ranges::find_if(
        left, [&](const Transfer& own) { return (both = joined(own, term)).has_value(); });
    if (both) {
      *place = std::move(*both);
    } else {
      left.push_back(term);
    }
  }
  std::erase_if(left, [](const Transfer& term) { return term.gain == Program::zero; });
  return left;
}

Transfer TransferAlgebra::times(Transfer left, const Transfer& right) {
  if (left.input && right.input)
    reporter_.fail(span_, "this is not linear; multiply an input only by a transfer function");
  if (left.variable != 0 && right.variable != 0 && left.variable != right.variable)
    reporter_.fail(span_, "this mixes `s` and `z`; write each transfer function in one of them");
  left.gain = apply(Program::Op::times, left.gain, right.gain);
  left.variable = std::max(left.variable, right.variable);
  left.power += right.power;
  left.dead_time = apply(Program::Op::plus, left.dead_time, right.dead_time);
  if (right.input) left.input = right.input;
  append_sorted(left.zeros, right.zeros);
  append_sorted(left.poles, right.poles);
  std::vector<Polynomial> zeros = without(left.zeros, left.poles);
  left.poles = without(left.poles, left.zeros);
  left.zeros = std::move(zeros);
  if (std::max(degree_of(left.zeros), degree_of(left.poles)) > max_order ||
      std::abs(left.power) > (left.variable == 'z' ? max_horizon : max_order)) {
    reporter_.fail(span_, "this passes the limit of order {}; write it as a `state_space`",
                   max_order);
  }
  return left;
}

TransferSum TransferAlgebra::product(const TransferSum& left, const TransferSum& right) {
  const auto has_input = [](const Transfer& term) { return term.input.has_value(); };
  for (const TransferSum* side : {&left, &right}) {
    if (std::ranges::any_of(*side, has_input) && !std::ranges::all_of(*side, has_input)) {
      reporter_.fail(span_,
                     "an input already counts from its `rest` here; write it bare, as in `2 / (s + "
                     "1) * u`, and add the output's level outside the brackets");
    }
  }
  TransferSum result;
  for (const Transfer& first : left) {
    for (const Transfer& second : right) result = sum(std::move(result), {times(first, second)});
  }
  return result;
}

TransferSum TransferAlgebra::quotient(const TransferSum& left, const TransferSum& right) {
  if (right.empty()) reporter_.fail(span_, "this divides by zero; change the divisor");
  if (std::ranges::any_of(right, [](const Transfer& term) { return term.input.has_value(); }))
    reporter_.fail(span_, "this is not linear; an input cannot be a divisor");
  if (right.size() > 1) {
    reporter_.fail(
        span_,
        "this divisor is no polynomial in `s` or in `z`, of order {} at most; a dead time "
        "can only multiply",
        max_order);
  }
  const Transfer& by = right[0];
  const Transfer inverse{Program::one, by.variable,
                         -by.power,    by.poles,
                         by.zeros,     apply(Program::Op::minus, Program::zero, by.dead_time)};
  TransferSum result = product(left, {inverse});
  for (Transfer& term : result) term.gain = apply(Program::Op::divide, term.gain, by.gain);
  return result;
}

TransferSum TransferAlgebra::power(const TransferSum& base, Number exponent) {
  if (const auto number = as_number(base))
    return as_sum(apply(Program::Op::power, *number, exponent));
  const double count = program_.known(exponent).value_or(0.5);
  if (count != std::round(count) || std::abs(count) > max_horizon) {
    reporter_.fail(span_,
                   "this power must be a known whole number, within the limit of {}; write an "
                   "unknown dead time as exp(-L * s)",
                   max_horizon);
  }
  TransferSum result = as_sum(Program::one);
  TransferSum square = base;
  for (auto left = static_cast<Index>(std::abs(count)); left > 0; left /= 2) {
    if (left % 2 == 1) result = product(result, square);
    if (left > 1) square = product(square, square);
  }
  return count < 0 ? quotient(as_sum(Program::one), result) : result;
}

TransferSum TransferAlgebra::exponential(const TransferSum& exponent) {
  const Transfer& term = exponent.at(0);
  if (exponent.size() > 1 || term.variable != 's' || term.input || !term.poles.empty() ||
      term.dead_time != Program::zero || term.power < 0 ||
      term.power + degree_of(term.zeros) != 1) {
    reporter_.fail(span_, "`exp` takes a number, or a dead time times `s`, as in exp(-L * s)");
  }
  const Polynomial line = expanded(term, 0, {});
  return {{.gain = apply(Program::Op::exp, line[0], Program::zero),
           .variable = 's',
           .dead_time = apply(Program::Op::minus, Program::zero, line[1])}};
}

}  // namespace ltlpc::compiler
