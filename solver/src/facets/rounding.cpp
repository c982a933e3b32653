#include "facets/rounding.hpp"

#include <bit>
#include <cmath>

#include "ltlpc/solver/execution.hpp"

namespace ltlpc::solver::facets {

void RowStore::add(std::vector<double> rows) {
  size_ += std::ssize(rows) / width_;
  rows.shrink_to_fit();
  pieces_.push_back(std::move(rows));
}

std::vector<const double*> RowStore::sorted() const {
  // The first entry settles most comparisons, and beside the pointer it is in the cache.
  std::vector<std::pair<double, const double*>> keyed;
  keyed.reserve(size_);
  for (const std::vector<double>& piece : pieces_) {
    for (std::size_t i = 0; i < piece.size(); i += width_) keyed.emplace_back(piece[i], &piece[i]);
  }
  std::ranges::sort(keyed, [&](const auto& a, const auto& b) {
    if (a.first != b.first) return a.first < b.first;
    return std::lexicographical_compare(a.second, a.second + width_, b.second, b.second + width_);
  });
  const auto repeats = std::ranges::unique(keyed, [&](const auto& a, const auto& b) {
    return a.first == b.first && std::equal(a.second, a.second + width_, b.second);
  });
  std::vector<const double*> rows(keyed.size() - repeats.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = keyed[i].second;
  return rows;
}

void append_inequality(std::span<const Wide> row, std::vector<double>& rows) {
  const long slopes = exact::largest_exponent(row.first(row.size() - 1));
  const long shift = slopes < -900 ? -slopes : 0;
  std::vector<double> rounded;
  for (const Wide& x : row) rounded.push_back(x.nearest(shift) + 0.0);
  if (!std::ranges::all_of(rounded, [](double x) { return std::isfinite(x); })) {
    throw LimitError("a facet's numbers overflow; use a shorter horizon or other units");
  }
  rounded.back() = 0 - rounded.back();
  rows.append_range(rounded);
}

Rounder::Rounder(const Cone& cone) : cone_(cone) {
  cone.rows().attempt_wide([&](const Table<Wide>& rows) { tabulate(rows); });
}

void Rounder::tabulate(const Table<Wide>& rows) {
  const Sums& sums = cone_.sums();
  Table<Wide> terms(0, rows.columns());
  for (const Sum& sum : sums.sums) terms.append(rows[sum.fixed]);
  first_vertex_.clear();
  for (Index summand = 0; summand < std::ssize(sums.summands); ++summand) {
    first_vertex_.push_back(terms.rows());
    for (Index choice = 0; choice < sums.shape(summand).count(); ++choice) {
      std::vector<Wide> row(rows.columns());
      sums.add_vertex(rows, summand, choice, row);
      terms.append(row);
    }
  }
  const auto longest =
      static_cast<std::uint64_t>(std::ranges::max(sums.sums, {}, &Sum::size).size());
  const auto headroom = static_cast<int>(std::bit_width(longest + 1));
  least_ = std::ldexp(1.0, 70 + headroom);
  entries_ = Table<Entry>(terms.rows(), terms.columns());
  units_.clear();
  for (Index k = 0; k < terms.columns(); ++k) {
    long largest = -2000;
    for (Index i = 0; i < terms.rows(); ++i) {
      if (!terms(i, k).is_zero()) largest = std::max(largest, terms(i, k).exponent());
    }
    const long unit = largest + headroom - 125;
    units_.push_back(std::abs(unit) < 800 ? std::scalbln(1.0, unit) : 0);
    for (Index i = 0; i < terms.rows(); ++i) {
      entries_(i, k) = {terms(i, k).fixed_point(unit), terms(i, k).residue()};
    }
  }
}

Rounder::RunningSum::RunningSum(const Rounder& rounder, Pick pick)
    : rounder_(rounder),
      pick_(std::move(pick)),
      row_(rounder.entries_[pick_.sum].begin(), rounder.entries_[pick_.sum].end()) {
  const Sum& sum = rounder.cone_.sums().sums[pick_.sum];
  for (Index j = 0; j < sum.size(); ++j) {
    const std::span<const Entry> term = rounder.vertex(sum.summand(j), pick_.choices[j]);
    for (std::size_t k = 0; k < row_.size(); ++k) {
      row_[k] = {row_[k].digits + term[k].digits, row_[k].residue + term[k].residue};
    }
  }
}

void Rounder::RunningSum::choose(Index j, Choice choice) {
  if (pick_.choices[j] == choice) return;
  const Index summand = rounder_.cone_.sums().sums[pick_.sum].summand(j);
  const std::span<const Entry> from = rounder_.vertex(summand, pick_.choices[j]);
  const std::span<const Entry> to = rounder_.vertex(summand, choice);
  for (std::size_t k = 0; k < row_.size(); ++k) {
    row_[k].digits += to[k].digits - from[k].digits;
    row_[k].residue = row_[k].residue + (to[k].residue - from[k].residue);
  }
  pick_.choices[j] = choice;
}

void Rounder::RunningSum::append_to(std::vector<double>& rows) const {
  if (std::all_of(row_.begin(), row_.end() - 1,
                  [](const Entry& x) { return x.residue.is_zero(); })) {
    return;
  }
  const std::size_t start = rows.size();
  for (std::size_t k = 0; k < row_.size(); ++k) {
    const auto digits = static_cast<double>(row_[k].digits);
    if (row_[k].residue.is_zero()) {
      rows.push_back(0);
    } else if (std::abs(digits) >= rounder_.least_ && rounder_.units_[k] != 0) {
      rows.push_back(digits * rounder_.units_[k]);
    } else {
      rows.resize(start);
      return rounder_.cone_.rows().attempt_wide([&](const Table<Wide>& table) {
        append_inequality(rounder_.cone_.sums().row(table, pick_), rows);
      });
    }
  }
  rows.back() = 0 - rows.back();
}

}  // namespace ltlpc::solver::facets
