#include <algorithm>
#include <array>

#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

std::string_view code(runtime::Cause cause) {
  using enum runtime::Cause;
  switch (cause) {
    case dynamics:
      return "dynamics";
    case linearity:
      return "linearity";
    case outliers:
      return "outliers";
    case noise_colour:
      return "noise_colour";
    case noise_level:
      return "noise_level";
    case prior:
      return "prior";
    case parameter_range:
      return "parameter_range";
    case fit:
      return "fit";
    case clipping:
      return "clipping";
    case feedback:
    case inverse:
      return "feedback";
    case agreement:
      return "agreement";
    case input_range:
      return "input_range";
    case horizon:
      return "horizon";
    case refuted:
      return "refuted";
    case model_error:
      return "model_error";
    case vacuous:
      return "vacuous";
    case more_data:
      return "more_data";
    case saturation:
      return "saturation";
    case budget:
      return "budget";
  }
  return {};
}

std::string_view code(runtime::Status status) {
  constexpr std::array names{"ok", "warning", "misfit"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view meaning(compiler::Verdict verdict) {
  constexpr std::array sentences{
      "The plant meets this requirement for every admissible input.",
      "Some admissible input makes the plant break this requirement.",
      "What is known does not settle this requirement either way.",
      "The records contradict the model, so it cannot judge this requirement."};
  return sentences.at(static_cast<std::size_t>(verdict));
}

runtime::Check check(const runtime::Finding& finding, std::string detail) {
  std::string name(code(finding.check));
  std::ranges::replace(name, '_', ' ');
  return {std::move(name), finding.status, std::move(detail)};
}

}  // namespace ltlpc::wording
