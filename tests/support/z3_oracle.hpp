#pragma once

#include <fmt/format.h>
#include <gmpxx.h>
#include <z3++.h>

#include <array>
#include <optional>

#include "support/formulas.hpp"

namespace ltlpc::testing {

/// The question "can some admissible input and initial state break this formula?" in linear real
/// arithmetic. The plant's response comes from simulating single pulses.
class Z3Oracle {
 public:
  Z3Oracle(const compiler::Specification& spec, const Vector& theta, const Formula& formula)
      : end(formula.horizon() + 1), rest_(spec, theta), solver_(context_, "QF_LRA") {
    const Index length = end;
    const Index inputs = std::ssize(spec.inputs);
    compiler::Witness idle{spec.rest().transpose().replicate(length, 1)};
    const Rows level = replay(spec, theta, idle);
    for (Index t = 0; t < length; ++t) add_inputs(spec);
    for (const double value : level.reshaped<Eigen::RowMajor>()) sums_.push_back({real(value)});
    for (Index input = 0; input < inputs; ++input) {
      compiler::Witness pulse = idle;
      pulse.inputs(0, input) += 1;
      const Rows impulse = replay(spec, theta, pulse) - level;
      for (Index t = 0; t < length; ++t) {
        add_cause(impulse, t, inputs_[t * inputs + input] - real(spec.inputs[input].rest));
      }
    }
    for (const solver::Polytope::Factor& factor : spec.initial_set.factors) {
      const std::vector<z3::expr> states = point_in(factor.vertices);
      for (std::size_t k = 0; k < states.size(); ++k) {
        idle.initial_state = Vector::Unit(spec.initial_set.dimension(), factor.axes[k]);
        add_cause(replay(spec, theta, idle) - level, 0, states[k]);
      }
    }
    for (const std::vector<z3::expr>& sum : sums_) outputs_.push_back(z3::sum(list(sum)));
    widths_ = {inputs, level.cols()};
    solver_.add(!meaning(formula, 0, *this));
  }

  /// Absent if the time runs out.
  std::optional<bool> violated(unsigned milliseconds = 0) {
    if (milliseconds > 0) solver_.set("timeout", milliseconds);
    const z3::check_result result = solver_.check();
    return result == z3::unknown ? std::nullopt : std::optional(result == z3::sat);
  }

  z3::expr compare(const Formula& formula, Index time) {
    z3::expr sum = real(0);
    for (const Formula::Term& term : formula.terms)
      sum = sum + real(term.coefficient) * value(term, time - term.lag);
    const z3::expr limit = real(formula.limit);
    const z3::expr less = formula.absolute ? sum < limit && -sum < limit : sum < limit;
    const z3::expr at_most = formula.absolute ? sum <= limit && -sum <= limit : sum <= limit;
    const std::array truths{less, at_most, at_most && !less, !less, !at_most};
    return truths.at(static_cast<std::size_t>(formula.relation));
  }
  z3::expr all(const std::vector<z3::expr>& values) { return z3::mk_and(list(values)); }
  z3::expr any(const std::vector<z3::expr>& values) { return z3::mk_or(list(values)); }
  static z3::expr negate(const z3::expr& value) { return !value; }

  Index end;

 private:
  z3::expr value(const Formula::Term& term, Index time) {
    if (time >= 0 && !term.final)
      return (term.output ? outputs_
                          : inputs_)[time * widths_.at(term.output ? 1 : 0) + term.signal];
    z3::expr sum = real((term.output ? rest_.outputs : rest_.inputs)[term.signal]);
    for (Index i = 0; i < widths_[0] && time >= 0; ++i) {
      sum = sum + real(rest_.gains(term.signal, i)) *
                      (inputs_[time * widths_[0] + i] - real(rest_.inputs[i]));
    }
    return sum;
  }
  z3::expr real(double value) { return context_.real_val(mpq_class(value).get_str().c_str()); }
  z3::expr unknown() { return context_.real_const(fmt::format("x{}", unknowns_++).c_str()); }
  z3::expr_vector list(const std::vector<z3::expr>& values) {
    z3::expr_vector result(context_);
    for (const z3::expr& value : values) result.push_back(value);
    return result;
  }

  void add_inputs(const compiler::Specification& spec) {
    const std::size_t first = inputs_.size();
    for (const compiler::Input& input : spec.inputs) {
      inputs_.push_back(unknown());
      solver_.add(real(input.lower) <= inputs_.back() && inputs_.back() <= real(input.upper));
    }
    for (Index row = 0; row < spec.assumptions.H.rows(); ++row) {
      z3::expr sum = real(0);
      for (Index i = 0; i < spec.assumptions.H.cols(); ++i) {
        sum = sum + real(spec.assumptions.H(row, i)) * inputs_[first + i];
      }
      solver_.add(sum <= real(spec.assumptions.b[row]));
    }
  }

  /// Adds cause × response, from time `start` on, to the outputs.
  void add_cause(const Rows& response, Index start, const z3::expr& cause) {
    for (Index place = 0; place + start * response.cols() < response.size(); ++place) {
      const double weight = response(place / response.cols(), place % response.cols());
      if (weight != 0) sums_[place + start * response.cols()].push_back(real(weight) * cause);
    }
  }

  std::vector<z3::expr> point_in(const Rows& vertices) {
    std::vector<z3::expr> point(vertices.cols(), real(0));
    z3::expr total = real(0);
    for (Index vertex = 0; vertex < vertices.rows(); ++vertex) {
      const z3::expr weight = unknown();
      solver_.add(weight >= 0);
      total = total + weight;
      for (Index k = 0; k < vertices.cols(); ++k)
        point[k] = point[k] + weight * real(vertices(vertex, k));
    }
    solver_.add(total == 1);
    return point;
  }

  Statics rest_;
  z3::context context_;
  z3::solver solver_;
  int unknowns_ = 0;
  /// Each time after time, with `widths_` signals at each.
  std::vector<z3::expr> inputs_;
  std::vector<z3::expr> outputs_;
  std::array<Index, 2> widths_{};
  std::vector<std::vector<z3::expr>> sums_;
};

}  // namespace ltlpc::testing
