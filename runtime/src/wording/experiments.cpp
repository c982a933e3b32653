#include <fmt/format.h>

#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::wording {

std::string sentence(const runtime::Remark& remark) {
  using enum runtime::Remark::Kind;
  const auto& [kind, subject, number, detail] = remark;
  switch (kind) {
    case uninformative:
      return fmt::format("The records are not used yet: {}.", detail);
    case nothing_known:
      return "Nothing is known of the plant yet, so no chance can be given.";
    case misfit:
      return "The records misfit the model, so no chance can be given. " + detail;
    case withheld:
      return fmt::format(
          "The verdict on '{}' is withheld ({}), so no chance is given; `verify` says more.",
          subject, detail);
    case slow_now:
      return fmt::format(
          "'{}' takes too long to decide for enough plants, so no chance can be given.", subject);
    case slow_after:
      return fmt::format(
          "'{}' is not convex and takes too long to decide for enough plants, so its chance "
          "afterwards cannot be given.",
          subject);
    case noise_unknown:
      return "The noise level is not known yet, so the chance afterwards cannot be given. Declare "
             "it, or give a record.";
    case too_short:
      return fmt::format(
          "This experiment tells nothing: it ends before its input shows in the output, which "
          "takes {} rows.",
          number);
    case moves_nothing:
      return "This experiment tells nothing: its input moves nothing that is unknown.";
    case vague_prior:
      return "A property counts as violated only because the prior is so wide.";
    case level_unknown:
      return "No record has shown yet where the outputs rest, so the chances take that to be 0.";
    case loop_unsettled:
      return "Hardly any probable loop is stable and settles inside its limits, so the input is a "
             "random one, and nothing is foreseen.";
    case may_be_unstable:
      return fmt::format(
          "The loop is unstable with a chance of {:.0f}%, whatever the setpoints do. What is "
          "expected of the experiment takes it to be stable.",
          100 * number);
    case too_unstable:
      return fmt::format(
          "No experiment is safe: under the declared controller the loop is unstable with a chance "
          "of {:.0f}%. Declare a gentler one for the experiment, or, if the rig can stand it, give "
          "--may-exceed.",
          100 * number);
    case all_decided:
      return "Every property is already decided, so no experiment is needed.";
    case little_use:
      return "This experiment is unlikely to change a decision. It takes more rows, a wider test "
             "range or less noise.";
    case fast_harmonics:
      return fmt::format("Harmonics past number {} are too fast to sample, and are left out.",
                         number);
    case breach:
      return fmt::format(
          "Row {} of the input breaks a range, an assumption or the hold; it is scored as it is.",
          number);
    case unbounded:
      return "No property bounds an output without a premise, so only the test ranges protect the "
             "rig.";
    case starts_small:
      return "Too little is known to foresee the outputs, so the input starts small.";
    case grows:
      return "The input goes at most one tested width past what was tested, and grows from one "
             "experiment to the next.";
    case rest_excluded:
      return "The test ranges leave rest out, so the input ends as near to it as they allow.";
    case may_pass:
      return fmt::format(
          "This input takes an output past a bound of '{}' with a chance of {:.0f}%.", subject,
          100 * number);
    case rest_in_doubt:
      return fmt::format(
          "Even at rest, an output is past a bound of '{}' with a chance of {:.0f}%. The input "
          "moves it little that way.",
          subject, 100 * number);
    case no_safe_input:
      return fmt::format(
          "No experiment is safe: even with the inputs as near to rest as they may be, an output "
          "passes a bound of '{}' with a chance of {:.0f}%. Check the `rest` values, the test "
          "ranges and any disturbance; or, if the rig can stand it, give --may-exceed.",
          subject, 100 * number);
    case safe_is_useless:
      return fmt::format(
          "No useful experiment is safe: an input that keeps the bounds of '{}' is too small to "
          "show through the noise. Make the experiment longer, or, if the rig can stand it, give "
          "--may-exceed.",
          subject);
    case prior_alone:
      return "No experiment was made, so the answer rests on the declared prior alone, unchecked.";
    case input_differs:
      return fmt::format(
          "In {}, '{}' differs by up to {:.3g} from what was asked for. The record's values are "
          "used.",
          subject, detail, number);
    case plant_still_runs:
      return fmt::format(
          "The plant command of a stopped run is still at experiment {}{}; waiting for it to end.",
          number, detail.empty() ? "" : ", as " + detail);
    case record_rescued:
      return fmt::format("Experiment {} was interrupted, but its record is whole and is used.",
                         number);
    case record_lost:
      return fmt::format("Experiment {} was interrupted, and has no record. {}", number, detail);
    case last_row_cut:
      return fmt::format(
          "The last row of experiment {} has no line end and may be cut short, so it is not used. "
          "All that the plant printed is kept in {}.",
          number, subject);
    case input_set_aside:
      return fmt::format(
          "The input planned for experiment {} does not fit the length, ranges, hold or bounds "
          "now asked for, or does not end at rest. It is kept as {}.",
          number, subject);
  }
  return {};
}

}  // namespace ltlpc::wording
