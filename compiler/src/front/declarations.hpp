#pragma once

#include <span>

#include "evaluator.hpp"
#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {
class Symbols;
}

/// Each function reads one kind of statement into its checked value.
namespace ltlpc::compiler::declared {

/// With `initial`, its rest value may lie outside its range.
[[nodiscard]] Input input(const grammar::Statement& statement, Evaluator& evaluate,
                          bool has_initial);
[[nodiscard]] Signal output(const grammar::Statement& statement, Evaluator& evaluate);
[[nodiscard]] RecordSettings records(const grammar::Expression& call, Evaluator& evaluate);
/// Absent for `coloured`.
[[nodiscard]] std::optional<WhiteNoise> noise(const grammar::Expression& call, Index outputs,
                                              Evaluator& evaluate);

/// From one call, or an equation for each output. Null for `linear`.
[[nodiscard]] std::shared_ptr<const PhysicalModel> model(
    std::span<const grammar::Statement* const> statements, Symbols& symbols);
[[nodiscard]] solver::Polytope initial(const grammar::Expression& call, Index states,
                                       Evaluator& evaluate);
[[nodiscard]] solver::Gaussian prior(const grammar::Expression& call, Index parameters,
                                     Evaluator& evaluate);

}  // namespace ltlpc::compiler::declared
