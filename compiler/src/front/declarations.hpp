#pragma once

#include "evaluator.hpp"
#include "ltlpc/compiler/specification.hpp"

/// Each function reads one kind of statement into its checked value.
namespace ltlpc::compiler::declared {

[[nodiscard]] Input input(const grammar::Statement& statement, Evaluator& evaluate);
[[nodiscard]] Signal output(const grammar::Statement& statement, Evaluator& evaluate);
[[nodiscard]] RecordSettings records(const grammar::Expression& call, Evaluator& evaluate);
/// Absent for `coloured`.
[[nodiscard]] std::optional<WhiteNoise> noise(const grammar::Expression& call, Index outputs,
                                              Evaluator& evaluate);

/// Absent for `linear`.
[[nodiscard]] std::optional<Model> model(const grammar::Expression& call, Index inputs,
                                         Index outputs, Evaluator& evaluate);
[[nodiscard]] solver::Polytope initial(const grammar::Expression& call, Index states,
                                       Evaluator& evaluate);
[[nodiscard]] solver::Gaussian prior(const grammar::Expression& call, Index parameters,
                                     Evaluator& evaluate);

}  // namespace ltlpc::compiler::declared
