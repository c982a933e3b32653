#include "logic/exact.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace ltlpc::compiler::logic {
namespace {

using Outcome = ExactAnswer::Kind;

/// With only zeros and ones in A and B, as in an FIR model, the response is the parameters as
/// given. Their sum, a gain, is still rounded.
bool has_exact_response(const Problem& problem) {
  const auto binary = [](const Matrix& m) { return (m.array() == 0 || m.array() == 1).all(); };
  const std::optional<Model>& model = problem.spec.model;
  return model && binary(model->basis.A) && binary(model->basis.B) && !problem.layout.gains;
}

/// The leaves with each output at each time as an unknown of its own, so that no coefficient is a
/// rounded sum. Until the outputs are tied to the inputs, it speaks of every plant at once.
class ExactProgram {
 public:
  ExactProgram(const Problem& problem, const Vector& response, std::span<const Gate> leaves)
      : problem_(problem),
        response_(response),
        leaves_(leaves),
        program_(problem.start_program(problem.box_of(leaves))),
        first_row_(program_.rows.size()) {
    for (const Gate leaf : leaves) {
      const Threshold& threshold = problem.thresholds[leaf];
      if (threshold.is_bound() && !threshold.strict) continue;
      for (const Term& term : problem.quantities[threshold.quantity].terms) {
        if (term.kind != Term::Kind::offset && threshold.time < term.lag) continue;
        program_.entries.push_back(
            {column_of(term, threshold.time - term.lag), threshold.sign * term.coefficient});
      }
      program_.end_row(threshold.limit, 1);
      rows_.push_back(leaf);
    }
    for (const auto& [sample, column] : copies_) {
      program_.entries.push_back({column, -1});
      program_.entries.push_back({problem.unknown_at(sample.first, sample.second), 1});
      program_.end_equality(0);
    }
  }

  [[nodiscard]] bool has_outputs() const { return !outputs_.empty(); }
  [[nodiscard]] bool is_truncated() const { return truncated_; }

  /// It reads an output at a time that stands for later ones too, up to the response's tail.
  [[nodiscard]] bool is_late() const { return late_; }

  /// False if that makes the program too large.
  bool tie_outputs() {
    for (const auto& [output, column] : outputs_) {
      const auto& [kind, signal, time] = output;
      program_.entries.push_back({column, -1});
      if (kind == Term::Kind::offset) {
        program_.end_equality(-response_[problem_.layout.offset(signal)]);
        continue;
      }
      const double tiny = std::ldexp(program_.upper[column], -400);
      late_ = late_ || (problem_.layout.settled && 2 * time >= problem_.layout.length);
      for_each_cause(kind, signal, time, [&](Index unknown, double weight) {
        const bool dropped = reach(unknown) > 0 && std::abs(weight) * reach(unknown) < tiny;
        truncated_ = truncated_ || dropped;
        if (!dropped) program_.entries.push_back({unknown, weight});
      });
      program_.end_equality(0);
      if (std::ssize(program_.entries) > max_program_entries) return false;
    }
    return true;
  }

  /// With a margin of exactly 0, every row with a multiplier is tight at every solution. If one is
  /// strict there is no solution; otherwise those rows give up their margin, and it is tried again.
  ExactAnswer solve(std::uint64_t budget) {
    constexpr int careful_rounds = 4;
    ExactAnswer answer{.work = std::exchange(work_, 0)};
    for (std::size_t i = 0; i < rows_.size(); ++i) row(i).give = 1;
    for (int round = 0; answer.work < budget; ++round) {
      const solver::Margin margin = solver::widest_margin_exactly(
          program_, std::ssize(outputs_) + std::ssize(copies_), budget - answer.work);
      answer.work += margin.work;
      if (!margin.solved) break;
      if (margin.margin > 0)
        return {
            Outcome::feasible, problem_.unknowns_in(margin.point), {}, answer.work, margin.margin};
      bool refuted = margin.margin < 0;
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        const bool tight = margin.multipliers[static_cast<Index>(first_row_ + i)] != 0;
        refuted = refuted || (tight && threshold(i).strict);
        if (tight || (round >= careful_rounds && !threshold(i).strict)) row(i).give = 0;
      }
      if (refuted) return {Outcome::infeasible, {}, core(margin), answer.work};
      if (round == 0) stiffen_equalities();
    }
    return answer;
  }

 private:
  solver::MarginProgram::Row& row(std::size_t i) { return program_.rows[first_row_ + i]; }
  [[nodiscard]] const Threshold& threshold(std::size_t i) const {
    return problem_.thresholds[rows_[i]];
  }
  [[nodiscard]] double reach(Index unknown) const {
    return std::max(std::abs(program_.lower[unknown]), std::abs(program_.upper[unknown]));
  }

  /// A held input has a column for each sample, so that no two weights need be added.
  Index column_of(Index time, Index input) {
    const Index unknown = problem_.unknown_at(time, input);
    if (problem_.runs[unknown].times.first == time) return unknown;
    const auto [entry, is_new] = copies_.try_emplace({time, input});
    if (is_new) entry->second = program_.add_column(-reach(unknown), reach(unknown));
    return entry->second;
  }

