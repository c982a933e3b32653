// Give each cell with z[0] = 1 its point nearest to q = (1, ε, ε², ...), in a metric where each
// coordinate far outweighs the next, after moving every wall inwards, each by far less than the one
// before. The walls that hold that point are independent, and each is the first hyperplane through
// the flat that it spans with the later ones. Such *chains* ("no broken circuit" sets) are exactly
// as many as the cells, and the signs of a chain's cell can be read off one elimination table. So
// the search runs over chains, and never meets a cell twice or a sign vector that is no cell.

#include "facets/cells.hpp"

#include <algorithm>
#include <vector>

namespace ltlpc::solver::facets {
namespace {

using exact::Table;

/// A visitor that is told only of changes, and that is not shown a cell again after a restart at a
/// higher precision. Signs are exact, so the cells come in the same order.
class Relay {
 public:
  Relay(CellVisitor& visitor, Index planes) : visitor_(visitor), sides_(planes) {}

  /// Goes back to the last settle().
  void restart() { met_ = 0; }
  void settle() { met_ = shown_ = 0; }
  void set(Index plane, int side) {
    if (sides_[plane] == side) return;
    sides_[plane] = static_cast<signed char>(side);
    visitor_.set(plane, side > 0);
  }
  void visit() {
    if (++met_ <= shown_) return;
    visitor_.visit();
    ++shown_;
  }

 private:
  CellVisitor& visitor_;
  std::vector<signed char> sides_;
  Index met_ = 0;
  Index shown_ = 0;
};

/// The table at each depth expresses the normals, and after them the coordinates, in terms of the
/// chain's normals (in the columns that they took) and the coordinates that are still free.
template <class T>
class Chains {
 public:
  Chains(const Table<T>& normals, Relay& relay)
      : relay_(relay),
        planes_(normals.rows()),
        rank_(normals.columns()),
        tables_(std::max<Index>(rank_ - 1, 1), Table<T>(planes_ + rank_, rank_)),
        taken_(rank_),
        sides_(rank_) {
    for (Index i = 0; i < planes_; ++i) std::ranges::copy(normals[i], tables_[0].edit(i).begin());
    for (Index k = 0; k < rank_; ++k) tables_[0](planes_ + k, k) = T(1.0);
  }

  /// A part is the empty chain, or the chains that start with a plane. Its step 0 is that chain,
  /// and a later step those that go on with that plane. Advances `step` to `end`.
  void run(Index part, Index& step, Index end) {
    relay_.restart();
    if (part > 0 && !push(part)) step = end;
    for (; step < end; ++step) {
      if (step > 0) {
        extend(step);
      } else {
        visit_own();
        if (on_a_line()) sweep(part > 0 ? part : planes_);
      }
      relay_.settle();
    }
  }

 private:
  [[nodiscard]] const Table<T>& table() const { return tables_[chain_.size()]; }

  /// The first column that is free and not zero in a row; rank_ if there is none.
  [[nodiscard]] Index first_free(std::span<const T> row) const {
    Index k = 0;
    while (k < rank_ && (taken_[k] || row[k].is_zero())) ++k;
    return k;
  }
  [[nodiscard]] Index last_free(std::span<const T> row) const {
    Index k = rank_ - 1;
    while (taken_[k] || row[k].is_zero()) --k;
    return k;
  }

  [[nodiscard]] bool on_a_line() const { return rank_ - std::ssize(chain_) == 2; }

  /// Adds a plane to the chain, unless an earlier plane runs through that flat.
  bool push(Index plane) {
    const Table<T>& from = table();
    const Index column = last_free(from[plane]);
    for (Index earlier = 0; earlier < plane; ++earlier) {
      if (parallel(from[earlier], from[plane], column)) return false;
    }
    Table<T>& to = tables_[chain_.size() + 1];
    const T scale = from(plane, column).inverse();
    for (Index i = 0; i < from.rows(); ++i) {
      std::ranges::copy(from[i], to.edit(i).begin());
      const T factor = from(i, column) * scale;
      exact::add_multiple(to.edit(i), -factor, from[plane]);
      to(i, column) = factor;
    }
    chain_.push_back(column);
    taken_[column] = true;
    return true;
  }

  /// Visits the chains that go on with `plane`.
  void extend(Index plane) {
    if (!push(plane)) return;
    visit_own();
    if (on_a_line()) {
      sweep(plane);
    } else {
      for (Index next = 1; next < plane; ++next) extend(next);
    }
    taken_[chain_.back()] = false;
    chain_.pop_back();
  }

  /// Whether the free part of `a` is a multiple of that of `b`, which is not zero in `column`.
  [[nodiscard]] bool parallel(std::span<const T> a, std::span<const T> b, Index column) const {
    for (Index k = 0; k < rank_; ++k) {
      if (!taken_[k] &&
          a[k].residue() * b[column].residue() != b[k].residue() * a[column].residue()) {
        return false;
      }
    }
    return true;
  }

