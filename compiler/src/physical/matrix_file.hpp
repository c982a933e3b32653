#pragma once

#include "front/reporter.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"
#include "physical/model_form.hpp"

namespace ltlpc::compiler {

/// The value of matrix("file.mat", "A") or matrix("A.csv"), for a file in or below `folder`.
[[nodiscard]] MatrixForm read_matrix(const grammar::Expression& call,
                                     const std::optional<std::string>& folder, Reporter& reporter);

}  // namespace ltlpc::compiler
