#pragma once

#include <optional>
#include <vector>

#include "facets/budget.hpp"
#include "facets/cone.hpp"

namespace ltlpc::solver::facets {

/// An inequality r·z ≤ 0, by name. It is either a pick, or a *wall* of the cell in which some pick
/// is the largest of its sum: the edge from the vertex chosen in one summand to another.
struct Cut {
  Pick pick;
  /// Negative for a pick.
  Index summand = -1;
  Choice from = 0;
  Choice to = 0;
};

/// The inequalities of all sums in one kind of number, with the budget that their use draws on.
template <class T>
struct System {
  const Sums& sums;
  const Table<T>& table;
  Budget& budget;

  [[nodiscard]] Index dimension() const { return table.columns(); }

  /// Pays for so many operations on whole rows.
  void spend(Index rows) const {
    budget.spend(static_cast<double>(rows * (dimension() + 2) * T::cost));
  }

  [[nodiscard]] std::vector<T> row(const Pick& pick) const {
    spend(2 * std::ssize(pick.choices) + 1);
    return sums.row(table, pick);
  }
  [[nodiscard]] std::vector<T> row(const Cut& cut) const {
    return cut.summand < 0 ? row(cut.pick) : sums.edge(table, cut.summand, cut.from, cut.to);
  }
};

/// question(system) in the cone's frame, at the precision that it needs.
auto ask(const Cone& cone, Budget& budget, const auto& question) {
  return cone.frame().attempt([&]<class T>(const Table<T>& table) {
    return question(System<T>{cone.sums(), table, budget});
  });
}

/// The sums at one point z, where it finds the inequalities that z breaks. It works out only the
/// rows that a question needs.
template <class T>
class Probe {
 public:
  explicit Probe(const System<T>& system)
      : system_(system),
        sums_(system.sums),
        values_(system.table.rows()),
        stamps_(system.table.rows()) {}

  void move_to(std::span<const T> z) {
    z_.assign(z.begin(), z.end());
    ++stamp_;
  }

  /// The value of a summand's vertex.
  [[nodiscard]] T value(Index summand, Index vertex) {
    const std::span<const T> weights = sums_.shape(summand).vertices<T>()[vertex];
    const Index row = sums_.summands[summand].row;
    T total = weights[0] * value(row);
    for (Index k = 1; k < std::ssize(weights); ++k) total = total + weights[k] * value(row + k);
    return total;
  }

  /// Has the sign of value(summand, to) - value(summand, from).
  [[nodiscard]] T gain(Index summand, Index from, Index to) {
    if (sums_.shape(summand).width() > 1) return value(summand, to) - value(summand, from);
    const T& slope = value(sums_.summands[summand].row);
    return to > from ? slope : -slope;
  }

  /// A summand's largest vertex; of equals, the largest at `next` if that is given.
  [[nodiscard]] Choice best(Index summand, Probe* next = nullptr) {
    Index found = 0;
    for (Index vertex = 1; vertex < sums_.shape(summand).count(); ++vertex) {
      int sign = gain(summand, found, vertex).sign();
      if (sign == 0 && next != nullptr) sign = next->gain(summand, found, vertex).sign();
      if (sign > 0) found = vertex;
    }
    return static_cast<Choice>(found);
  }

  [[nodiscard]] Pick best_pick(Index sum, Probe* next = nullptr) {
    Pick pick{sum, std::vector<Choice>(sums_.sums[sum].size())};
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      pick.choices[j] = best(sums_.sums[sum].summand(j), next);
    }
    return pick;
  }

  /// Calls visit(sum, its largest value) for every sum but `skipped`.
  void for_each_sum(Index skipped, const auto& visit) {
    Index chain = -1;
    Index done = 0;
    T running;
    for (Index s = 0; s < std::ssize(sums_.sums); ++s) {
      const Sum& sum = sums_.sums[s];
      if (s == skipped) continue;
      if (sum.first_step != chain)
        std::tie(chain, done, running) = std::tuple(sum.first_step, 0, T());
      system_.spend(1 + (sum.steps - done + sum.starts) / 2);
      for (; done < sum.steps; ++done) running = running + largest(chain + done);
      T total = running + value(sum.fixed);
      for (Index j = sum.steps; j < sum.size(); ++j) total = total + largest(sum.summand(j));
      visit(s, total);
    }
  }

  /// A wall of the pick's cell that z lies beyond.
  [[nodiscard]] std::optional<Cut> broken_wall(const Pick& pick) {
    Worst<Cut> worst;
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      const Index summand = sums_.sums[pick.sum].summand(j);
      for (Index to = 0; to < sums_.shape(summand).count(); ++to) {
        if (to == pick.choices[j] || !worst.beaten_by(gain(summand, pick.choices[j], to))) continue;
        worst.found = Cut{{}, summand, pick.choices[j], static_cast<Choice>(to)};
      }
    }
    return worst.result();
  }

  /// A pick that z breaks, of any sum but `skipped`.
  [[nodiscard]] std::optional<Cut> broken_pick(Index skipped = -1) {
    Worst<Index> worst;
    for_each_sum(skipped, [&](Index sum, const T& total) {
      if (worst.beaten_by(total)) worst.found = sum;
    });
    const std::optional<Index> sum = worst.result();
    return sum ? std::optional(Cut{best_pick(*sum)}) : std::nullopt;
  }

  /// For z on a pick's own hyperplane: what keeps z from being in the cone.
  [[nodiscard]] std::optional<Cut> broken_near(const Pick& pick) {
    std::optional<Cut> wall = broken_wall(pick);
    return wall ? wall : broken_pick(pick.sum);
  }

 private:
  /// Keeps the positive value that is largest beside its error bound, a measure that knows no
  /// units. Doubt about the others matters only if there is none.
  template <class Name>
  struct Worst {
    std::optional<Name> found;
    double certainty = 0;
    bool doubt = false;

    bool beaten_by(const T& value) {
      if (value.is_zero()) return false;
      const double known = value.certainty();
      if (!(known > 3)) {
        doubt = true;
        return false;
      }
      if (value.looks_negative() || known <= certainty) return false;
      certainty = known;
      return true;
    }
    [[nodiscard]] std::optional<Name> result() const {
      if (!found && doubt) throw exact::Doubt();
      return found;
    }
  };

  const T& value(Index row) {
    if (stamps_[row] != stamp_) {
      system_.spend(1);
      values_[row] = dot(system_.table[row], std::span<const T>(z_));
      stamps_[row] = stamp_;
    }
    return values_[row];
  }

  T largest(Index summand) { return value(summand, best(summand)); }

  System<T> system_;
  const Sums& sums_;
  std::vector<T> z_;
  std::vector<T> values_;
  /// values_[i] is for this z when stamps_[i] is stamp_.
  std::vector<std::uint32_t> stamps_;
  std::uint32_t stamp_ = 0;
};

}  // namespace ltlpc::solver::facets
