#pragma once

#include <glpk.h>

#include <functional>

namespace ltlpc::solver {

/// Runs `work` in a GLPK environment of its own, which frees every problem made in it. A host
/// program's use of GLPK is left as it was.
void with_glpk(const std::function<void()>& work);

using GlpkSolver = int (*)(glp_prob*, const glp_smcp*);

/// solver(problem, options), within with_glpk(). If an assertion fails in GLPK, as one does in
/// glp_exact when a reduced cost underflows, the work ends there and with_glpk() returns.
int call_glpk(GlpkSolver solver, glp_prob* problem, const glp_smcp& options);

}  // namespace ltlpc::solver
