#include "facets/screen.hpp"

#include <algorithm>

namespace ltlpc::solver::facets {

// Each term of a total is a product with an entry of z. So the error of the table, and that of
// every later product and addition, can be charged to z at the start.
void Screen::allow_for_rounding() {
  const auto operations = static_cast<double>(table_.columns() + sums_.most_terms + 8);
  for (Rough& x : z_) x.error += std::abs(x.value) * operations * 0x1p-53;
}

Rough Screen::vertex(Index summand, Index index) const {
  const std::span<const Ball> weights = sums_.shape(summand).vertices<Ball>()[index];
  Rough total{0, underflow};
  for (Index k = 0; k < std::ssize(weights); ++k) {
    total = total + weights[k].estimate() * row(sums_.summands[summand].row + k);
  }
  return total;
}

Rough Screen::largest(Index summand) const {
  const Table<Ball>& vertices = sums_.shape(summand).vertices<Ball>();
  const auto larger = [](Rough a, Rough b) {
    return Rough{std::max(a.value, b.value), a.error + b.error};
  };
  if (vertices.columns() == 1) {
    const Rough slope = row(sums_.summands[summand].row);
    return larger(vertices(0, 0).estimate() * slope,
                  vertices(vertices.rows() - 1, 0).estimate() * slope);
  }
  Rough most = vertex(summand, 0);
  for (Index index = 1; index < vertices.rows(); ++index)
    most = larger(most, vertex(summand, index));
  return most;
}

std::vector<std::pair<Index, Rough>> Screen::close_sums(Index skipped, bool one_will_do) const {
  std::vector<Index> wanted = tree_.others();
  const Index boxes = tree_.collect(z_, one_will_do, wanted);
  spend(boxes);
  if (boxes > 0) std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  std::erase(wanted, skipped);
  return close_sums(wanted);
}

std::vector<std::pair<Index, Rough>> Screen::close_sums(std::span<const Index> wanted) const {
  Index rows = 0;
  std::vector<std::pair<Index, Rough>> close;
  sums_.add_up<Rough>(
      wanted, [&](Index index) { return row(index); },
      [&](Index summand) {
        ++rows;
        return largest(summand);
      },
      [&](Index sum, Rough total) {
        if (total.known_sign() >= 0) close.emplace_back(sum, total);
      });
  spend(rows + std::ssize(wanted));
  return close;
}

}  // namespace ltlpc::solver::facets
