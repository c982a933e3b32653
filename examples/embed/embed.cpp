// Compiles a specification from a string, and verifies a simulated record held in memory.
#include <iostream>
#include <ltlpc/compiler/feasible_set.hpp>
#include <ltlpc/runtime/simulate.hpp>
#include <ltlpc/runtime/verify.hpp>

int main() {
  using namespace ltlpc;
  const compiler::Specification spec = compiler::parse_specification(R"(
      model laguerre(order = 2, pole = 0.4)
      input u in [-0.2, 0.2]
      output y
      noise white(variance = 0.01)
      property bounded = G[1,4] abs(y) <= 0.5)");

  const solver::Polyhedron set = compiler::feasible_set(spec, spec.properties[0]).inequalities;
  std::cout << "H =\n" << set.H << "\nb = " << set.b.transpose() << '\n';

  // A Record is two matrices with a row for each sample: {inputs, outputs}.
  const Rows inputs = 0.2 * Rows::Random(500, 1);
  const std::vector records{runtime::simulate(spec, Vector{{0.8, 0.4}}, inputs, {.noise_seed = 1})};

  const runtime::Assessment answer = runtime::verify(spec, records).properties[0];
  std::cout << to_string(answer.verdict) << ", with risk " << answer.mass.outside << '\n';
}
