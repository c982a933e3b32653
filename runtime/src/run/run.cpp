#include "ltlpc/runtime/run.hpp"

#include <algorithm>
#include <utility>

#include "design/choice.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "run/laboratory.hpp"

namespace ltlpc::runtime {
namespace {

/// The random share of each input under a declared model. Nobody looks at the inputs of a run, and
/// a run of constants would let a wrong model pass every check.
constexpr double declared_probe = 0.125;
/// Without a declared prior, a verdict that is new stands only if its chance of error is this much
/// less than it need be.
constexpr double first_sight = 0.1;

class Run {
 public:
  Run(const compiler::Specification& spec, Laboratory::AnyPlant plant, const RunOptions& options)
      : spec_(spec),
        options_(options),
        limits_(spec, options.design),
        laboratory_(spec, std::move(plant), options) {}

  [[nodiscard]] RunResult run(std::vector<Record> given) {
    std::vector<Record> recalled = laboratory_.recall();
    for (Record& record : given) {
      const auto same = [&](const Record& other) { return same_numbers(record, other); };
      if (std::ranges::none_of(recalled, same)) records_.push_back(std::move(record));
    }
    look(false);
    for (Record& record : recalled) take(std::move(record), true);
    while (experiments_ < options_.max_experiments && !finished()) {
      const std::optional<Rows> planned = laboratory_.planned_input(limits_);
      const Rows inputs = planned ? *planned : next_input();
      Record record = laboratory_.measure(inputs);
      compare_inputs(inputs, record);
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

  /// Under a declared prior, the confidence means the same however often it is looked at. A learned
  /// prior is only nearly right, and stopping at the first lucky look would magnify its faults.
  [[nodiscard]] bool stands(std::size_t p) const {
    const Assessment& now = knowledge_.verification->properties[p];
    const Assessment* const earlier =
        before_.verification ? &before_.verification->properties[p] : nullptr;
    // No measurement helps a property that cannot be decided even for a known plant.
    if (now.reason == Cause::budget) return !now.supported();
    // An experiment spans the test ranges, so what one more did not mend will stay.
    if (now.reason == Cause::input_range || now.reason == Cause::vacuous) {
      return earlier != nullptr && earlier->reason == now.reason;
    }
    if (now.verdict == Verdict::undecided) return false;
    if (spec_.prior || experiments_ == 0) return true;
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

  [[nodiscard]] Rows next_input() const {
    DesignOptions design = options_.design;
    std::uint64_t& seed = design.verify.execution.seed;
    seed = solver::subseed(seed, laboratory_.next());
    std::optional<Questions> questions;
    if (knowledge_.usable()) questions.emplace(spec_, *knowledge_.verification, seed);
    Rows inputs = questions ? chosen_input(spec_, *questions, limits_, design,
                                           spec_.model ? declared_probe : learned_probe)
                            : random_input(limits_, design);
    const auto futile = why_futile(spec_, questions ? &*questions : nullptr, inputs);
    if (!futile) return inputs;
    throw std::invalid_argument("the next experiment needs another length or other ranges. " +
                                wording::sentence(*futile));
  }

  void compare_inputs(const Rows& asked, const Record& record) const {
    for (Index i = 0; i < asked.cols(); ++i) {
      const double apart = (record.inputs.col(i) - asked.col(i)).cwiseAbs().maxCoeff();
      if (apart <= 0.01 * (spec_.inputs[i].upper - spec_.inputs[i].lower)) continue;
      note(wording::sentence(
          {Remark::Kind::input_differs, shown(record.name), apart, spec_.inputs[i].name}));
    }
  }

  const compiler::Specification& spec_;
  const RunOptions& options_;
  InputLimits limits_;
  Laboratory laboratory_;
  std::vector<Record> records_;
  std::size_t repeats_told_ = 0;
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
  return Run(spec, plant, options).run(std::move(records));
}

}  // namespace ltlpc::runtime
