#pragma once

#include <span>
#include <string>
#include <vector>

#include "ltlpc/runtime/verify.hpp"

/// A verification in plain sentences, for the terminal and the report alike.
namespace ltlpc::cli {

/// Three or more digits, and never 0% or 100% unless the value is exactly that.
[[nodiscard]] std::string percent(double probability, double complement);

/// What a verdict means, how sure it is, which bound can be promised and how large an input is
/// safe.
[[nodiscard]] std::vector<std::string> findings(const compiler::Specification& spec,
                                                const compiler::Property& property,
                                                const runtime::Assessment& assessment,
                                                const runtime::Summary& summary, double confidence);

/// Gains, delays, settling times, noise and fit, and the inputs that were tested.
[[nodiscard]] std::vector<std::string> lessons(const compiler::Specification& spec,
                                               const runtime::Summary& summary);

/// The checks that did not pass, misfits first.
[[nodiscard]] std::vector<std::string> concerns(std::span<const runtime::Check> checks);

/// What the verdicts rest on.
[[nodiscard]] std::vector<std::string> premises(const compiler::Specification& spec,
                                                bool has_records);

[[nodiscard]] std::string_view to_string(runtime::Check::Status status);

}  // namespace ltlpc::cli
