#include "ltlpc/solver/margin_program.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <thread>

namespace ltlpc::solver {
namespace {

constexpr std::uint64_t ample = 1'000'000'000;

/// low ≤ a·x ≤ high, for x within ±reach.
MarginProgram band(double a, double low, double high, double reach) {
  MarginProgram program;
  const Index x = program.add_column(-reach, reach);
  program.entries.push_back({x, a});
  program.end_row(high, 1);
  program.entries.push_back({x, -a});
  program.end_row(-low, 1);
  return program;
}

TEST_CASE("the widest margin is in the middle of a band, in any units") {
  for (const double unit : {1e-9, 1.0, 1e9}) {
    for (const double gain : {1e-12, 1.0, 1e12}) {
      const MarginProgram program = band(gain, 0.2 * gain * unit, 0.4 * gain * unit, unit);
      for (const Margin& result :
           {widest_margin(program, ample), widest_margin_exactly(program, 0, ample)}) {
        REQUIRE(result.solved);
        CHECK(result.point[0] / unit == doctest::Approx(0.3));
        CHECK(result.margin > 0.099);
        CHECK(result.margin < 0.2);
        CHECK(result.multipliers[0] / result.multipliers[1] == doctest::Approx(1));
      }
    }
  }
}

TEST_CASE("the exact margin's sign tells apart neighbouring doubles") {
  const double third = 1.0 / 3;
  CHECK(widest_margin_exactly(band(0.7, third, third, 1), 0, ample).margin == 0);
  CHECK(widest_margin_exactly(band(0.7, third, std::nextafter(third, 1.0), 1), 0, ample).margin >
        0);
  CHECK(widest_margin_exactly(band(0.7, third, std::nextafter(third, 0.0), 1), 0, ample).margin <
        0);
  // The double nearest to 1/3 is below it, so 3·x cannot reach 1.
  CHECK(widest_margin_exactly(band(3, 1, 2, third), 0, ample).margin < 0);
}

TEST_CASE("a free column leaves its bounds") {
  const Margin result = widest_margin_exactly(band(1, 5, 6, 1), 1, ample);
  REQUIRE(result.solved);
  CHECK(result.point[0] == 5.5);
}

TEST_CASE("what cannot be solved is reported, and never reaches GLPK's checks") {
  CHECK_FALSE(widest_margin(band(1, 0, 1, 1), 10).solved);
  CHECK_FALSE(widest_margin_exactly(band(1, 0, 1, 1), 0, 10).solved);
  CHECK_FALSE(widest_margin(band(1, 0, std::nan(""), 1), ample).solved);
  CHECK_FALSE(widest_margin_exactly(band(1, 1e-300, 1e300, 1), 0, ample).solved);
  MarginProgram contradictory = band(1, 0, 1, 1);
  contradictory.entries.push_back({0, 1});
  contradictory.end_equality(2);
  CHECK_FALSE(widest_margin(contradictory, ample).solved);
  CHECK(widest_margin({}, ample).solved);
}

TEST_CASE("threads solve side by side") {
  std::vector<int> right(4, 0);
  {
    std::vector<std::jthread> threads;
    for (int& count : right) {
      threads.emplace_back([&count] {
        for (int i = 0; i < 200; ++i) {
          const MarginProgram program = band(1, i, i + 1, 1000);
          const Margin result =
              i % 2 == 0 ? widest_margin(program, ample) : widest_margin_exactly(program, 0, ample);
          count += std::abs(result.point[0] - i - 0.5) < 1e-9 ? 1 : 0;
        }
      });
    }
  }
  for (const int count : right) CHECK(count == 200);
}

}  // namespace
}  // namespace ltlpc::solver
