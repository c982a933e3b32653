// GLPK's failures, and a host program that uses GLPK itself.

#include <doctest/doctest.h>
#include <glpk.h>

#include <cmath>
#include <string>
#include <thread>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/solver/margin_program.hpp"

// GLPK loses its rational numbers when an assertion fails, and offers no way to free them.
extern "C" const char* __lsan_default_suppressions() { return "leak:libgmp.so"; }

namespace ltlpc::solver {
namespace {

constexpr std::uint64_t ample = 1'000'000'000;

/// A margin that grows with x0, where x(k) = 2^-100·x(k+1): the last one's cost is 2^(-100·links).
MarginProgram chain(Index links) {
  MarginProgram program;
  program.entries.push_back({program.add_column(-1, 1), -1});
  program.end_row(0, 1);
  for (Index k = 0; k < links; ++k) {
    program.entries.push_back({k, 1});
    program.entries.push_back({program.add_column(-1, 1), -0x1p-100});
    program.end_equality(0);
  }
  return program;
}

bool solves_short_chain() { return widest_margin_exactly(chain(2), 0, ample).margin == 0x1p-200; }

TEST_CASE("a cost that underflows leaves its program unsolved, and the next one unharmed") {
  CHECK_FALSE(widest_margin_exactly(chain(12), 0, ample).solved);
  CHECK(solves_short_chain());
}

TEST_CASE("a specification whose costs underflow is not said to hold") {
  // With y = 0 up to time 200 the input still has two free values, and -u turns y(201) into
  // -y(201).
  const auto spec = compiler::parse_specification(
      "model fir(3)\ninput u in [-1, 1]\noutput y\n"
      "property p = G[1,200] y == 0 -> X[201] y <= 0\n");
  CHECK(compiler::check(spec, spec.properties[0], Vector{{0.01, 1, 0.01}}).verdict !=
        compiler::Verdict::holds);
}

TEST_CASE("a host's problem and hook outlive our solving and our failing") {
  std::string heard;
  glp_term_hook(
      [](void* text, const char* more) {
        *static_cast<std::string*>(text) += more;
        return 1;
      },
      &heard);
  glp_prob* own = glp_create_prob();
  glp_add_rows(own, 7);
  CHECK(solves_short_chain());
  CHECK_FALSE(widest_margin_exactly(chain(12), 0, ample).solved);
  glp_printf("host");
  CHECK(heard == "host");
  CHECK(glp_get_num_rows(own) == 7);
  glp_delete_prob(own);
  CHECK(glp_free_env() == 0);
}

TEST_CASE("a host may start with GLPK after us, and delete its problem as the thread ends") {
  struct Kept {
    int& blocks;
    glp_prob* problem = nullptr;
    ~Kept() {
      glp_mem_usage(&blocks, nullptr, nullptr, nullptr);
      if (blocks > 0) glp_delete_prob(problem);
      glp_free_env();
    }
  };
  int blocks = 0;
  std::thread([&] {
    thread_local Kept kept{blocks};
    CHECK(solves_short_chain());
    kept.problem = glp_create_prob();
  }).join();
  CHECK(blocks > 0);
}

}  // namespace
}  // namespace ltlpc::solver
