// Redoes Figure 4 of Haesaert, Van den Hof and Abate (2014): for several prior means, the chance of
// a wrong decision after one experiment of 100 samples, over 400 simulated experiments.

#include <cmath>
#include <cstdio>
#include <ltlpc/compiler/lowering.hpp>
#include <ltlpc/runtime/design.hpp>
#include <ltlpc/runtime/simulate.hpp>
#include <ltlpc/solver/sampling.hpp>
#include <string>

using namespace ltlpc;

namespace {

constexpr int experiments = 400;

compiler::Specification case_study(const std::string& mean) {
  return compiler::parse_specification(
      "model laguerre(order = 2, pole = 0.4)  input u in [-0.2, 0.2]  output y "
      "noise white(variance = 0.5)  records(start = rest) "
      "property bounded = G[1,4] abs(y) <= 0.5 "
      "prior normal(covariance = 0.2, mean = [" +
      mean + "])");
}

/// Draws a plant from the prior, measures it, and returns 1 - J: the posterior's smaller side.
double trial(const compiler::Specification& spec, const Rows& inputs, int number) {
  const Vector z = solver::Sobol(2, solver::subseed(1, number)).normals(0, 1);
  const runtime::Record record = runtime::simulate(spec, spec.prior->mean + spec.prior->factor * z,
                                                   inputs, {solver::subseed(2, number)});
  const runtime::Posterior posterior = runtime::infer(spec, {&record, 1});
  const compiler::Property& property = spec.properties.front();
  const compiler::ResponseLayout layout = posterior.layout(spec, property);
  const solver::Mass mass =
      solver::mass(compiler::lower(spec, property, layout), posterior.responses(layout), 1e-4, {});
  return std::min(mass.inside, mass.outside);
}

/// The mean of the trials, its standard error, and what the design itself predicts.
void print_cell(const compiler::Specification& spec, const runtime::Design& design) {
  Eigen::ArrayXd wrong(experiments);
  for (int k = 0; k < experiments; ++k) wrong[k] = trial(spec, design.inputs, k);
  const double variance = (wrong - wrong.mean()).square().sum() / (experiments - 1);
  std::printf(" %.3f ± %.3f (%.3f) |", wrong.mean(), std::sqrt(variance / experiments),
              design.wrong.after.value());
}

}  // namespace

int main() {
  using enum runtime::Criterion;
  std::puts(
      "| Prior mean | No experiment | D-optimal multisine | Multisine by (11) | Free samples by "
      "(9) |");
  std::puts("|---|---|---|---|---|");
  for (const char* mean : {"1, 0", "-1, 0", "0, 1", "1, 1", "2, 0", "1, -1", "-1, 2"}) {
    const compiler::Specification spec = case_study(mean);
    const runtime::Design ours = runtime::design(spec, {}, {.rows = 101, .may_exceed = true});
    std::printf("| %s | %.3f |", mean, ours.wrong.now.value());
    for (const runtime::Criterion criterion : {d_optimal, relaxed}) {
      print_cell(spec, runtime::design(spec, {},
                                       {.rows = 101,
                                        .criterion = criterion,
                                        .multisine = runtime::Multisine{},
                                        .may_exceed = true}));
    }
    print_cell(spec, ours);
    std::puts("");
  }
}
