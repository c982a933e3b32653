#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/findings.hpp"
#include "ltlpc/solver/execution.hpp"

namespace ltlpc::cli {

using Json = nlohmann::ordered_json;

/// The document as text, with a final newline. Each row of a matrix is a line.
void write_json(std::ostream& out, const Json& document, const solver::Execution& execution);

/// These two keep their numbers as one binary value, since there may be millions.
[[nodiscard]] Json json_list(const Vector& values);
[[nodiscard]] Json json_rows(const Rows& rows);
/// The numbers of either; those of a list are one column.
[[nodiscard]] Eigen::Map<const Rows> rows_of(const Json& binary);
[[nodiscard]] bool is_list(const Json& binary);

[[nodiscard]] Json json_number(std::optional<double> value);
[[nodiscard]] Json json_reason(std::optional<runtime::Cause> reason);
[[nodiscard]] Json json_witness(const compiler::Witness& witness);
/// The names of some signals.
[[nodiscard]] Json json_names(const auto& signals) {
  Json names = Json::array();
  for (const auto& signal : signals) names.push_back(signal.name);
  return names;
}

}  // namespace ltlpc::cli
