#pragma once

#include "front/reporter.hpp"
#include "physical/model_form.hpp"

namespace ltlpc::compiler {

/// A sum of terms, of which those with the same input and dead time are one. 0 has none.
using TransferSum = std::vector<Transfer>;

/// Arithmetic on transfer functions, for one operator of a specification. Polynomials stay in the
/// factors that they were written in, which cancel if they are equal.
class TransferAlgebra {
 public:
  TransferAlgebra(Program& program, Reporter& reporter, grammar::Span span)
      : program_(program), reporter_(reporter), span_(span) {}

  [[nodiscard]] TransferSum sum(TransferSum left, const TransferSum& right);
  [[nodiscard]] TransferSum product(const TransferSum& left, const TransferSum& right);
  [[nodiscard]] TransferSum quotient(const TransferSum& left, const TransferSum& right);
  [[nodiscard]] TransferSum power(const TransferSum& base, Number exponent);
  /// Of a + b·s.
  [[nodiscard]] TransferSum exponential(const TransferSum& exponent);

 private:
  Number apply(Program::Op op, Number left, Number right);
  Polynomial expanded(const Transfer& term, Index lowest_power, std::span<const Polynomial> more);
  std::optional<Transfer> joined(const Transfer& left, const Transfer& right);
  Transfer times(Transfer left, const Transfer& right);

  Program& program_;
  Reporter& reporter_;
  grammar::Span span_;
};

[[nodiscard]] TransferSum as_sum(Number number);
/// Absent if it has `s`, `z` or an input.
[[nodiscard]] std::optional<Number> as_number(const TransferSum& sum);
[[nodiscard]] Index degree_of(std::span<const Polynomial> factors);

}  // namespace ltlpc::compiler
