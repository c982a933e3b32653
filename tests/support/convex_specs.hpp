#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

/// Random convex specifications, and their inequalities by plain simulation.
namespace ltlpc::testing {

struct ConvexSpec {
  /// Everything but the property.
  std::string plant;
  std::vector<std::string> conjuncts;

  [[nodiscard]] std::string text() const;
};

/// Small enough for every vertex input to be tried. Half have small whole numbers and halves
/// throughout, which makes them degenerate in many ways.
[[nodiscard]] ConvexSpec random_convex_spec(std::uint64_t seed);

/// All corners of a polytope; the origin if it has no axis.
[[nodiscard]] std::vector<Vector> corners(const solver::Polytope& set, Index dimension);

/// The rows (h, b) of h·theta ≤ b: one for each comparison, time, initial vertex and sequence of
/// input vertices. T is double, or an exact type.
template <class T>
class SimulatedRows {
 public:
  using Row = std::vector<T>;

  explicit SimulatedRows(const compiler::Specification& spec)
      : model_(*spec.model),
        property_(spec.properties.front()),
        corners_(corners(spec.input_set, model_.inputs())) {
    for (const Vector& start : corners(spec.initial_set, model_.states())) {
      states_ = {Row(start.begin(), start.end())};
      step();
    }
  }

  std::vector<Row> rows;

 private:
  /// u - rest, which is 0 before the start.
  [[nodiscard]] T input(Index time, Index i) const { return time < 0 ? 0 : inputs_[time][i]; }

  void step() {
    const Index time = std::ssize(inputs_);
    if (time > property_.horizon) return;
    for (const Vector& corner : corners_) {
      inputs_.push_back(corner);
      for (const auto& [node, times] : property_.convex) {
        for (const compiler::Interval& interval : times) {
          if (interval.first <= time && time <= interval.last) compare(node, time);
        }
      }
      Row next(model_.states());
      for (Index k = 0; k < model_.states(); ++k) {
        for (Index l = 0; l < model_.states(); ++l)
          next[k] += model_.basis.A(k, l) * states_[time][l];
        for (Index i = 0; i < model_.inputs(); ++i) {
          next[k] += model_.basis.B(k, i) * input(time - model_.delay, i);
        }
      }
      states_.push_back(next);
      step();
      states_.pop_back();
      inputs_.pop_back();
    }
  }

  void compare(std::size_t node, Index now) {
    using Kind = compiler::Term::Kind;
    const compiler::Comparison& comparison = property_.nodes[node].comparison;
    Row row(model_.parameters() + 1);
    T& limit = row.back() = comparison.limit;
    for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
      const Index first = signal * model_.parameters_per_output();
      const T weight = coefficient;
      if (kind == Kind::input) {
        limit -= weight * input(now - lag, signal);
      } else if (kind == Kind::offset && model_.offset) {
        limit -= weight * (*model_.offset)[signal];
      } else if (kind == Kind::offset) {
        row[first + model_.parameters_per_output() - 1] += weight;
      } else {
        for (Index k = 0; k < model_.states(); ++k)
          row[first + k] += weight * states_[now - lag][k];
        for (Index i = 0; i < model_.inputs(); ++i) {
          const T acting = weight * input(now - lag - model_.delay, i);
          if (model_.feedthrough) limit -= acting * (*model_.feedthrough)(signal, i);
          if (!model_.feedthrough) row[first + model_.states() + i] += acting;
        }
      }
    }
    rows.push_back(std::move(row));
  }

  const compiler::Model& model_;
  const compiler::Property& property_;
  std::vector<Vector> corners_;
  std::vector<Vector> inputs_;
  std::vector<Row> states_;
};

}  // namespace ltlpc::testing
