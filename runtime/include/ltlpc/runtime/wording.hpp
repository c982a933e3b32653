#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ltlpc/compiler/margins.hpp"
#include "ltlpc/runtime/description.hpp"
#include "ltlpc/runtime/remark.hpp"
#include "ltlpc/runtime/verify.hpp"

/// Codes and numbers in plain English, for the library, the terminal and the report alike.
namespace ltlpc::wording {

/// The fixed names that JSON gives them.
[[nodiscard]] std::string_view code(runtime::Cause cause);
[[nodiscard]] std::string_view code(runtime::Status status);

/// Three or more digits, and never 0% or 100% unless the value is exactly that.
[[nodiscard]] std::string percent(double probability, double complement);

/// "data rows 3 to 9 of log.csv", counted from 1.
[[nodiscard]] std::string rows(const runtime::Identified& plant, const runtime::RowSpan& span);

/// A finding, its size, and what to do next: for one of Identified::findings, for one on an input's
/// range, and for a property's own.
[[nodiscard]] std::string plant_finding(const compiler::Specification& spec,
                                        const runtime::Identified& plant,
                                        const runtime::Finding& finding);
[[nodiscard]] std::string range_finding(const compiler::Specification& spec,
                                        const runtime::Identified& plant,
                                        const runtime::Finding& finding,
                                        const compiler::InputReach& reach);
[[nodiscard]] std::string property_finding(const compiler::Specification& spec,
                                           const compiler::Property& property,
                                           const runtime::Identified& plant,
                                           const runtime::Finding& finding);
[[nodiscard]] runtime::Check check(const runtime::Finding& finding, std::string detail);

/// A declared model's basis, or a learned plant's branches.
[[nodiscard]] std::string model_name(const compiler::Specification& spec,
                                     const runtime::Member& member);

/// Which input a learned model's records say least about for this property, and how to move it.
[[nodiscard]] std::string next_move(const compiler::Specification& spec,
                                    const compiler::Property& property,
                                    const runtime::Summary& summary);

[[nodiscard]] std::string repeated(const runtime::Repeat& repeat);
[[nodiscard]] std::string sentence(const runtime::Remark& remark);

/// Assessment::notes: why there is no verdict, and what to know beside the numbers.
[[nodiscard]] std::vector<std::string> notes(const compiler::Specification& spec,
                                             const compiler::Property& property,
                                             const runtime::Identified& plant,
                                             const runtime::Assessment& assessment);

[[nodiscard]] std::string distance(const runtime::Counterexample& example);

/// "confidence 97.37%" or "chance of failing 99.20%", for an assessment that has its numbers.
[[nodiscard]] std::string chance(const runtime::Assessment& assessment);

/// How sure a verdict is, which bounds can be promised and how large an input is safe; then its
/// notes.
[[nodiscard]] std::vector<std::string> explanation(const compiler::Specification& spec,
                                                   const compiler::Property& property,
                                                   const runtime::Identified& plant,
                                                   const runtime::Assessment& assessment,
                                                   double confidence);

/// What a verdict means, for a reader who does not know the four words.
[[nodiscard]] std::string_view meaning(compiler::Verdict verdict);

/// Gains, delays, settling times, noise and fit, and the inputs that were tested; with
/// `intervals`, those of each learned mode's numbers too.
[[nodiscard]] std::vector<std::string> lessons(const compiler::Specification& spec,
                                               const runtime::Identified& plant,
                                               bool intervals = false);

/// A line for each output.
[[nodiscard]] std::vector<std::string> validation(const compiler::Specification& spec,
                                                  const runtime::Validation& result);
[[nodiscard]] std::string identified_again(const std::string& file);

/// The checks that did not pass, misfits first.
[[nodiscard]] std::vector<std::string> concerns(std::span<const runtime::Check> checks);

/// What the verdicts rest on.
[[nodiscard]] std::vector<std::string> assumptions(const compiler::Specification& spec,
                                                   const runtime::Identified& plant);

}  // namespace ltlpc::wording
