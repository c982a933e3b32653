#include "physical/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace ltlpc::compiler {
namespace {

using Enclosure = std::pair<double, double>;

/// Leaves room for the products that a response takes.
constexpr double largest_number = 1e100;
constexpr Enclosure anything{-HUGE_VAL, HUGE_VAL};

double value_of(Program::Op op, double a, double b) {
  using enum Program::Op;
  switch (op) {
    case plus:
      return a + b;
    case minus:
      return a - b;
    case times:
      return a * b;
    case divide:
      return a / b;
    case power:
      return std::pow(a, b);
    case abs:
      return std::abs(a);
    case sqrt:
      return std::sqrt(a);
    case exp:
      return std::exp(a);
    case sin:
      return std::sin(a);
    case cos:
      return std::cos(a);
    case not_negative:
      return a < 0 ? NAN : a;
    default:
      return a != 0 ? a : NAN;
  }
}

/// Each operation is monotone in each operand, but for a turn or a pole at 0, and the waves.
Enclosure enclosure_of(Program::Op op, Enclosure a, Enclosure b) {
  using enum Program::Op;
  const auto spans_zero = [](Enclosure x) { return x.first <= 0 && x.second >= 0; };
  if ((op == divide && spans_zero(b)) || (op == not_zero && spans_zero(a))) return anything;
  if (op == power && a.first < 0 && b.first < b.second) return anything;
  std::vector<double> turns{a.first, a.second};
  if (spans_zero(a)) turns.push_back(0);
  const double quarter = std::numbers::pi / 2;
  for (int k = 0; k < 4 && (op == sin || op == cos); ++k)
    turns.push_back(std::min(a.second, (std::ceil(a.first / quarter) + k) * quarter));
  Enclosure result{HUGE_VAL, -HUGE_VAL};
  for (const double x : turns) {
    for (const double value : {value_of(op, x, b.first), value_of(op, x, b.second)}) {
      if (std::isnan(value)) return anything;
      result = {std::min(result.first, value), std::max(result.second, value)};
    }
  }
  return result;
}

}  // namespace

class Program::Search {
 public:
  /// With `inside`, the box leaves out the very ends of the ranges.
  Search(const Program& program, Vector widths, bool inside)
      : steps_(program.steps_),
        widths_(std::move(widths)),
        inside_(inside),
        boxes_(200 + 4'000'000 / program.size()) {}

  std::optional<Fault> within(const Vector& lower, const Vector& upper) {
    const Step* const suspect = first_unbounded(lower, upper);
    if (suspect == nullptr || --boxes_ < 0) return std::nullopt;
    const Vector middle = lower / 2 + upper / 2;
    for (const Vector& point : {lower, upper, middle}) {
      if (const Step* const step = first_unbounded(point, point)) return fault_at(*step, point);
    }
    Vector shares = (upper - lower).cwiseQuotient(widths_);
    for (Index k = 0; k < shares.size(); ++k) {
      const bool splits = lower[k] < middle[k] && middle[k] < upper[k];
      if ((suspect->reads >> k & 1) == 0 || !splits) shares[k] = 0;
    }
    Index axis = 0;
    if (shares.maxCoeff(&axis) < 1e-15) {
      // No point hits a pole, whereas a root's doubt may be the intervals' own.
      const bool has_pole = suspect->op == Op::divide || suspect->op == Op::not_zero ||
                            (suspect->op == Op::power && steps_[suspect->right].value < 0);
      return has_pole ? std::optional(fault_at(*suspect, middle)) : std::nullopt;
    }
    Vector end = upper;
    Vector start = lower;
    end[axis] = start[axis] = middle[axis];
    const std::optional<Fault> first = within(lower, end);
    return first ? first : within(start, upper);
  }

