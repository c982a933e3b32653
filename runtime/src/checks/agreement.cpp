#include <fmt/format.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <numbers>
#include <random>

#include "checks/checks.hpp"
#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::runtime {
namespace {

using enum Check::Status;

/// More records than this are compared in groups.
constexpr std::size_t most_parts = 12;
constexpr std::size_t draws = 200;

struct Part {
  std::string name;
  std::vector<Segment> segments;
  /// Absent if the part is too poor to learn from alone.
  std::optional<Posterior> posterior;
};

std::vector<Part> by_record(const Dataset& data) {
  std::vector<const Record*> records;
  for (const Segment& segment : data.segments) {
    if (records.empty() || records.back() != segment.record) records.push_back(segment.record);
  }
  std::vector<Part> parts(std::min(records.size(), most_parts));
  std::size_t r = 0;
  for (const Segment& segment : data.segments) {
    if (records[r] != segment.record) ++r;
    Part& part = parts[r * parts.size() / records.size()];
    part.segments.push_back(segment);
    const Record* const first = part.segments.front().record;
    part.name = first == segment.record ? first->name : first->name + " to " + segment.record->name;
  }
  return parts;
}

/// The second half still knows the inputs of the first.
std::vector<Part> by_half(const Dataset& data) {
  std::vector<Part> parts{{"the first half"}, {"the second half"}};
  Index left = data.inputs.front().count / 2;
  for (const Segment& segment : data.segments) {
    const Index middle = std::min(segment.first + left, segment.end);
    left -= middle - segment.first;
    parts[0].segments.emplace_back(segment).end = middle;
    parts[1].segments.emplace_back(segment).first = middle;
  }
  return parts;
}

void learn(Part& part, const Dataset& data, const Inference& whole,
           const solver::Execution& execution) {
  const Dataset own = subset(data, part.segments);
  if (own.segments.empty() || !why_uninformative(own).empty()) return;
  part.posterior = make_inference(own, execution, &whole).posterior;
}

Vector draw(const solver::Distribution& distribution, Index size, double quantile,
            std::mt19937_64& random) {
  Vector response(size);
  Index first = 0;
  for (const solver::GaussianMixture& mixture : distribution) {
    auto component = mixture.components.begin();
    for (double left = quantile;
         left > component->weight && component + 1 != mixture.components.end(); ++component) {
      left -= component->weight;
    }
    Vector z(component->gaussian.factor.cols());
    for (double& entry : z) entry = boost::random::normal_distribution<>()(random);
    response.segment(first, component->map->shift.size()) =
        (*component->map)(component->gaussian.mean + component->gaussian.factor * z);
    first += component->map->shift.size();
  }
  return response;
}

/// A stand-in for the margin of a property that has none: how high the outputs can go.
double reach(const Dataset& data, const compiler::ResponseLayout& layout, const Vector& response) {
  double sum = 0;
  for (Index o = 0; o < layout.outputs; ++o) {
    double highest = response[layout.offset(o)];
    for (Index lag = 0; lag < layout.length; ++lag) {
      highest +=
          data.spec->input_set.support(response.segment(layout.impulse(o, lag, 0), layout.inputs));
    }
    sum += highest / (data.outputs[o].deviation > 0 ? data.outputs[o].deviation : 1);
  }
  return sum;
}

struct Estimate {
  double median = 0;
  /// Of a normal law with the same 5% to 95% range on each side.
  double below = 0;
  double above = 0;
};

Estimate rough_margin(const Dataset& data, const compiler::Property& property,
                      const Posterior& posterior, std::uint64_t seed) {
  const compiler::ResponseLayout layout = posterior.layout(*data.spec, property);
  const solver::Distribution distribution = posterior.responses(layout);
  std::optional<solver::SupportSet> set;
  if (property.is_convex()) set = compiler::lower(*data.spec, property, layout);
  std::mt19937_64 random(seed);
  std::vector<double> margins;
  for (std::size_t k = 0; k < draws; ++k) {
    const Vector response =
        draw(distribution, layout.size(), (static_cast<double>(k) + 0.5) / draws, random);
    margins.push_back(set ? solver::tightest(*set, response).slack : reach(data, layout, response));
    if (!std::isfinite(margins.back())) return {};
  }
  std::ranges::sort(margins);
  const double median = margins[draws / 2];
  return {median, (median - margins[draws / 20]) / 1.645,
          (margins[draws - 1 - draws / 20] - median) / 1.645};
}

/// The two parts that lie furthest apart, in standard deviations.
struct Gap {
  std::size_t low = 0;
  std::size_t high = 0;
  double deviations = 0;
};

Gap widest_gap(const std::vector<Estimate>& estimates) {
  Gap widest;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    for (std::size_t j = 0; j < estimates.size(); ++j) {
      const Estimate& low = estimates[i];
      const Estimate& high = estimates[j];
      const double spread = std::hypot(low.above, high.below) + 1e-9 * std::abs(high.median);
      if (spread > 0 && high.median - low.median > widest.deviations * spread) {
        widest = {i, j, (high.median - low.median) / spread};
      }
    }
  }
  return widest;
}

