#include "facets/image.hpp"

#include <cmath>
#include <stdexcept>
#include <vector>

namespace ltlpc::solver::facets {
namespace {

using exact::Table;
using exact::Wide;

template <class T>
constexpr bool is_wide = std::is_same_v<T, Wide>;

/// Refuses a job past the numbers that may be stored, or the products that may be formed.
template <class T>
void check_size(double stored, double products) {
  if (stored > (is_wide<T> ? 2e6 : 2e7) || products > (is_wide<T> ? 3e7 : 2e8)) {
    throw LimitError("the horizon is too long for a model of this size to list its facets");
  }
}

template <class T>
T number(double value, long bits) {
  if (!std::isfinite(value)) throw std::invalid_argument("a polyhedron needs finite numbers");
  if constexpr (is_wide<T>) {
    return Wide(value, bits);
  } else {
    return value == 0 ? T{} : T{value};
  }
}

template <class T>
Table<T> transposed(const Matrix& matrix, long bits) {
  Table<T> result(matrix.cols(), matrix.rows());
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index k = 0; k < result.columns(); ++k) result(i, k) = number<T>(matrix(k, i), bits);
  }
  return result;
}

/// target = row·matrix, where the target starts as zero.
template <class T>
void multiply(exact::Row<T> row, const Table<T>& matrix, std::span<T> target) {
  for (Index i = 0; i < matrix.rows(); ++i) exact::add_multiple(target, row[i], matrix[i]);
}

/// For each seed s, the table whose row j < counts[s] is A^j·s.
template <class T>
std::vector<Table<T>> powers(const PowerMap& map, const std::vector<Index>& counts, long bits) {
  const Index states = map.A.rows();
  const Table<T> seeds = transposed<T>(map.seeds, bits);
  // Error bounds grow by |A| with each product, so long runs go by A, A², A⁴, ... in turn.
  std::vector<Table<T>> strides{transposed<T>(map.A, bits)};
  std::vector<Table<T>> result;
  for (Index seed = 0; seed < seeds.rows(); ++seed) {
    Table<T>& run = result.emplace_back(counts[seed], states);
    if (run.rows() > 0) std::ranges::copy(seeds[seed], run.edit(0).begin());
    for (Index j = 1, level = 0; j < run.rows(); ++j) {
      if (is_wide<T> && j >= (8 * states) << level && ++level == std::ssize(strides)) {
        Table<T> square(states, states);
        for (Index i = 0; i < states; ++i) {
          multiply(strides.back()[i], strides.back(), square.edit(i));
        }
        strides.push_back(std::move(square));
      }
      multiply(run[j - (Index{1} << level)], strides[level], run.edit(j));
    }
  }
  return result;
}

/// How many powers of each seed the entries need.
template <class T>
std::vector<Index> power_counts(const SupportSet& set, const PowerMap& map,
                                std::span<const Index> entries) {
  std::vector<Index> counts(map.seeds.cols());
  for (const Index entry : entries) {
    if (entry < 0) continue;
    for (SupportSet::SparseRows::InnerIterator term(set.rows, entry); term; ++term) {
      const PowerMap::Entry source = map.entry(term.col());
      if (source.power >= 0) counts[source.seed] = std::max(counts[source.seed], source.power + 1);
    }
  }
  double total = 0;
  for (const Index count : counts) total += static_cast<double>(count);
  check_size<T>(total * static_cast<double>(map.A.rows()),
                total * static_cast<double>((map.A.array() != 0).count()));
  return counts;
}

}  // namespace

template <class T>
Table<T> image(const SupportSet& set, const PowerMap& map, std::span<const Index> entries,
               long bits) {
  check_size<T>(static_cast<double>(entries.size()) * static_cast<double>(map.dimension + 1), 0);
  const std::vector<Table<T>> runs = powers<T>(map, power_counts<T>(set, map, entries), bits);
  Table<T> result(std::ssize(entries), map.dimension + 1);
  for (Index i = 0; i < result.rows(); ++i) {
    const std::span<T> row = result.edit(i);
    row.back() = number<T>(entries[i] < 0 ? -1 : set.constants[entries[i]], bits);
    if (entries[i] < 0) continue;
    for (SupportSet::SparseRows::InnerIterator term(set.rows, entries[i]); term; ++term) {
      const PowerMap::Entry source = map.entry(term.col());
      const T weight = number<T>(term.value(), bits);
      if (source.power >= 0) {
        exact::add_multiple(row.subspan(source.column), weight, runs[source.seed][source.power]);
      } else if (source.column >= 0) {
        row[source.column] = row[source.column] + weight;
      }
      row.back() = row.back() + weight * number<T>(source.constant, bits);
    }
  }
  return result;
}

template Table<Magnitude> image(const SupportSet&, const PowerMap&, std::span<const Index>, long);
template Table<exact::Residue> image(const SupportSet&, const PowerMap&, std::span<const Index>,
                                     long);
template Table<Wide> image(const SupportSet&, const PowerMap&, std::span<const Index>, long);

}  // namespace ltlpc::solver::facets
