#include "glpk_problem.hpp"

namespace ltlpc::solver {
namespace {

/// Frees a thread's environment when the thread ends, unless the host program made it.
struct Environment {
  bool ours = glp_init_env() == 0;
  ~Environment() {
    if (ours) glp_free_env();
  }
};

}  // namespace

GlpkProblem::GlpkProblem() {
  static const bool per_thread = glp_config("TLS") != nullptr;
  if (per_thread) {
    thread_local const Environment environment;
  } else {
    static std::recursive_mutex shared;
    turn_ = std::unique_lock(shared);
  }
  was_printing_ = glp_term_out(GLP_OFF);
  problem_ = glp_create_prob();
}

GlpkProblem::~GlpkProblem() {
  glp_delete_prob(problem_);
  glp_term_out(was_printing_);
}

}  // namespace ltlpc::solver
