#pragma once

#include "physical/program.hpp"

namespace ltlpc::compiler {

using Number = Program::Number;

/// A matrix whose entries are sums of constants, each times a number of a program.
struct MatrixForm {
  struct Entry {
    int row = 0;
    int column = 0;
    double value = 0;
    Number factor = Program::one;
  };
  Index rows = 0;
  Index columns = 0;
  /// A plain list, kept as one row, which may stand for a column too.
  bool is_vector = false;
  std::vector<Entry> entries;

  [[nodiscard]] static MatrixForm of(const Matrix& known, bool is_vector);
  [[nodiscard]] Matrix dense(std::span<const double> numbers) const;
  void transpose();
};

/// Its coefficients by rising powers.
using Polynomial = std::vector<Number>;

/// gain · x^power · Π zeros(x) / Π poles(x) · exp(-dead_time·s) · input, for x = s or z. Neither
/// end of a polynomial is known to be 0.
struct Transfer {
  Number gain = Program::one;
  /// 's' or 'z', or 0 for a plain number.
  char variable = 0;
  Index power = 0;
  std::vector<Polynomial> zeros;
  std::vector<Polynomial> poles;
  Number dead_time = Program::zero;
  std::optional<Index> input;

  [[nodiscard]] bool is_number() const {
    return power == 0 && zeros.empty() && poles.empty() && dead_time == Program::zero && !input;
  }
};

/// A declared model as it is written.
struct ModelForm {
  enum class Kind { laguerre, fir, kautz, state_space, equations };

  Kind kind = Kind::equations;
  Index inputs = 0;
  Index outputs = 0;
  Program program;
  /// Seconds a sample, if time is continuous.
  std::optional<double> period;
  /// For each output, its level if that is given.
  std::vector<std::optional<Number>> levels;

  /// For each output, the terms of its equation.
  std::vector<std::vector<Transfer>> equations;

  /// Of a basis: its states for each input, and its pole or its radius and angle.
  Index order = 0;
  Number pole = Program::zero;
  Number angle = Program::zero;
  MatrixForm A;
  MatrixForm B;
  /// Absent where theta stands for them.
  std::optional<MatrixForm> C;
  std::optional<MatrixForm> D;
  /// In samples, before it is rounded.
  Number delay = Program::zero;

  /// For messages.
  grammar::Source source;
  grammar::Span span;
  std::vector<Parameter> parameters;
};

}  // namespace ltlpc::compiler
