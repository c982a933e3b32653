#include <doctest/doctest.h>
#include <fmt/format.h>

#include <future>

#include "ltlpc/compiler/feasible_set.hpp"
#include "ltlpc/runtime/design.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/simulate.hpp"

namespace ltlpc::runtime {
namespace {

/// Every part of the library from text to verdict, with all digits of the results.
std::string whole_job(int threads) {
  const std::string signals = "input u in [-1, 1] input v in [0, 1] assume u + v <= 1 output y ";
  const auto spec = compiler::parse_specification(
      signals +
      "model laguerre(2, 0.5) noise white(4) property p = G[1,3] abs(y) <= 1.7 "
      "property q = G[1,3] (y > 1.2 -> X y > -0.2)");
  const auto bare =
      compiler::parse_specification(signals + "property p = G[0,20] y - rest(y) <= 9");
  VerifyOptions options{.error = 5e-3, .execution = {.threads = threads}};

  Rows inputs(12'000, 2);
  for (Index t = 0; t < inputs.rows(); ++t)
    inputs.row(t) << -static_cast<double>(t * t / 7 % 3) / 2, static_cast<double>(t * t / 11 % 2);
  const Record whole = simulate(spec, Vector{{1, 0.2, -0.3, 0.1}}, inputs, {.noise_seed = 4});
  const std::vector records{parse_record(spec, to_csv(spec, whole.inputs, whole.outputs), "r",
                                         Content::inputs_and_outputs, options.execution)};
  const std::vector brief{Record{whole.inputs.topRows(100), whole.outputs.topRows(100)}};

  const auto set = compiler::feasible_set(spec, spec.properties[0],
                                          {.generators = true, .execution = options.execution});
  std::string digits =
      fmt::format("{} {}", set.inequalities.H.norm(), set.generators.value().vertices.norm());
  for (const Verification& result :
       {verify(spec, records, options), verify(bare, brief, options)}) {
    for (const Assessment& assessment : result.properties)
      digits += fmt::format(" {}", assessment.mass.outside);
  }
  return digits + to_csv(spec, design(spec, brief, {.rows = 12, .verify = options}).inputs);
}

TEST_CASE("two threads use the library at once, and get what one gets alone") {
  auto first = std::async(std::launch::async, whole_job, 0);
  auto second = std::async(std::launch::async, whole_job, 2);
  const std::string together = first.get();
  CHECK(second.get() == together);
  CHECK(whole_job(1) == together);
}

}  // namespace
}  // namespace ltlpc::runtime
