#include "facets/interior.hpp"

#include <stdexcept>

#include "facets/search.hpp"

namespace ltlpc::solver::facets {
namespace {

constexpr auto any_pick = [](auto& probe) { return probe.broken_pick(); };

/// Narrows the search to where all vertices of a summand agree.
template <class T>
void collapse(Search<T>& search, const System<T>& system, Index summand) {
  for (Index vertex = 1; vertex < system.sums.shape(summand).count(); ++vertex) {
    search.confine(system.sums.edge(system.table, summand, 0, vertex));
  }
}

/// Whether every sum but `skipped` is negative where the probe stands.
template <class T>
bool strictly_inside(Probe<T>& probe, Index skipped) {
  bool inside = true;
  probe.for_close_sums(skipped,
                       [&](Index, const T& total) { inside = inside && total.sign() < 0; });
  return inside;
}

/// A point strictly inside at which the longest sums are linear: for most plants, the one with no
/// gain. Where there is one it takes a few steps to find, while a search of the whole space may
/// take thousands.
template <class T>
std::optional<std::vector<T>> quiet_point(const System<T>& system) {
  Search<T> search(system);
  const Sum& longest = *std::ranges::max_element(system.sums.sums, {}, &Sum::size);
  for (Index j = 0; j < std::min(longest.size(), 2 * system.dimension()); ++j) {
    collapse(search, system, longest.summand(j));
  }
  Probe<T> probe(system);
  std::optional<std::vector<T>> z = search.run(probe, any_pick);
  return z && strictly_inside(probe, -1) ? z : std::nullopt;
}

/// Narrows the search to the span of its part of the cone, and returns the picks that did so.
template <class T>
std::vector<Pick> narrow_to_span(Search<T>& search, const System<T>& system) {
  Probe<T> probe(system);
  std::vector<Pick> found;
  while (!search.is_origin() && !search.run(probe, any_pick)) {
    for (const Cut& cut : search.tight()) {
      if (search.confine(system.row(cut))) found.push_back(cut.pick);
    }
  }
  return found;
}

/// The columns of x in which a sum has anything but zero.
std::vector<bool> columns_of(const Cone& cone, const Sum& sum, Index first_summand) {
  const Table<Residue>& rows = cone.residues();
  std::vector<bool> used(rows.columns() - 1);
  const auto mark = [&](Index row) {
    for (Index k = 0; k < std::ssize(used); ++k) used[k] = used[k] || !rows(row, k).is_zero();
  };
  mark(sum.fixed);
  for (Index j = first_summand; j < sum.size(); ++j) {
    for (Index k = 0; k < cone.sums().shape(sum.summand(j)).width(); ++k) {
      mark(cone.sums().summands[sum.summand(j)].row + k);
    }
  }
  return used;
}

/// Whether no other sum has a column of x in common with this one.
bool stands_apart(const Cone& cone, Index index) {
  const std::vector<Sum>& sums = cone.sums().sums;
  const std::vector<bool> own = columns_of(cone, sums[index], 0);
  for (Index s = 1; s < std::ssize(sums); ++s) {
    if (s == index) continue;
    // The steps shared with the sum before have been looked at.
    const bool shares = s - 1 != index && sums[s - 1].first_step == sums[s].first_step;
    const std::vector<bool> other = columns_of(cone, sums[s], shares ? sums[s - 1].steps : 0);
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (own[k] && other[k]) return false;
    }
  }
  return true;
}

/// Whether a sum is a constant plus the support function of its steps.
bool is_support_function(const Cone& cone, const Sum& sum) {
  const Table<Residue>& rows = cone.residues();
  const auto constant = [&](Index row) { return exact::leading(rows[row]) + 1 >= rows.columns(); };
  if (sum.starts > 0 || !constant(sum.fixed)) return false;
  for (Index j = 0; j < sum.steps; ++j) {
    const Index first = cone.sums().summands[sum.summand(j)].row;
    const Index width = cone.sums().shape(sum.summand(j)).width();
    if (width == 1 && constant(first)) continue;
    for (Index row = first; row < first + width; ++row) {
      if (!rows[row].back().is_zero()) return false;
    }
  }
  return true;
}

bool has_slack_at_origin(const Cone& cone, Index index) {
  const Sums& sums = cone.sums();
  const Sum& sum = sums.sums[index];
  return cone.rows().attempt([&](const auto& rows) {
    Pick pick{index, std::vector<Choice>(sum.size())};
    for (Index j = 0; j < sum.size(); ++j) {
      for (Index to = 1; to < sums.shape(sum.summand(j)).count(); ++to) {
        if (sums.edge(rows, sum.summand(j), pick.choices[j], to).back().sign() > 0) {
          pick.choices[j] = static_cast<Choice>(to);
        }
      }
    }
    return sums.row(rows, pick).back().sign() < 0;
  });
}

/// Whether all vertices of the sum are zero at one point that is strictly inside the other sums,
/// and no two of them are multiples. Near that point the sum alone shapes the cone.
template <class T>
bool has_apex(const System<T>& system, Index index) {
  Search<T> search(system);
  const Sum& sum = system.sums.sums[index];
  for (Index j = 0; j < sum.size() && !search.is_origin(); ++j) {
    collapse(search, system, sum.summand(j));
  }
  if (!search.confine(system.row(Pick{index, std::vector<Choice>(sum.size())}))) return false;
  Probe<T> probe(system);
  return search.run(probe, any_pick) && strictly_inside(probe, index);
}

}  // namespace

