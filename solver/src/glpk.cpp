#include "glpk.hpp"

#include <csetjmp>
#include <future>
#include <stdexcept>

namespace ltlpc::solver {
namespace {

struct FailedAssertion {};

struct Environment {
  // A failed assertion prints even when output is off, unless a hook takes the text.
  Environment() {
    glp_term_hook([](void*, const char*) { return 1; }, nullptr);
  }
  ~Environment() { glp_free_env(); }
};

}  // namespace

void with_glpk(const std::function<void()>& work) {
  if (glp_config("TLS") == nullptr) {
    throw std::runtime_error("GLPK was built with --disable-reentrant; use its default build");
  }
  const int status = glp_init_env();
  // Each thread has one environment, and 1 says that the host has this thread's.
  if (status == 1) return std::async(std::launch::async, with_glpk, work).get();
  if (status != 0) throw std::bad_alloc();
  const Environment environment;
  try {
    work();
  } catch (const FailedAssertion&) {
    return;
  }
}

int call_glpk(GlpkSolver solver, glp_prob* problem, const glp_smcp& options) {
  std::jmp_buf escape;
  if (setjmp(escape) != 0) throw FailedAssertion();
  glp_error_hook([](void* to) { std::longjmp(*static_cast<std::jmp_buf*>(to), 1); }, &escape);
  const int failure = solver(problem, &options);
  glp_error_hook(nullptr, nullptr);
  return failure;
}

}  // namespace ltlpc::solver
