#include "ltlpc/runtime/portrait.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace ltlpc::runtime {
namespace {

TEST_CASE("the band and the margins are those of the closed form") {
  // Under u = 3, y(1) - prev(u) / 2 is 10 + 2·theta - 1.5, with theta ~ N(2, 0.1²).
  const auto spec = compiler::parse_specification(
      "model fir(1, offset = 10) input u in [0, 3] rest 1 output y prior normal(2, 0.01) "
      "property p = X (y - prev(u) / 2 <= 13 & y >= 0)");
  const Posterior posterior = infer(spec, {});
  const Stress worst = stress(spec, spec.properties[0], posterior, {}).value();
  CHECK(worst.quantity.name == "y - 0.5 * prev(u)");
  CHECK(worst.quantity.limits.at(0).value == 13);
  CHECK(worst.witness.inputs(0, 0) == 3);
  CHECK(worst.band(0, 1) == doctest::Approx(10 - 0.5));
  CHECK((worst.band.row(1) - Eigen::RowVector3d(12.171, 12.5, 12.829)).norm() < 0.01);
  CHECK(sampled_margins(spec, spec.properties[0], posterior).mean() ==
        doctest::Approx(0.5).epsilon(1e-3));
}

}  // namespace
}  // namespace ltlpc::runtime