 private:
  const Step* first_unbounded(const Vector& lower, const Vector& upper) {
    ranges_.clear();
    for (const Step& step : steps_) {
      if (step.op == Op::constant || (step.op == Op::not_zero && !inside_)) {
        ranges_.emplace_back(step.value, step.value);
        continue;
      }
      const auto k = static_cast<Index>(step.value);
      const auto [low, high] =
          ranges_.emplace_back(step.op == Op::parameter ? Enclosure(lower[k], upper[k])
                                                        : enclosure_of(step.op, ranges_[step.left],
                                                                       ranges_[step.right]));
      const bool works = step.op == Op::parameter || std::max(-low, high) < largest_number;
      if (!works) return &step;
    }
    return nullptr;
  }

  [[nodiscard]] Fault fault_at(const Step& step, const Vector& point) const {
    return {step.span, step.message,
            (point.array().abs() < 1e-13 * widths_.array()).select(0, point)};
  }

  const std::vector<Step>& steps_;
  Vector widths_;
  bool inside_;
  Index boxes_;
  std::vector<Enclosure> ranges_;
};

Program::Program() {
  constant(0);
  constant(1);
}

Program::Number Program::add(const Step& step) {
  // A value that is not a number has no place in the order.
  if (!std::isnan(step.value)) {
    const auto [place, is_new] =
        places_.try_emplace({step.op, step.left, step.right, step.value}, steps_.size());
    if (!is_new) return place->second;
  }
  steps_.push_back(step);
  return steps_.size() - 1;
}

Program::Number Program::constant(double value) { return add({.value = value}); }

Program::Number Program::parameter(Index index) {
  return add({.op = Op::parameter, .value = static_cast<double>(index), .reads = 1ULL << index});
}

Program::Number Program::apply(Op op, Number left, Number right, grammar::Span span,
                               std::string_view message) {
  if (message.empty())
    message =
        op == Op::divide ? "this divides by zero, or overflows" : "this has no finite real value";
  if ((op == Op::plus || op == Op::times) && left > right) std::swap(left, right);
  if (known(left) && known(right))
    return add(
        {.value = value_of(op, *known(left), *known(right)), .span = span, .message = message});
  if ((op == Op::times && left == zero) || (op == Op::minus && left == right)) return zero;
  if ((op == Op::plus && left == zero) || (op == Op::times && left == one)) return right;
  if ((op == Op::divide || op == Op::power) && right == one) return left;
  if (op == Op::times && left == right) return apply(Op::power, left, constant(2), span);
  return add({op, left, right, 0, reads(left) | reads(right), span, message});
}

std::optional<double> Program::known(Number number) const {
  return reads(number) == 0 ? std::optional(steps_[number].value) : std::nullopt;
}

std::vector<double> Program::evaluate(const Vector& values) const {
  std::vector<double> numbers;
  numbers.reserve(steps_.size());
  for (const Step& step : steps_) {
    numbers.push_back(step.op == Op::constant ? step.value
                      : step.op == Op::parameter
                          ? values[static_cast<Index>(step.value)]
                          : value_of(step.op, numbers[step.left], numbers[step.right]));
  }
  return numbers;
}

std::optional<Program::Fault> Program::fault(std::span<const Parameter> parameters) const {
  for (const Step& step : steps_) {
    if (!std::isfinite(step.value)) return Fault{step.span, step.message};
  }
  Vector lower(parameters.size());
  Vector upper(parameters.size());
  for (Index k = 0; k < lower.size(); ++k) {
    lower[k] = parameters[k].lower;
    upper[k] = parameters[k].upper;
  }
  const Vector widths = upper - lower;
  const std::optional<Fault> anywhere = Search(*this, widths, false).within(lower, upper);
  if (anywhere) return anywhere;
  return Search(*this, widths, true).within(lower + 1e-9 * widths, upper - 1e-9 * widths);
}

std::string named_values(std::span<const Parameter> parameters, const Vector& values) {
  std::vector<std::string> parts;
  for (Index k = 0; k < values.size(); ++k)
    parts.push_back(fmt::format("{} = {:g}", parameters[k].name, values[k]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace ltlpc::compiler
