#include "ltlpc/runtime/run.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "design/plan.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "run/laboratory.hpp"

namespace ltlpc::runtime {
namespace {

/// Without a declared prior, a verdict that is new stands only if its chance of error is this much
/// less than it need be.
constexpr double first_sight = 0.1;

class Run {
 public:
  Run(const compiler::Specification& spec, Laboratory::AnyPlant plant, const RunOptions& options)
      : spec_(spec), options_(options), laboratory_(spec, std::move(plant), options) {}

  [[nodiscard]] RunResult run(std::vector<Record> given) {
    std::vector<Record> recalled = laboratory_.recall();
    for (Record& record : given) {
      const auto same = [&](const Record& other) { return same_numbers(record, other); };
      if (std::ranges::none_of(recalled, same)) records_.push_back(std::move(record));
    }
    look(false);
    for (Record& record : recalled) take(std::move(record), true);
    while (experiments_ < options_.max_experiments && !finished()) {
      const std::optional<Rows> inputs = next_input();
      if (!inputs) break;
      Record record = laboratory_.measure(*inputs);
      compare_inputs(*inputs, record);
      take(std::move(record), false);
    }
    if (records_.empty() && knowledge_.verification) {
      note(wording::sentence({Remark::Kind::prior_alone}));
    }
    // verify() names the obstacle, if there is one.
    if (!knowledge_.verification || !knowledge_.obstacle.empty() ||
        options_.design.verify.counterexamples) {
      knowledge_.verification = verify(spec_, records_, options_.design.verify);
    }
    std::vector<Record> used = *knowledge_.verification->posterior.records;
    return {std::move(*knowledge_.verification), std::move(used), experiments_};
  }

 private:
  void note(const std::string& sentence) const {
    if (options_.on_note) options_.on_note(sentence);
  }

  void take(Record record, bool recalled) {
    records_.push_back(std::move(record));
    ++experiments_;
    look(recalled);
  }

  void look(bool recalled) {
    VerifyOptions options = options_.design.verify;
    options.counterexamples = false;
    before_ = std::exchange(knowledge_, learn(spec_, records_, options));
    if (knowledge_.verification) {
      const std::vector<Repeat>& repeats = knowledge_.verification->posterior.repeats;
      while (repeats_told_ < repeats.size()) note(wording::repeated(repeats[repeats_told_++]));
    }
    if (!options_.on_round) return;
    const bool known = knowledge_.verification && knowledge_.obstacle.empty();
    options_.on_round({experiments_, known ? &*knowledge_.verification : nullptr, recalled});
  }

  /// Whether the last experiment took some input further than any before, and yet not over this
  /// share of its range.
  [[nodiscard]] bool inputs_grew(double share) const {
    const auto width = [](const Knowledge& known, std::size_t i) {
      if (!known.verification || known.verification->summary.inputs.empty()) return 0.0;
      return known.verification->summary.inputs[i].upper -
             known.verification->summary.inputs[i].lower;
    };
    for (std::size_t i = 0; i < spec_.inputs.size(); ++i) {
      const double now = width(knowledge_, i);
      if (now > 1.1 * width(before_, i) &&
          now < share * (spec_.inputs[i].upper - spec_.inputs[i].lower))
        return true;
    }
    return false;
  }

  /// Under a declared prior, the confidence means the same however often it is looked at. A learned
  /// prior is only nearly right, and stopping at the first lucky look would magnify its faults.
  [[nodiscard]] bool stands(std::size_t p) const {
    const Assessment& now = knowledge_.verification->properties[p];
    const Assessment* const earlier =
        before_.verification ? &before_.verification->properties[p] : nullptr;
    // No measurement helps a property that cannot be decided even for a known plant.
    if (now.reason == Cause::budget) return !now.supported();
    // What one more experiment did not mend will stay, once the inputs have ceased to grow.
    if (now.reason == Cause::input_range || now.reason == Cause::vacuous) {
      return earlier != nullptr && earlier->reason == now.reason && !inputs_grew(1);
    }
    if (now.verdict == Verdict::undecided) return false;
    // A small input leaves a vague prior vague, and nearly all of that lies outside any bounds.
    if (now.verdict == Verdict::violated && spec_.declares_dynamics() && experiments_ > 0 &&
        !options_.design.may_exceed && inputs_grew(1.0 / 3)) {
      return false;
    }
    if (spec_.has_prior() || experiments_ == 0) return true;
    const double wrong = std::min(now.mass.inside, now.mass.outside);
    return wrong < first_sight * (1 - options_.design.verify.confidence) ||
           (earlier != nullptr && earlier->verdict == now.verdict);
  }

