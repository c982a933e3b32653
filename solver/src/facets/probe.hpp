#pragma once

#include <optional>
#include <vector>

#include "facets/budget.hpp"
#include "facets/cone.hpp"
#include "facets/screen.hpp"

namespace ltlpc::solver::facets {

/// An inequality r·z ≤ 0, by name. It is either a pick, or a *wall* of the cell in which some pick
/// is the largest of its sum: the edge from the vertex chosen in one summand to another.
struct Cut {
  Pick pick;
  /// Negative for a pick.
  Index summand = -1;
  Choice from = 0;
  Choice to = 0;

  template <class T>
  [[nodiscard]] std::vector<T> row(const Sums& sums, const Table<T>& table) const {
    return summand < 0 ? sums.row(table, pick) : sums.edge(table, summand, from, to);
  }
};

/// The inequalities of all sums in one kind of number, with the budget that their use draws on.
template <class T>
struct System {
  const Cone& cone;
  const Sums& sums;
  const Table<T>& table;
  Budget& budget;

  [[nodiscard]] Index dimension() const { return table.columns(); }

  /// Pays for so many operations on whole rows.
  void spend(Index rows) const {
    budget.spend(static_cast<double>(rows * (dimension() + 2) * T::cost));
  }

  [[nodiscard]] std::vector<T> row(const Pick& pick) const {
    spend(std::ssize(pick.choices) + 1);
    return sums.row(table, pick);
  }
  [[nodiscard]] std::vector<T> row(const Cut& cut) const {
    spend(std::ssize(cut.pick.choices) + 1);
    return cut.row(sums, table);
  }
};

/// question(system) in the cone's frame, at the precision that it needs.
auto ask(const Cone& cone, Budget& budget, const auto& question) {
  return cone.frame().attempt([&]<class T>(const Table<T>& table) {
    return question(System<T>{cone, cone.sums(), table, budget});
  });
}

/// The sums at one point z, where it finds the inequalities that z breaks. It works out in T only
/// the rows that a Screen leaves open.
template <class T>
class Probe {
 public:
  explicit Probe(const System<T>& system)
      : system_(system),
        sums_(system.sums),
        screen_(system.sums, system.cone.frame().balls(), system.cone.tree(), system.budget) {}

  void move_to(std::span<const T> z) {
    z_.assign(z.begin(), z.end());
    screen_.move_to(z);
  }

  /// Whether two vertices of a summand have the same value.
  [[nodiscard]] bool tied(Index summand, Index a, Index b) const {
    return screen_.gain(summand, a, b).known_sign() == 0 && gain(summand, a, b).is_zero();
  }

  /// A summand's largest vertex; of equals, the largest at `next` if that is given.
  [[nodiscard]] Choice best(Index summand, const Probe* next = nullptr) const {
    Index found = 0;
    for (Index vertex = 1; vertex < sums_.shape(summand).count(); ++vertex) {
      int sign = gain_sign(summand, found, vertex);
      if (sign == 0 && next != nullptr) sign = next->gain_sign(summand, found, vertex);
      if (sign > 0) found = vertex;
    }
    return static_cast<Choice>(found);
  }

  [[nodiscard]] Pick best_pick(Index sum, const Probe* next = nullptr) const {
    Pick pick{sum, std::vector<Choice>(sums_.sums[sum].size())};
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      pick.choices[j] = best(sums_.sums[sum].summand(j), next);
    }
    return pick;
  }

  /// Calls visit(sum, its largest value) for the sums that may not be negative, but for `skipped`.
  void for_close_sums(Index skipped, const auto& visit) {
    add_up(screen_.close_sums(skipped, false), visit);
  }