  /// The sides of the chain's own planes: those on which the distance from q grows. `sign(p, k)` is
  /// that of the table's entry for coordinate p in column k.
  void choose_sides(const auto& sign) {
    std::ranges::fill(sides_, 0);
    Index open = std::ssize(chain_);
    for (Index p = 1; open > 0; ++p) {
      if (!taken_[p]) continue;
      int moved = 0;  // the sign of z[p] - q[p]
      for (Index k = 0; k < p && moved == 0; ++k) moved = taken_[k] ? 0 : sign(p, k);
      for (const Index column : chain_) {
        if (sides_[column] != 0) continue;
        sides_[column] = (moved == 0 ? -1 : moved) * sign(p, column);
        if (sides_[column] != 0) --open;
      }
    }
  }

  /// The side of a plane through the chain's flat: that of the earliest chain plane it depends on.
  [[nodiscard]] int side_on_flat(std::span<const T> row) const {
    auto column = chain_.rbegin();
    while (row[*column].is_zero()) ++column;
    return row[*column].sign() * sides_[*column];
  }

  /// Visits the cell of the chain itself.
  void visit_own() {
    const Table<T>& rows = table();
    choose_sides([&](Index p, Index k) { return rows(planes_ + p, k).sign(); });
    for (Index i = 0; i < planes_; ++i) {
      const Index k = first_free(rows[i]);
      relay_.set(i, k < rank_ ? rows(i, k).sign() : side_on_flat(rows[i]));
    }
    relay_.visit();
  }

  /// With z[0] and one more coordinate t free, the flat is a line, which the planes cross in some
  /// order. Walks along it, visiting the chains that end with a plane before `limit`.
  void sweep(Index limit) {
    if (limit <= 1) return;
    const Table<T>& rows = table();
    const Index t = std::ranges::find(taken_.begin() + 1, taken_.end(), false) - taken_.begin();
    crossings_.clear();
    on_flat_.clear();
    for (Index i = 0; i < planes_; ++i) {
      if (const int slope = rows(i, t).sign(); slope != 0) {
        crossings_.push_back({i, slope});
      } else if (rows(i, 0).is_zero()) {
        on_flat_.push_back(i);
      }
    }
    // Plane i is crossed at t = -rows(i, 0)/rows(i, t).
    const auto order = [&](const Crossing& a, const Crossing& b) {
      return a.slope * b.slope *
             (rows(b.plane, 0) * rows(a.plane, t) - rows(a.plane, 0) * rows(b.plane, t)).sign();
    };
    std::ranges::sort(crossings_, [&](const Crossing& a, const Crossing& b) {
      const int sign = order(a, b);
      return sign != 0 ? sign < 0 : a.plane < b.plane;
    });
    Index left =
        std::ranges::count_if(crossings_, [&](const Crossing& c) { return c.plane < limit; });
    for (const Crossing& crossing : crossings_) relay_.set(crossing.plane, -crossing.slope);
    for (auto first = crossings_.begin(), last = first; left > 0; first = last) {
      for (; last != crossings_.end() && (last == first || order(*first, *last) == 0); ++last) {
        if (last->plane < limit) --left;
      }
      if (first->plane < limit) visit_crossing({first, last}, t);
      for (auto crossed = first; crossed != last; ++crossed) {
        relay_.set(crossed->plane, crossed->slope);
      }
    }
  }

  struct Crossing {
    Index plane = 0;
    int slope = 0;
  };

  /// Visits the chain that ends with the first of the planes that cross the line at one point. Only
  /// the few entries of its table that the sides need are worked out.
  void visit_crossing(std::span<const Crossing> group, Index t) {
    const Table<T>& rows = table();
    const Crossing last = group.front();
    chain_.push_back(t);
    taken_[t] = true;
    choose_sides([&](Index p, Index k) {
      const std::span<const T> row = rows[planes_ + p];
      if (k == t) return row[t].sign() * last.slope;
      return (row[k] * rows(last.plane, t) - row[t] * rows(last.plane, k)).sign() * last.slope;
    });
    for (const Index plane : on_flat_) relay_.set(plane, side_on_flat(rows[plane]));
    for (const Crossing& crossing : group) {
      relay_.set(crossing.plane, crossing.slope * last.slope * sides_[t]);
    }
    taken_[t] = false;
    chain_.pop_back();
    relay_.visit();
  }

  Relay& relay_;
  Index planes_;
  Index rank_;
  std::vector<Table<T>> tables_;
  /// The columns that the chain's planes took. The planes come in falling order.
  std::vector<Index> chain_;
  std::vector<char> taken_;
  /// By column, the side of the chain's plane there.
  std::vector<int> sides_;
  std::vector<Crossing> crossings_;
  std::vector<Index> on_flat_;
};

}  // namespace

Index cell_parts(const exact::AdaptiveTable& normals) {
  return normals.wide().columns() > 2 ? normals.wide().rows() : 1;
}

void visit_cells(const exact::AdaptiveTable& normals, Index part, CellVisitor& visitor) {
  Relay relay(visitor, normals.wide().rows());
  const Index steps = part > 0 && normals.wide().columns() > 3 ? part : 1;
  for (Index step = 0; step < steps;) {
    try {
      Chains(normals.balls(), relay).run(part, step, steps);
    } catch (const exact::TooFewBits&) {
      // A sign that is nearly zero is rare, so only its own step takes more bits.
      normals.attempt_wide(
          [&](const auto& wide) { Chains(wide, relay).run(part, step, step + 1); });
    }
  }
}

}  // namespace ltlpc::solver::facets
