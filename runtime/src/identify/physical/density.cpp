#include "identify/physical/density.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/equations.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime::physical {
namespace {

/// The linear unknowns of one output.
Index own_unknowns(const compiler::PhysicalModel& model, Index output) {
  if (model.has_theta()) return model.linear_unknowns() / model.outputs();
  return model.has_constant(output) ? 0 : 1;
}

/// Every output's prediction errors, in units of its deviation in `scales`, which an empty list
/// takes from them.
Vector errors_at(const Density& density, const Vector& places, std::vector<double>& scales) {
  Vector all;
  for (std::size_t o = 0;
       const std::vector<Explanation>& own : density.explanations(places, false)) {
    const double growth = std::exp(own[0].growth_rate);
    if (scales.size() == o) scales.push_back(1 / (growth * std::sqrt(own[0].variance)));
    const Vector errors = whitened_residuals(own[0].account());
    all.conservativeResize(all.size() + errors.size());
    all.tail(errors.size()) = scales[o++] * growth * errors;
  }
  return all;
}

}  // namespace

Vector places_of(const Vector& z) {
  return z.unaryExpr([](double x) { return solver::normal_tail(-std::clamp(x, -7.0, 7.0)); });
}

Vector values_at(const compiler::Specification& spec, const Vector& places) {
  return Vector::NullaryExpr(places.size(), [&](Index k) {
    return std::lerp(spec.parameters[k].lower, spec.parameters[k].upper, places[k]);
  });
}

Density Density::likeliest() const {
  Density narrow = *this;
  for (std::vector<Colour>& own : narrow.colours) own.resize(1);
  return narrow;
}

double Density::cost() const {
  const compiler::PhysicalModel& model = *data->spec->physical;
  const auto states = static_cast<double>(std::max(model.states(), size() / 2));
  double total = states * states * states * 5;
  for (const std::vector<Colour>& own : colours) {
    const double each = static_cast<double>(data->rows) * (6 + states * states / 8) +
                        (model.has_theta() ? 1e5 : 3e3);
    total += each * static_cast<double>(own.size());
  }
  return total;
}

std::vector<std::vector<Explanation>> Density::explanations(const Vector& places, bool all) const {
  const compiler::PhysicalModel& model = *data->spec->physical;
  const Vector values = values_at(*data->spec, places);
  const auto plant =
      model.has_theta() ? nullptr : std::make_shared<const compiler::Plant>(model.plant(values));
  std::vector<std::vector<Explanation>> result;
  try {
    for (Index o = 0; o < model.outputs(); ++o) {
      const std::span<const Colour> used(colours[o].data(), all ? colours[o].size() : 1);
      result.push_back(plant ? explain(*data, plant, o, model.has_constant(o), used)
                             : explain(*data, model.family(values), o, used));
    }
  } catch (const solver::LimitError&) {
    // A family that grows too fast to be fitted explains nothing.
    result.clear();
  }
  return result;
}

Matrix Density::terms(const Vector& z, bool all) const {
  const compiler::PhysicalModel& model = *data->spec->physical;
  const Index most = model.has_theta() ? own_unknowns(model, 0) : 1;
  Index columns = 0;
  for (const std::vector<Colour>& own : colours) columns += all ? std::ssize(own) : 1;
  const std::vector<std::vector<Explanation>> outputs = explanations(places_of(z), all);
  Matrix result = Matrix::Constant(2 + most + most * most, columns, outputs.empty() ? NAN : 0);
  for (Index o = 0, next = model.outputs(); o < std::ssize(outputs); ++o) {
    for (const Explanation& one : outputs[o]) {
      const bool is_first = &one == outputs[o].data();
      const auto& [mean, factor] = one.linear;
      auto column = result.col(is_first ? o : next++);
      column.head(2 + mean.size() * (1 + mean.size())) << one.log_weight, one.shape_weight, mean,
          Matrix(factor.lazyProduct(factor.transpose())).reshaped();
      if (!is_first) column -= result.col(o);
    }
  }
  return result;
}

Density::Value Density::mixed(const Vector& z, const Matrix& terms) const {
  const compiler::PhysicalModel& model = *data->spec->physical;
  const double prior = -z.squaredNorm() / 2;
  Value value{prior, prior, Vector::Zero(model.linear_unknowns())};
  for (Index o = 0, first = 0, next = model.outputs(); o < model.outputs(); ++o) {
    const Index count = own_unknowns(model, o);
    Matrix others = Matrix::Zero(terms.rows(), std::ssize(colours[o]));
    others.rightCols(others.cols() - 1) = terms.middleCols(next, others.cols() - 1);
    next += others.cols() - 1;
    Index best = 0;
    const double top = others.row(0).maxCoeff(&best);
    Vector weights = (others.row(0).array() - top).exp();
    value.log_density += terms(0, o) + top + std::log(weights.sum());
    value.log_shape += terms(1, o) + others(1, best);
    weights /= weights.sum();
    const Vector mean = terms.col(o) + others.lazyProduct(weights);
    const Matrix away = (others.colwise() + (terms.col(o) - mean)).middleRows(2, count);
    value.linear.segment(first, count) = mean.segment(2, count);
    value.linear.conservativeResize(value.linear.size() + count * count);
    value.linear.tail(count * count) =
        mean.segment(2 + count, count * count) +
        Matrix((away * weights.asDiagonal()).lazyProduct(away.transpose())).reshaped();
    first += count;
  }
  if (!std::isfinite(value.log_density + value.log_shape + value.linear.sum()))
    value.log_density = value.log_shape = -HUGE_VAL;
  return value;
}

solver::Gaussian Density::linear_law(const Vector& linear) const {
  const compiler::PhysicalModel& model = *data->spec->physical;
  const Index unknowns = model.linear_unknowns();
  solver::Gaussian law{linear.head(unknowns), Matrix::Zero(unknowns, unknowns)};
  for (Index o = 0, first = 0, place = unknowns; o < model.outputs(); ++o) {
    const Index count = own_unknowns(model, o);
    Matrix covariance = linear.segment(place, count * count).reshaped(count, count);
    covariance.diagonal() = covariance.diagonal().cwiseAbs() * (1 + 1e-12);
    law.factor.block(first, first, count, count) = solver::CholeskyFactor(covariance).L;
    first += count;
    place += count * count;
  }
  return law;
}

Density::Slope Density::slope(const Vector& places, std::span<const Index> free,
                              bool central) const {
  std::vector<double> scales;
  const Vector errors = errors_at(*this, places, scales);
  Matrix changes = Matrix::Zero(errors.size(), std::ssize(free));
  for (Index j = 0; j < changes.cols(); ++j) {
    const Index k = free[j];
    // A range may span decades, with the answer near its end.
    const double room = std::min(places[k], 1 - places[k]);
    const double step = std::copysign(1e-5 * std::max(room, 1e-3), 0.5 - places[k]);
    const Vector move = step * Vector::Unit(places.size(), k);
    const bool both = central && room > std::abs(step);
    const Vector ahead = errors_at(*this, places + move, scales);
    const Vector behind = both ? errors_at(*this, places - move, scales) : errors;
    if (ahead.size() == errors.size() && behind.size() == errors.size())
      changes.col(j) = (ahead - behind) / (both ? 2 * step : step);
  }
  Slope result{changes.transpose() * errors, changes.transpose().lazyProduct(changes)};
  if (!std::isfinite(result.g.sum() + result.H.sum()))
    result = {Vector::Zero(changes.cols()), Matrix::Zero(changes.cols(), changes.cols())};
  return result;
}

}  // namespace ltlpc::runtime::physical
