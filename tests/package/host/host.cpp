// A program that uses Eigen, GLPK and oneTBB itself, around and during its calls of ltlpc.
#include <glpk.h>
#include <oneapi/tbb/task_group.h>

#include <iostream>
#include <ltlpc/compiler/check.hpp>
#include <ltlpc/runtime/simulate.hpp>
#include <ltlpc/runtime/verify.hpp>

double own_trace(int size);

namespace {

/// With y(t) = u(t-1) + u(t-2)/2, y reaches 1.5. The second property needs a linear program.
bool ltlpc_is_right() {
  using namespace ltlpc;
  using enum compiler::Verdict;
  const auto spec = compiler::parse_specification(
      "input u in [-1, 1] output y model fir(2) noise white(1e-4) "
      "property loose = G[1,5] y <= 1.6 property twice = X[2] y <= 1.2 | X[3] y <= 1.2");
  const Vector theta{{1, 0.5}};
  const std::vector records{
      runtime::simulate(spec, theta, Rows::Random(300, 1), {.noise_seed = 1})};
  const runtime::Verification answer = runtime::verify(spec, records);
  return answer.properties[0].verdict == holds && answer.properties[1].verdict == violated &&
         compiler::check(spec, spec.properties[1], theta).verdict == violated;
}

}  // namespace

int main() {
  glp_prob* program = glp_create_prob();
  glp_add_cols(program, 1);
  glp_set_col_bnds(program, 1, GLP_DB, 2, 3);
  glp_set_obj_coef(program, 1, 1);
  bool right = own_trace(40) == 1600 && ltlpc_is_right();

  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    right = right && ltlpc_is_right();
  });

  glp_term_out(GLP_OFF);
  right = right && glp_simplex(program, nullptr) == 0 && glp_get_obj_val(program) == 2;
  glp_delete_prob(program);
  glp_free_env();
  std::cout << (right && own_trace(7) == 49 ? "right" : "wrong") << '\n';
}