Check compare(const Dataset& data, const compiler::Property& property, std::span<const Part> parts,
              bool separate, VerifyOptions options, Assessment& assessment) {
  std::vector<Estimate> estimates(parts.size());
  options.execution.for_each(parts.size(), [&](std::size_t p) {
    estimates[p] = rough_margin(data, property, *parts[p].posterior, options.execution.seed);
  });
  const Gap gap = widest_gap(estimates);
  const double pairs = static_cast<double>(parts.size() * (parts.size() - 1)) / 2;
  const char* const subject = separate ? "The records" : "The halves of the record";
  if (pairs * std::erfc(gap.deviations / std::numbers::sqrt2) >= significance) {
    return {"agreement", ok, fmt::format("{} agree on '{}'.", subject, property.name)};
  }
  options.counterexamples = false;
  options.error = std::max(options.error.value_or(0), 2e-3);
  std::vector<Verdict> verdicts;
  for (const Part& part : parts) {
    verdicts.push_back(assess(*data.spec, property, *part.posterior, options).verdict);
  }
  const auto count = [&](Verdict verdict) { return std::ranges::count(verdicts, verdict); };
  std::string detail = fmt::format("{} disagree on '{}' by {:.1f} standard deviations", subject,
                                   property.name, gap.deviations);
  if (property.is_convex()) {
    detail +=
        fmt::format(": the margin is {:.3g} from {} and {:.3g} from {}", estimates[gap.low].median,
                    parts[gap.low].name, estimates[gap.high].median, parts[gap.high].name);
  }
  if (count(Verdict::holds) > 0 && count(Verdict::violated) > 0) {
    return {"agreement", misfit,
            detail +
                ". They reach opposite verdicts, so the plant changed or is not linear. "
                "Verify each condition on its own, or a narrower range."};
  }
  if (separate && assessment.verdict != Verdict::undecided &&
      count(assessment.verdict) < std::ssize(verdicts)) {
    withhold(assessment, "The records disagree, and not all of them decide it alone.");
  }
  return {"agreement", warning, detail + ". The plant varies more than the margin's range shows."};
}

}  // namespace

std::vector<Check> agreement_checks(const Dataset& data, const Inference& whole,
                                    const VerifyOptions& options,
                                    std::span<Assessment> assessments) {
  std::vector<Part> parts;
  const auto learn_all = [&](std::vector<Part> candidates) {
    parts = std::move(candidates);
    options.execution.for_each(
        parts.size(), [&](std::size_t p) { learn(parts[p], data, whole, options.execution); });
    std::erase_if(parts, [](const Part& part) { return !part.posterior; });
    return parts.size() > 1;
  };
  std::vector<Part> records = by_record(data);
  const bool separate = records.size() > 1 && learn_all(std::move(records));
  if (!separate && !learn_all(by_half(data))) {
    return {{"agreement", ok, "No two parts of the records are rich enough to compare."}};
  }
  std::vector<Check> checks;
  for (std::size_t p = 0; p < assessments.size(); ++p) {
    checks.push_back(
        compare(data, data.spec->properties[p], parts, separate, options, assessments[p]));
  }
  return checks;
}

}  // namespace ltlpc::runtime
