// Aggregation. Rows at neighbouring times are summed in groups, which asks less, so multipliers of
// the sums serve for the rows. Inputs move together in blocks, which allows less, so a solution is
// a point for them. A group is split where the point breaks a row, and a block where the
// multipliers would have its parts move apart, until one of the two answers stands.
#include "logic/coarse.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ltlpc::compiler::logic {
namespace {

/// The most numbers in the groups' rows, and the most groups.
constexpr Index max_group_entries = 20'000'000;
constexpr Index max_groups = 1000;

class CoarseProgram {
 public:
  CoarseProgram(Arithmetic& arithmetic, std::vector<Gate> rows, const Box& box, std::uint64_t& work)
      : arithmetic_(arithmetic),
        problem_(arithmetic.problem()),
        rows_(std::move(rows)),
        box_(box),
        centre_(box.centre()),
        radius_(box.upper / 2 - box.lower / 2),
        work_(work) {
    // Leaves are numbered by condition, and then by time.
    std::ranges::sort(rows_);
    const auto condition = [&](Index i) { return problem_.circuit.leaves[rows_[i]].condition; };
    for (Index first = 0, end = 1; end <= std::ssize(rows_) && is_small(); ++end) {
      if (end == std::ssize(rows_) || condition(end) != condition(first))
        groups_.push_back(summed(std::exchange(first, end), end));
    }
    for (Index input = 0; input < problem_.layout.inputs; ++input) {
      std::vector<Index> block;
      for (Index k = 0; k < problem_.first_state(); ++k) {
        if (problem_.runs[k].input == input && radius_[k] > 0) block.push_back(k);
      }
      if (!block.empty()) blocks_.push_back(std::move(block));
    }
  }

  Guess solve(std::uint64_t budget) {
    solver::SimplexBasis basis;
    for (const std::uint64_t limit = work_ + budget; work_ < limit && is_small();) {
      const solver::MarginProgram program = build();
      const solver::Margin margin =
          solver::widest_margin(program, limit - std::min(limit, work_), &basis);
      work_ += margin.work + groups_.size() * problem_.unknowns();
      if (!margin.solved) break;
      Guess guess{point_of(margin.point)};
      if (margin.margin > 0) {
        if (!split_groups(guess.point)) return guess;
        continue;
      }
      const Vector multipliers = margin.multipliers.tail(std::ssize(groups_)).cwiseMax(0);
      if (split_blocks(multipliers)) continue;
      for (Index g = 0; g < multipliers.size(); ++g) {
        for (Index i = groups_[g].first; i < groups_[g].end && multipliers[g] > 0; ++i) {
          if (!problem_.thresholds[rows_[i]].is_bound())
            guess.certificate.push_back({rows_[i], multipliers[g]});
        }
      }
      return guess;
    }
    return {};
  }

 private:
  /// The sum of rows_ from `first` to before `end`.
  struct Group {
    Index first = 0;
    Index end = 0;
    Vector sum;
    double limit = 0;
  };

  [[nodiscard]] bool is_small() const {
    return std::ssize(groups_) <= std::min(max_groups, max_group_entries / problem_.unknowns());
  }

  Group summed(Index first, Index end) {
    Group group{first, end, Vector::Zero(problem_.unknowns())};
    for (Index i = first; i < end; ++i) group.limit += arithmetic_.add_to(group.sum, rows_[i]);
    return group;
  }

  /// A block's unknowns are centre + radius·ξ, and ξ takes the column of its first.
  [[nodiscard]] solver::MarginProgram build() const {
    const Index inputs = problem_.first_state();
    solver::MarginProgram program = problem_.start_program(box_);
    for (const std::vector<Index>& block : blocks_) {
      program.lower[block.front()] = -1;
      program.upper[block.front()] = 1;
    }
    for (const Group& group : groups_) {
      for (const std::vector<Index>& block : blocks_) {
        double entry = 0;
        for (const Index k : block) entry += group.sum[k] * radius_[k];
        if (entry != 0) program.entries.push_back({block.front(), entry});
      }
      for (Index k = inputs; k < problem_.unknowns(); ++k)
        program.entries.push_back({k, group.sum[k]});
      program.end_row(group.limit - group.sum.head(inputs).dot(centre_.head(inputs)),
                      problem_.thresholds[rows_[group.first]].give());
    }
    return program;
  }

