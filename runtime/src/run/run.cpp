#include "ltlpc/runtime/run.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "design/plan.hpp"
#include "ltlpc/runtime/free_signals.hpp"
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
      : spec_(spec), options_(options), laboratory_(spec, std::move(plant), options) {
    if (options.design.may_exceed || output_bounds(spec, options.design).empty()) return;
    const Rows spokes = InputLimits(spec, options.design).spokes();
    widths_.setZero(std::ssize(spec.inputs));
    for (Index f = 0; f < spokes.cols(); ++f) {
      if (const std::optional<Index> i = plant_input(spec, f))
        widths_[*i] = spokes.col(f).maxCoeff() - spokes.col(f).minCoeff();
    }
  }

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
      asked_ = *inputs;
      compare_inputs(record);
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

  [[nodiscard]] static double tested_width(const Knowledge& known, Index input) {
    if (!known.verification || known.verification->summary.inputs.empty()) return 0;
    const TestedRange& tested = known.verification->summary.inputs[input];
    return tested.upper - tested.lower;
  }

  /// Whether, for safety's sake, some input has not yet gone over this share of its test range,
  /// though the last experiment widened it by this factor.
  [[nodiscard]] bool held_back(double share, double growth) const {
    for (Index i = 0; i < widths_.size(); ++i) {
      const double now = tested_width(knowledge_, i);
      const double earlier = tested_width(before_, i);
      if (now < share * widths_[i] && now >= growth * earlier) return true;
      // Nothing tells how far a controller will go, but that it still goes further.
      const bool controlled = spec_.inputs[i].role == compiler::Input::Role::controlled;
      if (controlled && now >= 1.1 * earlier) return true;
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
    // What one more experiment did not mend will stay, once the inputs span the test ranges.
    if (now.reason == Cause::input_range || now.reason == Cause::vacuous ||
        now.reason == Cause::saturation) {
      return earlier != nullptr && earlier->reason == now.reason && !held_back(0.9, 1);
    }
    if (now.verdict == Verdict::undecided) return false;
    // A small input leaves a vague prior vague, and nearly all of that lies outside any bounds.
    if (now.verdict == Verdict::violated && spec_.declares_dynamics() && experiments_ > 0 &&
        held_back(1.0 / 3, 1.1)) {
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
    if (knowledge_.vague || knowledge_.level_unknown) return false;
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
    const Plan plan(spec_, knowledge_, design, {true, last_applied()});
    std::optional<Rows> inputs = laboratory_.planned_input([&](const Rows& planned) {
      return plan.admits(with_disturbances_at_rest(spec_, planned));
    });
    if (inputs) return inputs;
    std::vector<Remark> remarks;
    try {
      inputs = plan.input(remarks);
    } catch (const UnsafeExperiment& refusal) {
      if (knowledge_.vague || knowledge_.level_unknown) throw;
      note(refusal.what());
      return std::nullopt;
    }
    for (const Remark& remark : remarks) {
      if (told_.insert(remark.kind).second) note(wording::sentence(remark));
    }
    const auto futile = plan.why_futile(*inputs);
    if (!futile) return (*inputs)(Eigen::indexing::all, designed_signals(spec_));
    throw std::invalid_argument("the next experiment needs another length or other ranges. " +
                                wording::sentence(*futile));
  }

  /// The designed signals of the last experiment. A setpoint need not be in its record.
  [[nodiscard]] Rows as_applied(const Record& record) const {
    const std::vector<Index> designed = designed_signals(spec_);
    Rows applied = logged_free_signals(spec_, record)(Eigen::indexing::all, designed);
    for (Index k = 0; k < asked_.cols(); ++k) {
      if (!plant_input(spec_, designed[k]) && applied.col(k).isConstant(applied(0, k)))
        applied.col(k) = asked_.col(k).head(record.rows());
    }
    return applied;
  }
  [[nodiscard]] Rows last_applied() const {
    return experiments_ > 0 ? as_applied(records_.back()) : Rows();
  }

  void compare_inputs(const Record& record) const {
    const Rows apart = as_applied(record) - asked_.topRows(record.rows());
    for (Index k = 0; const compiler::Input& input : for_designed_signals(spec_).inputs) {
      const double most = apart.col(k++).cwiseAbs().maxCoeff();
      if (most <= 0.01 * (input.upper - input.lower)) continue;
      note(wording::sentence({Remark::Kind::input_differs, shown(record.name), most, input.name}));
    }
  }

  const compiler::Specification& spec_;
  const RunOptions& options_;
  Laboratory laboratory_;
  /// Of the test range of each input of the plant; none if the inputs need not spare the outputs.
  Vector widths_;
  std::vector<Record> records_;
  std::size_t repeats_told_ = 0;
  std::set<Remark::Kind> told_;
  Index experiments_ = 0;
  /// The last experiment's input, unless that was recalled.
  Rows asked_;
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
