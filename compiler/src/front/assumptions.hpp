#pragma once

#include "formula_pool.hpp"
#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// An `assume` statement's formula, and where it stands.
struct Assumption {
  Formula formula;
  grammar::Span span;
};

/// Fills in the specification's assumptions and input set, once its inputs are known.
void apply_assumptions(const std::vector<Assumption>& assumptions, const FormulaPool& pool,
                       const Reporter& reporter, Specification& spec);

}  // namespace ltlpc::compiler
