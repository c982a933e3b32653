#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "ltlpc/compiler/check.hpp"
#include "ltlpc/runtime/findings.hpp"

namespace ltlpc::cli {

using Json = nlohmann::ordered_json;

/// The document as text, with a final newline.
[[nodiscard]] std::string dump(const Json& document);

[[nodiscard]] Json json_list(const Vector& values);
[[nodiscard]] Json json_rows(const Rows& rows);
[[nodiscard]] Json json_number(std::optional<double> value);
[[nodiscard]] Json json_reason(std::optional<runtime::Cause> reason);
[[nodiscard]] Json json_witness(const compiler::Witness& witness);

}  // namespace ltlpc::cli
