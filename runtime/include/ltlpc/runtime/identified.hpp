#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/runtime/findings.hpp"
#include "ltlpc/runtime/learned_plant.hpp"
#include "ltlpc/runtime/record.hpp"
#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/gaussian.hpp"

namespace ltlpc::runtime {

/// Noise e with e(t) - Σ_k ar[k-1]·e(t-k) white, of this variance.
struct NoiseModel {
  Vector ar;
  double variance = 0;
};

/// How one input moves one output, in plant units and samples.
struct PathSummary {
  /// The 5%, 50% and 95% quantiles of the output's final change for a unit step of the input.
  /// Absent if the model does not settle; an outer one is infinite if a learned plant may not, and
  /// the median is of those that do.
  std::optional<std::array<double, 3>> gain;
  /// The dead time: where the line through 10% and 30% of the mean step response's peak meets zero.
  /// Absent if the gain is, or if no response stands out from its own uncertainty.
  std::optional<Index> delay;
  /// The time after which the mean step response stays near its final value, within 5% of its
  /// peak. Absent if the delay is.
  std::optional<Index> settling_time;
  /// The mean step response, until it has settled; empty if it does not. For a learned model, this
  /// and the times above are the most probable plant's.
  Vector steps;

  // For a learned model, in samples.

  /// The most probable plant's branches, each with its share of the output's swing.
  struct Mode {
    learned::Branch branch;
    double share = 0;
  };
  std::vector<Mode> modes;
  /// The least and the greatest slope of its actuator.
  std::array<double, 2> slopes{1, 1};
  /// The records would have shown a tenth of the output's swing in any lag up to this time
  /// constant, and in any resonance down to this period, which is 0 if that is all of them.
  double slowest_shown = 0;
  double fastest_shown = 0;
  /// The largest deviation of such a mode's swing, as a share of the output's.
  double doubt = 0;
};

struct OutputSummary {
  /// One for each input.
  std::vector<PathSummary> paths;
  /// The standard deviation of the measured output about the fitted one.
  double noise_level = 0;
  /// 1 - noise_level / the measured output's standard deviation, and at least 0.
  double fit = 0;
  /// The least and the greatest measurement.
  double lowest = 0;
  double highest = 0;

  // For a learned model.

  /// Lags up to this time constant count as possible, whether or not the records show them.
  double longest_lag = 0;
  /// The least and the greatest slope of the most probable plant's sensor, and gain of its runs.
  std::array<double, 2> slopes{1, 1};
  std::array<double, 2> run_gains{1, 1};
  /// How far above the common level that plant rests in each record.
  Vector levels;
  /// Wild readings, which were not used.
  std::vector<RowSpan> set_aside;
  /// The disturbances that were found: the periods of tones, a trend, and steps of a load.
  std::vector<double> tones;
  bool trend = false;
  Index load_steps = 0;
};

/// An input's distinct levels are counted up to this.
inline constexpr Index many_levels = 16;

/// The values that an input took in the records.
struct TestedRange {
  double lower = 0;
  double upper = 0;
  /// How many of them are distinct; rest is one, if a record starts there.
  Index levels = 0;
};

/// What is known of a physical model's parameter.
struct ParameterSummary {
  /// At 5%, 50% and 95%.
  std::array<double, 3> quantiles{};
  /// Whether that differs much from what its range alone says.
  bool informed = false;
};

/// What the records taught. Its signals' lists are empty when there was no record.
struct Summary {
  std::vector<OutputSummary> outputs;
  std::vector<TestedRange> inputs;
  /// Seconds a sample, if the specification or a record tells.
  std::optional<double> period;
  std::vector<ParameterSummary> parameters;
};

/// A record that was left out, since it repeats an earlier one number for number.
struct Repeat {
  std::string name;
  std::string original;
};

/// A physical model at one value of its parameters, with all its outputs. As a family, its
/// parameters are the model's linear unknowns.
struct PhysicalPlant {
  /// The specification's.
  std::shared_ptr<const compiler::PhysicalModel> model;
  Vector values;
};

/// A family of plants that is affine in its parameters: a declared model, learned branches, or a
/// physical plant.
class Member {
 public:
  Member() = default;
  Member(compiler::Model model) : family_(std::move(model)) {}
  Member(learned::Plant plant) : family_(std::move(plant)) {}
  Member(PhysicalPlant plant) : family_(std::move(plant)) {}

