#include <fmt/format.h>

#include <cmath>

#include "ltlpc/runtime/wording.hpp"
#include "wording/figures.hpp"

namespace ltlpc::wording {

std::vector<std::string> lessons(const compiler::Specification& spec,
                                 const runtime::Summary& summary) {
  std::vector<std::string> lines;
  for (std::size_t o = 0; o < summary.outputs.size(); ++o) {
    const runtime::OutputSummary& output = summary.outputs[o];
    for (std::size_t i = 0; i < output.paths.size(); ++i) {
      const runtime::PathSummary& path = output.paths[i];
      std::string line =
          fmt::format("{} to {}: {}", spec.inputs[i].name, spec.outputs[o].name,
                      path.gain ? "gain " + with_interval(*path.gain) : "does not settle");
      if (path.delay) line += ", delay " + duration(*path.delay, summary.period);
      if (path.settling_time)
        line += ", settles in " + duration(*path.settling_time, summary.period);
      lines.push_back(line + ".");
    }
    lines.push_back(fmt::format("{}: noise {:.3g} (standard deviation), fit {:.0f}%.",
                                spec.outputs[o].name, output.noise_level,
                                std::floor(100 * output.fit)));
  }
  for (std::size_t i = 0; i < summary.inputs.size(); ++i) {
    lines.push_back(fmt::format("{} was tested from {:.6g} to {:.6g}.", spec.inputs[i].name,
                                summary.inputs[i].lower, summary.inputs[i].upper));
  }
  return lines;
}

std::string repeated(const runtime::Repeat& repeat) {
  return fmt::format("{} repeats {} number for number, so it is not counted again.",
                     grammar::ticked(repeat.name), grammar::ticked(repeat.original));
}

}  // namespace ltlpc::wording
