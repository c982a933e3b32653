#include "mass/sobol_table.hpp"

#include <bit>
#include <boost/random/sobol.hpp>

namespace ltlpc::solver {
namespace {

std::uint32_t reversed(std::uint32_t x) {
  std::uint32_t result = 0;
  for (; x != 0; x &= x - 1) result |= 0x80000000U >> std::countr_zero(x);
  return result;
}

std::array<SobolAxis, sobol_axes> make_table() {
  std::array<SobolAxis, sobol_axes> table{};
  boost::random::sobol_engine<std::uint32_t, 32> engine(sobol_axes);
  for (int bit = 0; bit < 32; ++bit) {
    // Boost runs in Gray-code order and leaves out the origin, so this point is one direction.
    engine.seed(static_cast<std::uint32_t>((std::uint64_t{2} << bit) - 2));
    for (SobolAxis& axis : table) axis.directions[bit] = reversed(engine());
  }
  for (SobolAxis& axis : table) {
    for (unsigned i = 1; i < SobolAxis::listed; ++i) {
      axis.first_points[i] = axis.first_points[i & (i - 1)] ^ axis.directions[std::countr_zero(i)];
    }
  }
  return table;
}

}  // namespace

const std::array<SobolAxis, sobol_axes>& sobol_table() {
  static const auto table = make_table();
  return table;
}

}  // namespace ltlpc::solver
