#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::grammar {

inline constexpr std::size_t max_source_bytes = 16 << 20;
inline constexpr std::size_t max_tokens = 1'000'000;
/// Each level takes up to 2 kB of stack, so this fits a thread with 1 MB.
inline constexpr std::size_t max_nesting = 400;

/// It lasts seconds / parts.
struct TimeUnit {
  std::string_view name;
  double seconds = 1;
  double parts = 1;

  [[nodiscard]] double in_seconds(double count) const { return count * seconds / parts; }
};
/// The shortest first.
inline constexpr std::array<TimeUnit, 6> time_units{
    {{"ns", 1, 1e9}, {"us", 1, 1e6}, {"ms", 1, 1e3}, {"s"}, {"min", 60}, {"h", 3600}}};
/// Null if the word is no unit.
[[nodiscard]] const TimeUnit* time_unit(std::string_view word);

struct Expression;

struct Operator {
  // clang-format off
  enum class Kind {
    plus, minus, times, divide, power,
    less_equal, less, greater_equal, greater, equal, not_equal, in,
    negation, next, always, eventually, once, historically, until, since,
    conjunction, disjunction, implication, equivalence, exclusive_or
  };
  // clang-format on
  Kind kind = Kind::plus;
  /// With its window.
  Span span;
  /// The bounds in brackets: none, one or two.
  std::vector<Expression> window;
};

/// A number, a matrix, a term or a formula: the syntax does not tell them apart.
struct Expression {
  enum class Kind {
    number,  ///< with its unit of time, if any, in `text`
    string,
    name,      ///< a name, or one of true, false, pi, inf and rest
    call,      ///< text(operands)
    argument,  ///< text = operands[0], within a call
    list,      ///< [operands]; the rows of [a, b; c, d] are lists too
    prefix,    ///< operators, outermost first, and one operand
    chain      ///< operands, with operators of one precedence between them
  };
  Kind kind = Kind::number;
  Span span;
  double number = 0;
  std::string text;
  std::vector<Expression> operands;
  std::vector<Operator> operators;
};

struct Statement {
  // clang-format off
  enum class Kind {
    input, output, assume, model, initial, prior, noise, records, constant, atom, property, signal,
    parameter, setpoint, disturbance, tunable,
    controller,  ///< whose `name` is the input that it sets
    equation     ///< model OUTPUT = ..., whose `name` is that output's
  };
  // clang-format on
  Kind kind = Kind::input;
  Span keyword;
  /// What the statement defines, if anything.
  std::string name;
  Span name_span;
  /// A range, a declaration's call, or the right side of a definition.
  Expression value;
  std::optional<Expression> rest;
  std::optional<Expression> from;
  std::optional<Expression> at;
};

struct SyntaxTree {
  /// What the spans refer to: valid UTF-8, with no byte order mark.
  Source source;
  std::vector<Statement> statements;
};

/// Throws SourceError at the first fault.
[[nodiscard]] SyntaxTree parse(Source source);

}  // namespace ltlpc::grammar
