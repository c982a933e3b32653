#include <fmt/format.h>

#include <algorithm>

#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/record_wording.hpp"

namespace ltlpc::wording {
namespace {

std::string treatment_sentence(const runtime::Record& record, const runtime::Treatment& treatment) {
  using enum runtime::Treatment::Kind;
  const auto count = [&](std::string_view noun) { return grammar::counted(treatment.count, noun); };
  const std::string subject = grammar::ticked(treatment.subject);
  const std::string period = record.period ? fmt::format("{:.6g} s", *record.period) : "not known";
  switch (treatment.kind) {
    case timed:
      return fmt::format("The time comes from {}, and the period is {}.", subject, period);
    case untimed:
      return "No column gives the time, so the rows were taken as evenly spaced.";
    case unit_unknown:
      if (!treatment.subject.empty())
        return "Those times look like days; give their unit, as `records(unit = 24 h)` or "
               "`records(unit = s)`.";
      return "Those times may not count seconds; give their unit, as in `records(unit = ms)`.";
    case unit_inferred:
      if (treatment.subject.empty())
        return "Those times were taken for a clock's, written without colons.";
      return fmt::format("Those times were taken to count {} since 1970.", treatment.subject);
    case settings:
      return fmt::format("Skipped {} of settings above the values.", count("row"));
    case cut_short:
      return "Dropped the last row, which was cut short.";
    case part:
      return fmt::format("Left out {} outside --from and --to{}.", count("row"),
                         record.late_start ? ", so the start is unknown" : "");
    case matched_by_order:
      return fmt::format("Matched the rows of {} by their order.", count("file"));
    case matched_by_time:
      return fmt::format("Matched the rows of {} by time.", count("file"));
    case segments:
      return fmt::format("Read on past {}.", count("repeated header"));
    case times_filled:
      return fmt::format("Filled in {} from the rows around.", count("blank time"));
    case times_lacking:
      return fmt::format("Dropped {} with no time.", count("row"));
    case times_rounded:
      return "The times are too coarse for the rows, so these were spread evenly between them.";
    case clock_changes:
      return fmt::format("Took {} of an hour for the start or end of summer time.", count("jump"));
    case newest_first:
      return "The newest rows stand first, so they were read from the last up.";
    case resampled:
      return fmt::format("Resampled {} onto an even grid of {}.", count("row"), record.rows());
    case superseded:
      return fmt::format("Dropped {} for a later one at the same time.", count("reading"));
    case unused:
      return fmt::format("Left out {} of {} between the grid's points.", count("reading"), subject);
    case missed:
      return fmt::format("{} has {}.", subject, count("missed measurement"));
    case held:
      return fmt::format("{} kept its last value in {}.", subject, count("sample"));
    case averaged:
      return fmt::format("{} was averaged over {} in which it moved.", subject, count("sample"));
    case trimmed:
      return fmt::format("Dropped {} taken while an input was not known.", count("reading"));
    case bridged:
      return fmt::format("Took the inputs to stand still over {}.", count("gap"));
    case split:
      return fmt::format("Split at {}, over which the inputs may have moved.", count("gap"));
  }
  return {};
}

}  // namespace

std::vector<std::string> reading(const runtime::Record& record) {
  std::vector<runtime::Treatment> treatments = record.treatments;
  std::ranges::stable_sort(treatments, {}, &runtime::Treatment::kind);
  std::vector<std::string> lines;
  for (const runtime::Treatment& treatment : treatments)
    lines.push_back(treatment_sentence(record, treatment));
  return lines;
}

}  // namespace ltlpc::wording
