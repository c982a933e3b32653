#include <fmt/format.h>

#include <stdexcept>

#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {
namespace {

using runtime::Cause;
using runtime::Finding;

std::string passed(Cause check, std::string_view output) {
  switch (check) {
    case Cause::dynamics:
      return fmt::format("Past inputs explain no more of '{}'.", output);
    case Cause::linearity:
      return fmt::format("'{}' shows no marked curvature.", output);
    case Cause::outliers:
      return fmt::format("'{}' has no wild measurement.", output);
    case Cause::noise_colour:
      return fmt::format("The noise on '{}' looks white.", output);
    case Cause::noise_level:
      return fmt::format("'{}' is no noisier than declared.", output);
    case Cause::prior:
      return fmt::format("The records of '{}' agree with the prior.", output);
    case Cause::parameter_range:
      return "No parameter presses against an end of its range.";
    case Cause::fit:
      return fmt::format("'{}' makes no large move that the model ignores.", output);
    case Cause::clipping:
      return fmt::format("'{}' is not clipped.", output);
    case Cause::feedback:
      return fmt::format("No input seems to follow '{}'.", output);
    case Cause::agreement:
      return fmt::format("The parts of the records agree on '{}'.", output);
    default:
      throw std::invalid_argument("that is no check of the records");
  }
}

}  // namespace

std::string plant_finding(const compiler::Specification& spec, const runtime::Identified& plant,
                          const Finding& finding) {
  const std::string& output = spec.outputs[finding.output.value_or(0)].name;
  const std::string input = spec.inputs.empty() ? "" : spec.inputs[finding.input.value_or(0)].name;
  const double size = finding.size;
  const double reference = finding.reference;
  if (finding.status == runtime::Status::ok) return passed(finding.check, output);
  switch (finding.check) {
    case Cause::dynamics:
      return fmt::format(
          "The model misses part of how '{}' responds: past inputs and a constant explain {:.0f}% "
          "of what it leaves over. {}",
          output, 100 * size,
          spec.physical
              ? "Give the model the lag, zero or dead time that it lacks, or remove it and "
                "its parameters to have one learned."
          : spec.model
              ? "Change its order, poles, delay or offset, or remove the model statement "
                "to have one learned."
              : "The plant may be far from linear, or its input logged wrongly. Test and verify a "
                "narrower range.");
    case Cause::linearity:
      if (reference > 0) {
        return fmt::format(
            "'{}' is far from linear: in part of the range tested, an input acts the opposite way, "
            "by {:.0f}% of its whole effect. A sign or a direction may be missing from the log. "
            "Otherwise, test and verify a narrower range.",
            output, 100 * reference);
      }
      return fmt::format(
          "'{}' is not linear over the range tested: curves in the input or the output explain "
          "{:.0f}% of what the model leaves over. Test and verify a narrower range, or undo the "
          "curve in the record.",
          output, 100 * size);
    case Cause::outliers:
      return fmt::format(
          "'{}' is {:.3g} from the model in {}, which is {:.0f} times the noise. If that is a "
          "glitch, empty its cell.",
          output, size, rows(plant, finding.rows.value()), size / reference);
    case Cause::noise_colour:
      return fmt::format(
          "The noise on '{}' is declared white, but neighbouring residuals correlate at {:.2f}. "
          "Remove the noise statement to have its colour learned.",
          output, size);
    case Cause::noise_level:
      return fmt::format(
          "The residuals of '{}' have variance {:.3g}, {:.3g} times the declared one. Raise it, or "
          "write noise white() to have it learned.",
          output, size, size / reference);
    case Cause::prior:
      return fmt::format(
          "The records put the parameters of '{}' {:.3g} standard deviations from the prior, where "
          "about {:.2g} is usual. Correct or widen the prior, or remove it.",
          output, size, reference);
    case Cause::parameter_range:
      return fmt::format(
          "'{}' presses against the end of its range at {:g}{}. {}",
          spec.parameters[finding.parameter.value()].name, size,
          reference < 2
              ? ""
              : fmt::format(", and the records would take it {:.0f} standard deviations beyond",
                            reference),
          size != 0 ? "Widen the range, or correct the model."
                    : "If it cannot pass 0, as a dead time cannot, try the model without it, and "
                      "check that no input is logged late. If it can, let the range do so.");
    case Cause::fit:
      return fmt::format(
          "'{}' plainly moves, and the model explains next to nothing of that (fit {:.0f}%). "
          "Something else drives it, or the plant is far from linear. Check the columns, and log "
          "and declare every input.",
          output, 100 * size);
    case Cause::clipping:
      return fmt::format(
          "'{}' is clipped at {:g} in {:.2g}% of its measurements. The plant was learned without "
          "them, and is taken to go on past that level.",
          output, reference, 100 * size);
    case Cause::feedback:
      return fmt::format(
          "'{}' reacts to '{}': disturbances explain {:.0f}% of its unforeseen moves. {}", input,
          output, 100 * size,
          finding.status == runtime::Status::misfit
              ? "Such a log shows the controller rather than the plant. Record setpoint changes, "
                "or in open loop."
              : "A loop's records serve as long as its setpoint moves; if there was one, write "
                "records(loop = closed).");
    case Cause::inverse:
      return fmt::format(
          "'{0}' wanders like a controller's output, and '{1}' moves with it in the same row. If "
          "'{0}' is computed from '{1}', what was learned is the controller's inverse: {2}. If no "
          "controller ran, write records(loop = open).",
          input, output,
          spec.declares_dynamics() ? "remove `feedthrough` from the model"
                                   : "write records(loop = closed)");
    case Cause::agreement:
      return fmt::format(
          "Parts of the records differ in how '{}' responds: that explains {:.0f}% of what the "
          "model "
          "leaves over. The plant changed or is not linear. Verify each condition on its own, or a "
          "narrower range.",
          output, 100 * size);
    default:
      throw std::invalid_argument("that is no check of the records");
  }
}

}  // namespace ltlpc::wording