  /// All but one are null.
  [[nodiscard]] const compiler::Model* declared() const { return std::get_if<0>(&family_); }
  [[nodiscard]] const learned::Plant* learned() const { return std::get_if<1>(&family_); }
  [[nodiscard]] const PhysicalPlant* physical() const { return std::get_if<2>(&family_); }

  [[nodiscard]] Index outputs() const;
  [[nodiscard]] Index parameters() const;
  /// The plant with these parameters; a learned one has straight curves and a gain of 1.
  [[nodiscard]] compiler::Plant plant(const Vector& parameters) const;
  [[nodiscard]] solver::AffineMap response(const compiler::ResponseLayout& layout) const;
  /// The lag from which about `tolerance` of the response is left; absent if it does not settle.
  [[nodiscard]] std::optional<Index> settling(double tolerance) const;
  /// The noise-free outputs under these inputs, from the state `start` (empty for rest).
  [[nodiscard]] Rows outputs(const Vector& parameters, const Rows& inputs, const Vector& rest,
                             const Vector& start) const;

 private:
  std::variant<compiler::Model, learned::Plant, PhysicalPlant> family_;
};

/// All that records tell of a plant: a posterior, and how far it can be trusted. A declared model
/// is a mixture with one member. A learned or physical one is a sample of plants with a component
/// for each, all of one weight: the most probable first, and then so that any leading part is a
/// sample too.
struct Identified {
  struct Component {
    /// A block's weights sum to 1.
    double weight = 1;
    /// Index into the block's members.
    std::size_t member = 0;
    /// Over that member's parameters, in plant units.
    solver::Gaussian parameters;
  };
  /// Consecutive outputs, independent of the other blocks. It is one output, unless a declared
  /// prior ties outputs together; a physical model has one block for all.
  struct Block {
    /// Each has the block's number of outputs.
    std::vector<Member> members;
    /// Heaviest first.
    std::vector<Component> components;
    /// For a sample: how many independent tries its chains had at a branch that the search missed,
    /// and a number for its random draws that the order of the declarations does not change.
    double tries = 0;
    std::uint64_t stream = 0;
    /// For a physical model: draws a fresh sample of about so many plants from the same posterior.
    std::function<Block(Index plants, const solver::Execution&)> redraw;

    /// With at most this many members.
    [[nodiscard]] Block thinned(Index plants) const;
  };
  std::vector<Block> blocks;
  /// One for each output; none when neither the specification nor a record tells.
  std::vector<NoiseModel> noise;

  /// The checks of the records against the model, those that pass included.
  std::vector<Finding> findings;
  Summary summary;
  /// The records that were used; never null.
  std::shared_ptr<const std::vector<Record>> records = std::make_shared<std::vector<Record>>();
  std::vector<Repeat> repeats;
  /// A freely learned model that fits far better than the declared one; otherwise null.
  std::shared_ptr<const Identified> rival;

  [[nodiscard]] bool is_learned() const {
    return blocks.front().members.front().learned() != nullptr;
  }
  [[nodiscard]] bool is_sample() const {
    return blocks.front().members.front().declared() == nullptr;
  }
  /// The response that a property sees of the declared model, or of most learned plants.
  [[nodiscard]] compiler::ResponseLayout layout(const compiler::Specification& spec,
                                                const compiler::Property& property) const;
  /// The law of the plant's response. Of a sample it has a leading part, with straight curves.
  [[nodiscard]] solver::Distribution responses(const compiler::ResponseLayout& layout) const;
  /// The mean and covariance of the parameters, for a declared model; a physical one's `parameter`s
  /// come first.
  [[nodiscard]] solver::Gaussian parameters() const;
};

/// The records are sound, but too poor to teach what the specification leaves unsaid.
class UninformativeRecords : public RecordError {
 public:
  UninformativeRecords(const std::string& file, const std::string& obstacle)
      : RecordError(file + ": error: " + obstacle), obstacle_(obstacle) {}

  /// The message, without the file.
  [[nodiscard]] const char* obstacle() const { return obstacle_.what(); }

 private:
  std::runtime_error obstacle_;
};

/// Learns the plant from these records, and checks them against the model. With no record, it gives
/// the declared prior. It reads no property.
[[nodiscard]] Identified identify(const compiler::Specification& spec, std::vector<Record> records,
                                  const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