  [[nodiscard]] bool finished() const {
    // An obstacle that one more experiment did not even change, such as a dead sensor, will stay.
    if (!knowledge_.obstacle.empty()) return knowledge_.obstacle == before_.obstacle;
    if (!knowledge_.usable()) return knowledge_.misfit();
    if (knowledge_.vague) return false;
    for (std::size_t p = 0; p < spec_.properties.size(); ++p) {
      if (!stands(p)) return false;
    }
    return true;
  }

  /// None if no useful input is safe.
  [[nodiscard]] std::optional<Rows> next_input() {
    DesignOptions design = options_.design;
    std::uint64_t& seed = design.verify.execution.seed;
    seed = solver::subseed(seed, laboratory_.next());
    const Plan plan(spec_, knowledge_, design,
                    {true, experiments_ > 0 ? records_.back().inputs : Rows()});
    std::optional<Rows> inputs =
        laboratory_.planned_input([&](const Rows& planned) { return plan.admits(planned); });
    if (inputs) return inputs;
    std::vector<Remark> remarks;
    try {
      inputs = plan.input(remarks);
    } catch (const UnsafeExperiment& refusal) {
      if (knowledge_.vague) throw;
      note(refusal.what());
      return std::nullopt;
    }
    for (const Remark& remark : remarks) {
      if (told_.insert(remark.kind).second) note(wording::sentence(remark));
    }
    const auto futile = plan.why_futile(*inputs);
    if (!futile) return inputs;
    throw std::invalid_argument("the next experiment needs another length or other ranges. " +
                                wording::sentence(*futile));
  }

  void compare_inputs(const Rows& asked, const Record& record) const {
    for (Index i = 0; i < asked.cols(); ++i) {
      const double apart =
          (record.inputs.col(i) - asked.col(i).head(record.rows())).cwiseAbs().maxCoeff();
      if (apart <= 0.01 * (spec_.inputs[i].upper - spec_.inputs[i].lower)) continue;
      note(wording::sentence(
          {Remark::Kind::input_differs, shown(record.name), apart, spec_.inputs[i].name}));
    }
  }

  const compiler::Specification& spec_;
  const RunOptions& options_;
  Laboratory laboratory_;
  std::vector<Record> records_;
  std::size_t repeats_told_ = 0;
  std::set<Remark::Kind> told_;
  Index experiments_ = 0;
  Knowledge knowledge_;
  /// One experiment earlier.
  Knowledge before_;
};

void validate(const compiler::Specification& spec, const RunOptions& options) {
  options.design.validate(spec);
  if (options.max_experiments < 0)
    throw std::invalid_argument("the number of experiments is negative");
}

}  // namespace

RunResult run(const compiler::Specification& spec, std::vector<Record> records, const Plant& plant,
              const RunOptions& options) {
  if (spec.needs_period()) return run(timed(spec, records), records, plant, options);
  validate(spec, options);
  if (!plant) throw std::invalid_argument("a run needs a plant");
  return Run(spec, plant, options).run(std::move(records));
}

RunResult run(const compiler::Specification& spec, std::vector<Record> records,
              const PlantCommand& plant, const RunOptions& options) {
  if (spec.needs_period()) return run(timed(spec, records), records, plant, options);
  validate(spec, options);
  if (plant.command.empty() || options.folder.empty()) {
    throw std::invalid_argument("a run needs a plant command, and a folder to keep its records in");
  }
  if (!(plant.timeout.value_or(1) > 0 && plant.grace >= 0))
    throw std::invalid_argument("the timeout must be above 0, and the grace at least 0");
  return Run(spec, plant, options).run(std::move(records));
}

}  // namespace ltlpc::runtime
