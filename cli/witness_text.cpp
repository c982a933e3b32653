#include "witness_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "ltlpc/compiler/physical_model.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::cli {
namespace {

/// "0.2 at t = 0..2, -0.2 at t = 3", cut short if the signal changes often.
std::string runs(const Vector& signal, const compiler::Clock& clock) {
  constexpr std::size_t most = 6;
  std::vector<std::string> parts;
  for (Index first = 0, last = 0; first < signal.size(); first = ++last) {
    if (parts.size() == most) {
      parts.emplace_back("... (--witness writes all of it)");
      break;
    }
    while (last + 1 < signal.size() && signal[last + 1] == signal[first]) ++last;
    parts.push_back(fmt::format("{:.6g} at t = {}", signal[first] + 0.0,
                                clock(compiler::Interval{first, last})));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Numbers as --theta and --initial-state take them, with every digit.
std::string flag_value(const Vector& values) {
  return fmt::format("{}", fmt::join(values.begin(), values.end(), ","));
}

}  // namespace

std::vector<std::string> describe(const compiler::Specification& spec,
                                  const compiler::Witness& witness, bool violated) {
  std::vector<std::string> lines{
      fmt::format("`{}` {} at t = {}, starting from {}, under this input:", witness.comparison,
                  violated ? "fails" : "comes closest to failing", witness.clock(witness.time),
                  witness.initial_state.size() == 0
                      ? "rest"
                      : "the initial state " + flag_value(witness.initial_state))};
  for (Index i = 0; i < witness.inputs.cols(); ++i) {
    lines.push_back(fmt::format("  {} = {}", spec.seen().inputs[i].name,
                                runs(witness.inputs.col(i), witness.clock)));
  }
  return lines;
}

std::vector<std::string> describe(const compiler::Specification& spec,
                                  const runtime::Counterexample& example) {
  std::vector<std::string> lines{"A probable plant that breaks it:"};
  for (Index k = 0; k < std::ssize(spec.parameters); ++k) {
    lines.front() += fmt::format(" --set {}={}", spec.parameters[k].name,
                                 example.models.front().physical()->values[k]);
  }
  if (spec.model || (spec.physical && spec.physical->has_theta())) {
    std::vector<std::string> theta;
    for (const Vector& block : example.parameters) theta.push_back(flag_value(block));
    lines.front() += fmt::format(" --theta {}", fmt::join(theta, ","));
  } else if (spec.physical) {
    const Vector levels = example.models.front().plant(example.parameters.front()).offset;
    for (Index o = 0; o < levels.size(); ++o) {
      if (spec.physical->has_constant(o) || levels[o] == 0) continue;
      lines.push_back(fmt::format("  {} rests at {:.6g}", spec.outputs[o].name, levels[o]));
    }
  }
  for (std::size_t output = 0; output < example.models.size() && !spec.declares_dynamics();
       ++output) {
    lines.push_back(fmt::format("  {}: {}", spec.outputs[output].name,
                                wording::model_name(spec, example.models[output])));
  }
  for (std::string& line : describe(spec, example.witness, true)) lines.push_back(std::move(line));
  lines.append_range(example.notes);
  return lines;
}

std::string indented(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("  {}\n", line);
  return text;
}

}  // namespace ltlpc::cli
