#pragma once

#include <optional>
#include <vector>

#include "exact/dual_basis.hpp"
#include "facets/probe.hpp"

namespace ltlpc::solver::facets {

/// Looks for a point in general position in a subspace, at which no inequality is broken: the dual
/// simplex method, on inequalities that are asked for one at a time.
///
/// A linear function that is zero at such a point is zero on the whole subspace. So the point is
/// strictly inside every inequality that is not, and the same facet under two names is no obstacle.
template <class T>
class Search {
 public:
  explicit Search(const System<T>& system) : system_(system), subspace_(system.dimension()) {}

  /// Narrows the subspace to row·z = 0; false if it lay there already.
  bool confine(exact::Row<T> row) {
    system_.spend(4 * system_.dimension());
    return subspace_.confine(row);
  }

  [[nodiscard]] bool is_origin() const { return subspace_.size() == 0; }

  /// A point at which `broken(probe)` finds no Cut. If there is none, then tight() are inequalities
  /// that the whole cone, within the subspace, meets with equality.
  std::optional<std::vector<T>> run(Probe<T>& probe, const auto& broken) {
    Basis basis = subspace_;
    held_.clear();
    for (Index exchanges = 0;;) {
      std::vector<T> z = point(basis);
      probe.move_to(z);
      std::optional<Cut> cut = broken(probe);
      if (!cut) return z;
      system_.spend(6 * system_.dimension());
      Held entering = hold(std::move(*cut));
      const std::vector<T>& values = basis.values(entering.row);
      entering.slot = basis.best_free();
      if (entering.slot == Basis::none) {
        const auto leaving = ratio_test(values);
        if (leaving == held_.end()) return blame(values, std::move(entering.cut));
        entering.weight = leaving->weight * values[leaving->slot].inverse();
        entering.slot = leaving->slot;
        held_.erase(leaving);
        for (Held& held : held_) held.weight = held.weight - entering.weight * values[held.slot];
        ++exchanges;
      }
      const Index slot = entering.slot;
      held_.push_back(std::move(entering));
      if (exchanges < refresh_after) {
        basis.exchange(slot);
      } else {
        basis = refreshed();
        exchanges = 0;
      }
    }
  }

  [[nodiscard]] const std::vector<Cut>& tight() const { return tight_; }

 private:
  using Basis = exact::DualBasis<T>;

  /// Error bounds grow with each exchange, so the basis is built anew after this many.
  static constexpr Index refresh_after = 3;

  /// An inequality in the basis. The point keeps it by `margin`; `weight` is its dual variable.
  struct Held {
    Cut cut;
    std::vector<T> row;
    T margin;
    T weight;
    Index slot = 0;
  };

  Held hold(Cut cut) {
    std::vector<T> row = system_.row(cut);
    const long size = exact::largest_exponent(row);
    return {std::move(cut), std::move(row), next_generic() * T::power_of_two(size),
            next_generic() * T::power_of_two(-size)};
  }

  T next_generic() { return T(exact::generic(++drawn_)); }

  std::vector<T> point(const Basis& basis) {
    std::vector<T> z(system_.dimension());
    for (const Held& held : held_) exact::add_multiple(z, -held.margin, basis[held.slot]);
    for (Index slot = 0; slot < basis.size(); ++slot) {
      if (basis.is_free(slot)) exact::add_multiple(z, next_generic(), basis[slot]);
    }
    return z;
  }

  /// The inequality that makes way for one with these values: the least weight/value over the
  /// positive values. Only the speed depends on that being exact.
  auto ratio_test(const std::vector<T>& values) {
    auto least = held_.end();
    for (auto held = held_.begin(); held != held_.end(); ++held) {
      if (values[held->slot].sign() <= 0) continue;
      if (least == held_.end() ||
          (held->weight * values[least->slot] - least->weight * values[held->slot])
              .looks_negative()) {
        least = held;
      }
    }
    return least;
  }

  /// The entering row and those on which it has a negative value have a positive combination that
  /// is zero, so none of them can be negative (Gordan's theorem).
  std::nullopt_t blame(const std::vector<T>& values, Cut entering) {
    tight_ = {std::move(entering)};
    for (Held& held : held_) {
      if (!values[held.slot].is_zero()) tight_.push_back(std::move(held.cut));
    }
    return std::nullopt;
  }

  Basis refreshed() {
    Basis basis = subspace_;
    system_.spend(4 * system_.dimension() * std::ssize(held_));
    for (Held& held : held_) held.slot = basis.add(held.row);
    return basis;
  }

  System<T> system_;
  Basis subspace_;
  std::vector<Held> held_;
  std::vector<Cut> tight_;
  std::uint64_t drawn_ = 0;
};

}  // namespace ltlpc::solver::facets
