#include "ltlpc/compiler/physical_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "limits.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "physical/exponential.hpp"
#include "physical/output_rows.hpp"
#include "physical/seen.hpp"
#include "physical/transfer.hpp"

namespace ltlpc::compiler {
namespace {

using Numbers = std::span<const double>;
using Kind = ModelForm::Kind;

[[noreturn]] void no_model(const ModelForm& form, const Vector& values, std::string_view fault) {
  throw grammar::SourceError(
      form.source, form.span,
      fmt::format("{}{}", fault,
                  values.size() == 0 ? "" : " where " + named_values(form.parameters, values)));
}

/// In units of one sample, with no leading 0.
Vector coefficients_of(const Polynomial& polynomial, Numbers numbers, double period) {
  Index size = std::ssize(polynomial);
  while (size > 1 && numbers[polynomial[size - 1]] == 0) --size;
  Vector result(size);
  double scale = 1;
  for (Index k = 0; k < size; ++k, scale /= period) result[k] = numbers[polynomial[k]] * scale;
  return result;
}

/// The size of a polynomial's largest root, roughly; 1 if they are all 0.
double speed_of(const Vector& polynomial) {
  const Index degree = polynomial.size() - 1;
  double speed = 0;
  for (Index k = 0; k < degree; ++k) {
    const double ratio = std::abs(polynomial[k] / polynomial[degree]);
    speed =
        std::max(speed, degree == 1 ? ratio : std::pow(ratio, 1 / static_cast<double>(degree - k)));
  }
  return speed > 0 ? speed : 1;
}

/// gain·Π zeros / Π poles, as a chain with one section for each pole's factor. In continuous time a
/// section's states are scaled to its speed, and the slowest comes last, since the zeros
/// differentiate its output.
Plant::Part chain_of(double gain, const std::vector<Vector>& zeros, std::vector<Vector> poles,
                     bool continuous) {
  if (continuous) std::ranges::sort(poles, std::greater{}, speed_of);
  Index states = 0;
  for (const Vector& pole : poles) states += pole.size() - 1;
  Plant::Part part{Matrix::Zero(states, states), Matrix::Zero(states, 1), Matrix::Zero(1, states),
                   Matrix::Ones(1, 1)};
  Index first = 0;
  for (const Vector& pole : poles) {
    const Index degree = pole.size() - 1;
    const double speed = continuous ? speed_of(pole) : 1;
    const double lead = pole[degree] * std::pow(speed, degree);
    gain /= lead;
    if (degree == 0) continue;
    const Index last = first + degree - 1;
    part.A.row(last) = speed * part.C;
    part.B(last, 0) = speed * part.D(0, 0);
    for (Index k = 0; k < degree; ++k) {
      part.A(last, first + k) = -pole[k] * std::pow(speed, k + 1) / lead;
      if (k > 0) part.A(first + k - 1, first + k) = speed;
    }
    part.C = Eigen::RowVectorXd::Unit(states, first);
    part.D.setZero();
    first += degree;
  }
  for (const Vector& zero : zeros) {
    Matrix row = part.C;
    part.C *= zero[0];
    part.D *= zero[0];
    for (Index k = 1; k < zero.size(); ++k) {
      part.D += zero[k] * row.lazyProduct(part.B);
      row = row.lazyProduct(part.A).eval();
      part.C += zero[k] * row;
    }
  }
  part.C *= gain;
  part.D *= gain;
  return part;
}

/// A fraction f of a sample more dead time gives the output at t - f, which is 1 - f after t - 1.
void sample_with_dead_time(Plant::Part& part, double samples) {
  const double whole = std::floor(samples + 1e-9);
  part.delay = static_cast<Index>(whole);
  if (samples - whole > 1e-9) {
    const Basis partly = held_for(part.A, part.B, whole + 1 - samples);
    part.D += part.C.lazyProduct(partly.B);
    part.C = part.C.lazyProduct(partly.A).eval();
    ++part.delay;
  }
  Basis step = held_for(part.A, part.B, 1);
  part.A = std::move(step.A);
  part.B = std::move(step.B);
}

/// For one input and one output. Absent if it is not proper.
std::optional<Plant::Part> realised(const Transfer& term, Numbers numbers, double period) {
  const bool continuous = term.variable == 's';
  if (!continuous) period = 1;
  Index excess = -term.power;
  std::vector<Vector> zeros;
  std::vector<Vector> poles;
  for (const Polynomial& zero : term.zeros)
    excess -= zeros.emplace_back(coefficients_of(zero, numbers, period)).size() - 1;
  for (const Polynomial& pole : term.poles)
    excess += poles.emplace_back(coefficients_of(pole, numbers, period)).size() - 1;
  if (excess < 0) return std::nullopt;
  // Powers of 1/z are a delay, as far as the rest stays proper.
  const Index delay = continuous ? 0 : std::clamp<Index>(-term.power, 0, excess);
  for (Index k = 0; k < std::abs(term.power + delay); ++k)
    (term.power > 0 ? zeros : poles).emplace_back(Eigen::Vector2d(0, 1 / period));
  Plant::Part part = chain_of(numbers[term.gain], zeros, std::move(poles), continuous);
  part.delay = delay;
  if (continuous) sample_with_dead_time(part, numbers[term.dead_time] / period);
  return part;
}

Basis basis_of(const ModelForm& form, Numbers numbers) {
  if (form.kind == Kind::fir) return Basis::fir(form.order, form.inputs);
  if (form.kind == Kind::laguerre)
    return Basis::laguerre(form.order, numbers[form.pole], form.inputs);
  if (form.kind == Kind::kautz)
    return Basis::kautz(form.order, numbers[form.pole], numbers[form.angle], form.inputs);
  Basis basis{form.A.dense(numbers), form.B.dense(numbers)};
  return form.period ? held_for(basis.A, basis.B, *form.period) : basis;
}

Plant::Part state_space_of(const ModelForm& form, Numbers numbers) {
  Plant::Part part{{},
                   form.B.dense(numbers),
                   form.C->dense(numbers),
                   form.D->dense(numbers),
                   static_cast<Index>(nearest_sample(numbers[form.delay], 1))};
  if (part.states() <= max_states) {
    part.A = form.A.dense(numbers);
    const std::vector<Index> unseen = unseen_states(part);
    part.A(unseen, Eigen::indexing::all).setZero();
    if (!form.period) return part;
    Basis step = held_for(part.A, part.B, *form.period);
    part.A = std::move(step.A);
    part.B = std::move(step.B);
    part.A(unseen, unseen).setZero();
    return part;
  }
  auto sparse = std::make_shared<SparseDynamics>(SparseDynamics{{}, form.period.has_value()});
  for (const auto& [row, column, value, factor] : form.A.entries)
    sparse->entries.emplace_back(row, column, value * numbers[factor] * form.period.value_or(1));
  part.B *= form.period.value_or(1);
  part.sparse = std::move(sparse);
  return part;
}

void check_growth(const ModelForm& form, const Vector& values,
                  std::initializer_list<const Matrix*> matrices) {
  for (const Matrix* matrix : matrices) {
    if (!(matrix->array().abs() < 1e100).all())
      no_model(form, values, "this model overflows within one sample");
  }
}

}  // namespace

MatrixForm MatrixForm::of(const Matrix& known, bool is_vector) {
  MatrixForm form{known.rows(), known.cols(), is_vector};
  form.entries.reserve((known.array() != 0).count());
  for (int column = 0; column < known.cols(); ++column) {
    for (int row = 0; row < known.rows(); ++row) {
      if (known(row, column) != 0) form.entries.push_back({row, column, known(row, column)});
    }
  }
  return form;
}

Matrix MatrixForm::dense(Numbers numbers) const {
  Matrix result = Matrix::Zero(rows, columns);
  for (const auto& [row, column, value, factor] : entries)
    result(row, column) += value * numbers[factor];
  return result;
}

void MatrixForm::transpose() {
  std::swap(rows, columns);
  for (Entry& entry : entries) std::swap(entry.row, entry.column);
}

std::string PhysicalModel::name() const {
  if (form_->kind == Kind::equations)
    return outputs() * inputs() > 1 ? "the transfer functions" : "the transfer function";
  if (form_->kind == Kind::state_space)
    return "state_space with " + grammar::counted(states(), "state");
  return fmt::format(
      "{}(order = {})",
      std::array{"laguerre", "fir", "kautz"}.at(static_cast<std::size_t>(form_->kind)),
      form_->order);
}

Index PhysicalModel::inputs() const { return form_->inputs; }

Index PhysicalModel::outputs() const { return form_->outputs; }

Index PhysicalModel::states() const { return form_->order * form_->inputs + form_->A.rows; }

bool PhysicalModel::has_theta() const { return form_->kind != Kind::equations && !form_->C; }

bool PhysicalModel::has_constant(Index output) const { return form_->levels[output].has_value(); }

Index PhysicalModel::linear_unknowns() const {
  return std::ranges::count(form_->levels, std::optional<Number>()) +
         (has_theta() ? outputs() * (states() + (form_->D ? 0 : form_->inputs)) : 0);
}

Model PhysicalModel::family(const Vector& values) const {
  const ModelForm& form = *form_;
  const std::vector<double> numbers = form.program.evaluate(values);
  Model model{basis_of(form, numbers), static_cast<Index>(nearest_sample(numbers[form.delay], 1)),
              form.outputs};
  if (form.period) check_growth(form, values, {&model.basis.A, &model.basis.B});
  if (form.kind == Kind::state_space) model.basis.name = name();
  if (form.D) model.feedthrough = form.D->dense(numbers);
  if (has_constant(0))
    model.offset =
        Vector::NullaryExpr(form.outputs, [&](Index o) { return numbers[*form.levels[o]]; });
  return model;
}

Plant PhysicalModel::plant(const Vector& values, const Vector& linear) const {
  if (has_theta()) return family(values).plant(linear);
  const ModelForm& form = *form_;
  const std::vector<double> numbers = form.program.evaluate(values);
  Plant plant{form.inputs, Vector::Zero(form.outputs)};
  for (Index o = 0, next = 0; o < form.outputs; ++o) {
    if (has_constant(o)) plant.offset[o] = numbers[*form.levels[o]];
    if (!has_constant(o) && next < linear.size()) plant.offset[o] = linear[next++];
  }
  if (form.C) plant.parts.push_back(state_space_of(form, numbers));
  for (Index o = 0; o < std::ssize(form.equations); ++o) {
    for (const Transfer& term : form.equations[o]) {
      std::optional<Plant::Part> single = realised(term, numbers, form.period.value_or(1));
      if (!single) no_model(form, values, "this model is not proper");
      const Index states = single->states();
      Plant::Part& part = plant.parts.emplace_back(
          Plant::Part{std::move(single->A), Matrix::Zero(states, form.inputs),
                      Matrix::Zero(form.outputs, states), Matrix::Zero(form.outputs, form.inputs),
                      single->delay});
      part.B.col(*term.input) = single->B;
      part.C.row(o) = single->C;
      part.D(o, *term.input) = single->D(0, 0);
    }
  }
  for (const Plant::Part& part : plant.parts)
    check_growth(form, values, {&part.A, &part.B, &part.C, &part.D});
  return plant;
}

}  // namespace ltlpc::compiler
