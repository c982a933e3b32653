#pragma once

#include <glpk.h>

#include <mutex>

namespace ltlpc::solver {

/// A GLPK problem, which must stay on the thread that made it: GLPK keeps its memory in an
/// environment for each thread. Where it was built with one for all threads, they take turns.
class GlpkProblem {
 public:
  GlpkProblem();
  ~GlpkProblem();
  GlpkProblem(const GlpkProblem&) = delete;
  GlpkProblem& operator=(const GlpkProblem&) = delete;

  operator glp_prob*() const { return problem_; }

 private:
  std::unique_lock<std::recursive_mutex> turn_;
  glp_prob* problem_ = nullptr;
  int was_printing_ = GLP_OFF;
};

}  // namespace ltlpc::solver
