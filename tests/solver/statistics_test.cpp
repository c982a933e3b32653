#include "ltlpc/solver/statistics.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace ltlpc::solver {
namespace {

TEST_CASE("the normal tail agrees with tables, far out too") {
  CHECK(normal_tail(0) == 0.5);
  CHECK(normal_tail(-1.959963984540054) == doctest::Approx(0.975).epsilon(1e-14));
  CHECK(normal_tail(10) / 7.619853024160526e-24 == doctest::Approx(1).epsilon(1e-12));
}

TEST_CASE("the error of a mean is the deviation over the root of the count") {
  const Estimate mean = replicate_mean(Vector{{1, 2, 3, 6}});
  CHECK(mean.value == 3);
  CHECK(mean.error == doctest::Approx(std::sqrt(14.0 / 3) / 2));
}

TEST_CASE("sample quantiles leave out a twentieth on each side") {
  CHECK(sample_quantiles(Vector::LinSpaced(101, 100, 0)) == std::array<double, 3>{5, 50, 95});
  CHECK(std::isnan(sample_quantiles(Vector{{1, 2, std::nan("")}})[1]));
  CHECK(std::isnan(sample_quantiles(Vector())[1]));
}

TEST_CASE("even numbers pick each index as often as its weight says") {
  const std::array<double, 4> cumulative{2, 2, 7, 10};
  std::array<int, 4> counts{};
  for (int i = 0; i < 100; ++i) ++counts.at(pick(cumulative, (i + 0.5) / 100));
  CHECK(counts == std::array{20, 0, 50, 30});
}

}  // namespace
}  // namespace ltlpc::solver
