// The kernels of every library, as each processor that this one can imitate would run them.

#include "ltlpc/solver/dispatch.hpp"

#include <doctest/doctest.h>

#include "ltlpc/runtime/simulate.hpp"
#include "ltlpc/runtime/verify.hpp"
#include "support/normal_sets.hpp"

namespace ltlpc {
namespace {

TEST_CASE("every level of vector instructions gives the right answers") {
  const auto spec = compiler::parse_specification(
      "model fir(2) noise white(1e-4) input u in [-1, 1] output y "
      "property loose = G[1,5] y <= 1.6 property tight = G[1,5] y <= 1.4");
  Rows inputs(300, 1);
  for (Index t = 0; t < inputs.rows(); ++t) inputs(t, 0) = static_cast<double>(t * t / 7 % 3) - 1;
  const Rows wanted = inputs.middleRows(1, 298) - 0.5 * inputs.topRows(298);
  const test::FoldedSum sum{Vector::Zero(6), Vector::Ones(6)};
  const double inside = sum.at_most(6).inside;

  using enum solver::Vectors;
  const solver::Vectors widest = solver::usable_vectors();
  for (const solver::Vectors vectors : {portable, avx2, avx512}) {
    if (vectors > widest) break;
    CAPTURE(vectors);
    solver::usable_vectors() = vectors;
    const Vector theta{{1, -0.5}};
    CHECK(runtime::simulate(spec, theta, inputs).outputs.bottomRows(298).isApprox(wanted));

    const std::vector records{runtime::simulate(spec, theta, inputs, {.noise_seed = 1})};
    const auto verified = runtime::verify(spec, records);
    CHECK(verified.properties[0].verdict == compiler::Verdict::holds);
    CHECK(verified.properties[1].verdict == compiler::Verdict::violated);

    const solver::Mass mass =
        solver::mass(test::sum_of_absolutes(Rows::Identity(6, 6), 6),
                     {test::normal(sum.mean, Matrix::Identity(6, 6))}, 1e-3, {});
    CHECK(std::abs(mass.inside - inside) < 4e-3);
  }
}

}  // namespace
}  // namespace ltlpc
