#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// The numbers of a model, as functions of its parameters. Constants are folded, and equal
/// expressions are one number.
class Program {
 public:
  using Number = std::size_t;
  static constexpr Number zero = 0;
  static constexpr Number one = 1;

  // clang-format off
  enum class Op {
    constant, parameter, plus, minus, times, divide, power, abs, sqrt, exp, sin, cos,
    // These have no value where their operand is below 0; and where it is 0 inside the ranges.
    not_negative, not_zero
  };
  // clang-format on

  /// A number that has no finite value somewhere in the ranges.
  struct Fault {
    grammar::Span span;
    std::string_view message;
    /// Empty if it has none anywhere.
    Vector values;
  };

  Program();

  Number constant(double value);
  Number parameter(Index index);
  /// A function takes `left`. `message` is a literal, which says what its fault means.
  Number apply(Op op, Number left, Number right, grammar::Span span, std::string_view message = {});

  /// Its value, if no parameter bears on it.
  [[nodiscard]] std::optional<double> known(Number number) const;
  /// Bit k is set if parameter k does.
  [[nodiscard]] std::uint64_t reads(Number number) const { return steps_[number].reads; }
  [[nodiscard]] Index size() const { return std::ssize(steps_); }

  /// Every number, in order.
  [[nodiscard]] std::vector<double> evaluate(const Vector& values) const;
  /// Halves the ranges wherever interval arithmetic cannot rule a fault out.
  [[nodiscard]] std::optional<Fault> fault(std::span<const Parameter> parameters) const;

 private:
  struct Step {
    Op op = Op::constant;
    Number left = 0;
    Number right = 0;
    double value = 0;
    std::uint64_t reads = 0;
    grammar::Span span;
    std::string_view message;
  };
  class Search;

  Number add(const Step& step);

  std::vector<Step> steps_;
  std::map<std::tuple<Op, Number, Number, double>, Number> places_;
};

/// "K = 2, tau = 0".
[[nodiscard]] std::string named_values(std::span<const Parameter> parameters, const Vector& values);

}  // namespace ltlpc::compiler
