#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "exact/table.hpp"
#include "exact/wide.hpp"

/// The facets of a SupportSet.
///
/// With z = (x, 1), each bound says that r·z ≤ 0 for every r in a Minkowski *sum*: a fixed row plus
/// *summands*, each a small polytope of rows. Choosing one vertex of each summand is a *pick*, and
/// gives one inequality. The z that satisfy them all form a cone, whose slice at 1 is the set.
namespace ltlpc::solver::facets {

using exact::Ball;
using exact::Residue;
using exact::Table;
using exact::Wide;

using Choice = std::uint16_t;

/// The vertices of a factor of a Polytope, in each kind of number. An interval is (lower; upper).
class Shape {
 public:
  explicit Shape(const Rows& vertices);

  [[nodiscard]] Index count() const { return vertices<Residue>().rows(); }
  [[nodiscard]] Index width() const { return vertices<Residue>().columns(); }
  template <class T>
  [[nodiscard]] const Table<T>& vertices() const {
    return std::get<Table<T>>(vertices_);
  }

 private:
  std::tuple<Table<Residue>, Table<Ball>, Table<Wide>> vertices_;
};

/// A shape whose coordinates weigh the rows of a table from `row` on.
struct Summand {
  Index row = 0;
  Index shape = 0;
};

/// A fixed row, the first `steps` summands of a chain, and `starts` summands of its own.
struct Sum {
  Index fixed = 0;
  Index first_step = 0;
  Index steps = 0;
  Index first_start = 0;
  Index starts = 0;

  [[nodiscard]] Index size() const { return steps + starts; }
  /// The place of its jth summand among all summands.
  [[nodiscard]] Index summand(Index j) const {
    return j < steps ? first_step + j : first_start + j - steps;
  }
  /// The inverse of summand().
  [[nodiscard]] Index place_of(Index id) const {
    return id >= first_start && id < first_start + starts ? steps + id - first_start
                                                          : id - first_step;
  }
};

struct Pick {
  Index sum = 0;
  /// A vertex for each summand; or for the first few, in a pick that is still being made.
  std::vector<Choice> choices;
};

/// The structure of a set. Its numbers are in a separate table, so that the precision and the
/// coordinates can change.
struct Sums {
  /// The table's row, and the sum, that say that the last entry of z is not negative.
  static constexpr Index horizon = 0;

  std::vector<Shape> shapes;
  std::vector<Summand> summands;
  /// Those of one chain are adjacent, in order of steps.
  std::vector<Sum> sums;
  /// For each row of the table, the entry of the SupportSet that it holds.
  std::vector<Index> entries;
  /// The most rows of the table that one sum reads.
  Index most_terms = 1;

  [[nodiscard]] const Shape& shape(Index summand) const { return shapes[summands[summand].shape]; }

  /// The number of ways to choose for the summands from `first` on, up to about 1e300.
  [[nodiscard]] double picks(const Sum& sum, Index first = 0) const {
    double product = 1;
    for (Index j = first; j < sum.size() && product < 1e300; ++j) {
      product *= static_cast<double>(shape(sum.summand(j)).count());
    }
    return product;
  }

  /// For each of some sums, in rising order, visits the total of of_row(its fixed row) and
  /// of_summand(each summand). Sums of one chain share their work.
  template <class T>
  void add_up(std::span<const Index> wanted, const auto& of_row, const auto& of_summand,
              const auto& visit) const {
    Index chain = -1;
    Index done = 0;
    T running;
    for (const Index s : wanted) {
      const Sum& sum = sums[s];
      if (sum.first_step != chain)
        std::tie(chain, done, running) = std::tuple(sum.first_step, 0, T());
      for (; done < sum.steps; ++done) running = running + of_summand(chain + done);
      T total = running + of_row(sum.fixed);
      for (Index j = sum.steps; j < sum.size(); ++j) total = total + of_summand(sum.summand(j));
      visit(s, total);
    }
  }

  /// target += a vertex of a summand.
  template <class T>
  void add_vertex(const Table<T>& table, Index summand, Index vertex,
                  std::vector<T>& target) const {
    const std::span<const T> weights = shape(summand).vertices<T>()[vertex];
    for (Index k = 0; k < std::ssize(weights); ++k) {
      exact::add_multiple(target, weights[k], table[summands[summand].row + k]);
    }
  }

  /// The step from one vertex of a summand to another.
  template <class T>
  [[nodiscard]] std::vector<T> edge(const Table<T>& table, Index summand, Index from,
                                    Index to) const {
    const Table<T>& vertices = shape(summand).vertices<T>();
    std::vector<T> result(table.columns());
    for (Index k = 0; k < vertices.columns(); ++k) {
      exact::add_multiple(result, vertices(to, k) - vertices(from, k),
                          table[summands[summand].row + k]);
    }
    return result;
  }

  /// The inequality of a pick; summands with no choice yet are left out.
  template <class T>
  [[nodiscard]] std::vector<T> row(const Table<T>& table, const Pick& pick) const {
    const Sum& sum = sums[pick.sum];
    std::vector<T> result(table[sum.fixed].begin(), table[sum.fixed].end());
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      add_vertex(table, sum.summand(j), pick.choices[j], result);
    }
    return result;
  }
};

}  // namespace ltlpc::solver::facets
