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
    case prior_alone:
      return "No experiment was made, so the answer rests on the declared prior alone, unchecked.";
    case input_differs:
      return fmt::format(
          "In {}, '{}' differs by up to {:.3g} from what was asked for. The record's values are "
          "used.",
          subject, detail, number);
    case plant_still_runs:
      return fmt::format(
          "The plant command of a stopped run is still at experiment {}; waiting for it to end.",
          number);
    case record_rescued:
      return fmt::format("Experiment {} was interrupted, but its record is whole and is used.",
                         number);
    case record_lost:
      return fmt::format("Experiment {} was interrupted, and has no record. {}", number, detail);
    case input_set_aside:
      return fmt::format(
          "The input planned for experiment {} does not fit the length, ranges or hold now asked "
          "for. It is kept as {}.",
          number, subject);
  }
  return {};
}

}  // namespace ltlpc::wording