  [[nodiscard]] Vector point_of(const Vector& solution) const {
    Vector point = problem_.unknowns_in(solution);
    for (const std::vector<Index>& block : blocks_) {
      for (const Index k : block) point[k] = centre_[k] + radius_[k] * solution[block.front()];
    }
    return point.cwiseMax(box_.lower).cwiseMin(box_.upper);
  }

  /// Halves each group with a row that the point breaks. False if there is none to halve.
  bool split_groups(const Vector& point) {
    const std::size_t count = groups_.size();
    for (std::size_t g = 0; g < count; ++g) {
      const Index first = groups_[g].first;
      const Index end = groups_[g].end;
      const auto breaks = [&](Gate leaf) { return arithmetic_.slack(leaf, point) < 0; };
      if (end - first == 1 || std::none_of(rows_.begin() + first, rows_.begin() + end, breaks))
        continue;
      Group later = summed((first + end) / 2, end);
      groups_[g] = {first, later.first, groups_[g].sum - later.sum, groups_[g].limit - later.limit};
      groups_.push_back(std::move(later));
    }
    return groups_.size() > count;
  }

  /// Cuts blocks where that lowers the weighted sum of the rows most. False if even its least value
  /// over the box passes its limit, or no cut helps.
  bool split_blocks(const Vector& multipliers) {
    const Index inputs = problem_.first_state();
    Vector sum = Vector::Zero(problem_.unknowns());
    double gap = 0;
    for (Index g = 0; g < multipliers.size(); ++g) {
      if (multipliers[g] > 0) sum += multipliers[g] * groups_[g].sum;
      gap -= multipliers[g] * groups_[g].limit;
    }
    const Vector slopes = sum.head(inputs).cwiseProduct(radius_.head(inputs));
    gap += sum.head(inputs).dot(centre_.head(inputs)) - slopes.lpNorm<1>() -
           problem_.spec.initial_set.support(-sum.tail(problem_.layout.states));
    if (gap > 0) return false;
    // For each block, the gain from its best cut, and the place of that.
    std::vector<std::pair<double, Index>> cuts;
    for (const std::vector<Index>& block : blocks_) {
      const double total = slopes(block).sum();
      auto& best = cuts.emplace_back(0, 0);
      double before = 0;
      for (Index i = 1; i < std::ssize(block); ++i) {
        before += slopes[block[i - 1]];
        best = std::max(best, {std::abs(before) + std::abs(total - before) - std::abs(total), i});
      }
    }
    const double most = cuts.empty() ? 0 : std::ranges::max(cuts).first;
    if (!(most > 1e-14 * slopes.lpNorm<1>())) return false;
    for (std::size_t b = 0; b < cuts.size(); ++b) {
      if (cuts[b].first < most / 16) continue;
      std::vector<Index> later(blocks_[b].begin() + cuts[b].second, blocks_[b].end());
      blocks_[b].resize(cuts[b].second);
      blocks_.push_back(std::move(later));
    }
    return true;
  }

  Arithmetic& arithmetic_;
  const Problem& problem_;
  std::vector<Gate> rows_;
  const Box& box_;
  Vector centre_;
  Vector radius_;
  std::uint64_t& work_;
  std::vector<Group> groups_;
  /// Each has unknowns of one input, in order of time.
  std::vector<std::vector<Index>> blocks_;
};

}  // namespace

Guess guess_coarsely(Arithmetic& arithmetic, std::vector<Gate> rows, const Box& box,
                     std::uint64_t budget, std::uint64_t& work) {
  return CoarseProgram(arithmetic, std::move(rows), box, work).solve(budget);
}

}  // namespace ltlpc::compiler::logic