  /// A wall of the pick's cell that z lies beyond.
  [[nodiscard]] std::optional<Cut> broken_wall(const Pick& pick) {
    using Wall = std::tuple<Index, Choice, Choice>;
    Worst<Wall> worst;
    std::vector<Wall> close;
    screen_.spend(std::ssize(pick.choices));
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      const Index summand = sums_.sums[pick.sum].summand(j);
      for (Index to = 0; to < sums_.shape(summand).count(); ++to) {
        if (to == pick.choices[j]) continue;
        const Wall wall{summand, pick.choices[j], to};
        if (!worst.settles(screen_.gain(summand, pick.choices[j], to), wall)) close.push_back(wall);
      }
    }
    for (auto wall = close.begin(); wall != close.end() && !worst.found; ++wall) {
      worst.take(gain(std::get<0>(*wall), std::get<1>(*wall), std::get<2>(*wall)), *wall);
    }
    if (!worst.result()) return std::nullopt;
    const auto [summand, from, to] = *worst.found;
    return Cut{{}, summand, from, to};
  }

  /// A pick that z breaks, of any sum but `skipped`.
  [[nodiscard]] std::optional<Cut> broken_pick(Index skipped = -1) {
    return worst_pick(screen_.close_sums(skipped, true));
  }

  /// For z on a pick's own hyperplane: what keeps z from being in the cone. The sums `around` it
  /// are asked first, since they save the long way in from those that are far off.
  [[nodiscard]] std::optional<Cut> broken_near(const Pick& pick, std::span<const Index> around) {
    if (std::optional<Cut> wall = broken_wall(pick)) return wall;
    std::optional<Cut> cut = worst_pick(screen_.close_sums(around));
    return cut ? cut : broken_pick(pick.sum);
  }

 private:
  /// Keeps the positive value that is largest beside its error bound, a measure that knows no
  /// units. Undecided signs of the others matter only if there is none.
  template <class Name>
  struct Worst {
    std::optional<Name> found;
    double certainty = 0;
    bool undecided = false;

    /// False if the sign is not known.
    bool settles(Rough value, const Name& name) {
      const int sign = value.known_sign();
      if (sign > 0 && value.value > certainty * value.error) keep(value.value / value.error, name);
      return sign != 0;
    }
    void take(const T& value, const Name& name) {
      if (value.is_zero()) return;
      if (!(value.certainty() > 3)) {
        undecided = true;
      } else if (!value.looks_negative() && value.certainty() > certainty) {
        keep(value.certainty(), name);
      }
    }
    void keep(double known, const Name& name) {
      certainty = known;
      found = name;
    }
    [[nodiscard]] bool result() const {
      if (!found && undecided) throw exact::TooFewBits();
      return found.has_value();
    }
  };

  [[nodiscard]] std::optional<Cut> worst_pick(
      const std::vector<std::pair<Index, Rough>>& close) const {
    Worst<Index> worst;
    for (const auto& [sum, total] : close) worst.settles(total, sum);
    if (!worst.found) add_up(close, [&](Index sum, const T& total) { worst.take(total, sum); });
    return worst.result() ? std::optional(Cut{best_pick(*worst.found)}) : std::nullopt;
  }

  void add_up(const std::vector<std::pair<Index, Rough>>& close, const auto& visit) const {
    std::vector<Index> wanted(close.size());
    std::ranges::transform(close, wanted.begin(), &std::pair<Index, Rough>::first);
    sums_.add_up<T>(
        wanted, [&](Index index) { return row(index); },
        [&](Index summand) { return vertex(summand, best(summand)); }, visit);
  }

  [[nodiscard]] T row(Index index) const {
    system_.spend(1);
    return dot(system_.table[index], std::span<const T>(z_));
  }

  [[nodiscard]] T vertex(Index summand, Index index) const {
    const std::span<const T> weights = sums_.shape(summand).vertices<T>()[index];
    T total;
    for (Index k = 0; k < std::ssize(weights); ++k) {
      if (!weights[k].is_zero()) total = total + weights[k] * row(sums_.summands[summand].row + k);
    }
    return total;
  }

  /// Has the sign of the step from one vertex of a summand to another.
  [[nodiscard]] T gain(Index summand, Index from, Index to) const {
    if (sums_.shape(summand).width() > 1) return vertex(summand, to) - vertex(summand, from);
    const T slope = row(sums_.summands[summand].row);
    return to > from ? slope : -slope;
  }

  [[nodiscard]] int gain_sign(Index summand, Index from, Index to) const {
    const int sign = screen_.gain(summand, from, to).known_sign();
    return sign != 0 ? sign : gain(summand, from, to).sign();
  }

  System<T> system_;
  const Sums& sums_;
  Screen screen_;
  std::vector<T> z_;
};

}  // namespace ltlpc::solver::facets