std::vector<Pick> equations(const Cone& cone, Budget& budget) {
  return ask(cone, budget, [](const auto& system) {
    if (quiet_point(system)) return std::vector<Pick>();
    Search search(system);
    return narrow_to_span(search, system);
  });
}

template <class T>
std::vector<T> interior_point(const System<T>& system) {
  if (std::optional<std::vector<T>> z = quiet_point(system)) return *z;
  Probe<T> probe(system);
  return Search(system).run(probe, any_pick).value();
}

template std::vector<Ball> interior_point(const System<Ball>&);
template std::vector<Wide> interior_point(const System<Wide>&);

bool has_no_ray(const Cone& cone, Budget& budget) {
  return ask(cone, budget, [](const auto& system) {
    Search search(system);
    search.confine(system.table[Sums::horizon]);
    narrow_to_span(search, system);
    return search.is_origin();
  });
}

bool is_facet(const Cone& cone, const Pick& pick, Budget& budget) {
  const std::vector<Index> around = cone.tree().around(pick);
  return ask(cone, budget, [&](const auto& system) {
    Search search(system);
    if (!search.confine(system.row(pick))) return false;
    Probe probe(system);
    return search.run(probe, [&](auto& at) { return at.broken_near(pick, around); }).has_value();
  });
}

bool starts_a_vertex(const Cone& cone, const Pick& pick, Budget& budget) {
  // Of vertices that the table maps to one row, the first stands for all.
  const Index summand = cone.sums().sums[pick.sum].summand(std::ssize(pick.choices) - 1);
  for (Index earlier = 0; earlier < pick.choices.back(); ++earlier) {
    if (exact::all_zero(cone.sums().edge(cone.residues(), summand, earlier, pick.choices.back()))) {
      return false;
    }
  }
  return ask(cone, budget, [&](const auto& system) {
    Probe probe(system);
    return Search(system).run(probe, [&](auto& at) { return at.broken_wall(pick); }).has_value();
  });
}

bool is_polar(const Cone& cone, Index sum) {
  return is_support_function(cone, cone.sums().sums[sum]) && has_slack_at_origin(cone, sum);
}

bool every_vertex_is_a_facet(const Cone& cone, Index sum, Budget& budget) {
  if (is_polar(cone, sum) && stands_apart(cone, sum)) return true;
  return ask(cone, budget, [&](const auto& system) { return has_apex(system, sum); });
}

}  // namespace ltlpc::solver::facets