  /// Calls visit(column, weight) for each term of an output's swing, or final swing, that is not
  /// zero.
  template <class Visit>
  void for_each_cause(Term::Kind kind, Index output, Index time, const Visit& visit) {
    const ResponseLayout& layout = problem_.layout;
    const bool is_final = kind == Term::Kind::final;
    const Index lags = is_final ? 1 : std::min(time + 1, layout.length);
    for (Index lag = 0; lag < lags; ++lag) {
      for (Index input = 0; input < layout.inputs; ++input) {
        const double weight =
            response_[is_final ? layout.gain(output, input) : layout.impulse(output, lag, input)];
        if (weight != 0) visit(column_of(time - lag, input), weight);
      }
    }
    for (Index k = 0; k < layout.states && !is_final && time < layout.length; ++k) {
      const double weight = response_[layout.free(output, time, k)];
      if (weight != 0) visit(problem_.first_state() + k, weight);
    }
    work_ += 3 * (lags * layout.inputs + layout.states);
  }

  Index column_of(const Term& term, Index time) {
    if (term.kind == Term::Kind::input) return column_of(time, term.signal);
    const bool is_offset = term.kind == Term::Kind::offset;
    const auto [entry, is_new] =
        outputs_.try_emplace({term.kind, term.signal, is_offset ? 0 : time});
    if (is_new) {
      double size = is_offset ? std::abs(response_[problem_.layout.offset(term.signal)]) : 0;
      if (!is_offset) {
        for_each_cause(term.kind, term.signal, time, [&](Index unknown, double weight) {
          size += std::abs(weight) * reach(unknown);
        });
      }
      entry->second = program_.add_column(-size, size);
    }
    return entry->second;
  }

  /// The two halves of an equality have no margin.
  void stiffen_equalities() {
    const auto key = [&](std::size_t i, double side) {
      const Threshold& half = threshold(i);
      return std::tuple(half.quantity, half.time, side * half.sign, side * half.limit);
    };
    std::set<std::tuple<std::size_t, Index, double, double>> halves;
    for (std::size_t i = 0; i < rows_.size(); ++i) halves.insert(key(i, 1));
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (!threshold(i).strict && halves.contains(key(i, -1))) row(i).give = 0;
    }
  }

  /// The leaves with a dual value.
  [[nodiscard]] std::vector<Gate> core(const solver::Margin& margin) const {
    std::vector<Gate> leaves;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      if (margin.multipliers[static_cast<Index>(first_row_ + i)] != 0) leaves.push_back(rows_[i]);
    }
    for (const Gate leaf : leaves_) {
      const Threshold& bound = problem_.thresholds[leaf];
      if (!bound.is_bound() || margin.pressures[bound.unknown] != bound.sign) continue;
      const double end =
          bound.sign > 0 ? program_.upper[bound.unknown] : -program_.lower[bound.unknown];
      if (end == bound.limit) leaves.push_back(leaf);
    }
    std::ranges::sort(leaves);
    leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
    return leaves;
  }

  const Problem& problem_;
  const Vector& response_;
  std::span<const Gate> leaves_;
  solver::MarginProgram program_;
  /// The leaves `rows_` are the program's rows from here on.
  std::size_t first_row_;
  std::vector<Gate> rows_;
  /// The column of each swing and offset, by kind, output and time.
  std::map<std::tuple<Term::Kind, Index, Index>, Index> outputs_;
  /// The column of each later sample of a run, by time and input.
  std::map<std::pair<Index, Index>, Index> copies_;
  bool truncated_ = false;
  bool late_ = false;
  std::uint64_t work_ = 0;
};

ExactAnswer solve(const Problem& problem, const Vector& response, std::span<const Gate> leaves,
                  std::uint64_t budget) {
  ExactProgram program(problem, response, leaves);
  ExactAnswer general = program.solve(budget);
  if (general.kind == Outcome::infeasible) general.kind = Outcome::contradictory;
  if (general.kind != Outcome::feasible || !program.has_outputs()) return general;
  if (!program.tie_outputs()) return {.work = budget};

  ExactAnswer answer = program.solve(budget - std::min(budget, general.work));
  answer.work += general.work;
  // A rounded response misses its model's recursion by a little, which can open a sliver of
  // solutions that the model does not have.
  constexpr double sliver = 1e-14;
  if (answer.kind == Outcome::feasible && answer.margin < sliver && general.margin >= sliver &&
      !has_exact_response(problem)) {
    return {.work = answer.work};
  }
  if (answer.kind == Outcome::infeasible && program.is_late() && !has_exact_response(problem))
    return {.work = answer.work};
  if (program.is_truncated()) {
    answer.kind = answer.kind == Outcome::feasible ? Outcome::nearly_feasible : Outcome::unknown;
  }
  return answer;
}

bool is_refutation(Outcome kind) {
  return kind == Outcome::infeasible || kind == Outcome::contradictory;
}

}  // namespace

ExactAnswer solve_exactly(const Problem& problem, const Vector& response,
                          std::span<const Gate> leaves, std::uint64_t budget) {
  ExactAnswer answer = solve(problem, response, leaves, budget);
  if (!is_refutation(answer.kind) || answer.core.size() == leaves.size()) return answer;
  // A dual value may have underflowed, so the core is trusted only once it is refuted alone.
  const ExactAnswer alone =
      solve(problem, response, answer.core, budget - std::min(budget, answer.work));
  answer.work += alone.work;
  if (is_refutation(alone.kind)) {
    answer.kind = alone.kind;
  } else {
    answer.core.assign(leaves.begin(), leaves.end());
  }
  return answer;
}

}  // namespace ltlpc::compiler::logic
