#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ltlpc/compiler/model.hpp"
#include "ltlpc/compiler/property.hpp"
#include "ltlpc/grammar/source.hpp"
#include "ltlpc/solver/gaussian.hpp"
#include "ltlpc/solver/polyhedron.hpp"
#include "ltlpc/solver/polytope.hpp"

namespace ltlpc::compiler {

class PhysicalModel;
struct Loop;

/// Where a record keeps a signal: unsaid, under a header, or at a position from 1.
using Column = std::variant<std::monostate, std::string, Index>;

struct Signal {
  std::string name;
  Column column;
  grammar::Span span;
};

struct Input : Signal {
  /// Who moves it: an experiment, nobody (it is a recorded disturbance), or a controller.
  enum class Role { set, disturbance, controlled };

  double lower = 0;
  double upper = 0;
  double rest = 0;
  Role role = Role::set;
};

/// An unknown of a physical model, uniform over its range.
struct Parameter {
  std::string name;
  double lower = 0;
  double upper = 0;
  /// Its range was given as durations; the numbers are seconds.
  bool is_time = false;
  grammar::Span span;
};

/// Measurement noise that is declared white.
struct WhiteNoise {
  /// One for each output; absent when the level is unknown.
  std::optional<Vector> variance;
};

struct RecordSettings {
  /// Whether a controller fed an output back while the records were taken.
  enum class Loop { unsaid, open, closed };

  bool start_at_rest = false;
  /// Seconds a sample.
  std::optional<double> period;
  Column time;
  Loop loop = Loop::unsaid;
  /// Seconds for 1 in a time column of plain numbers.
  std::optional<double> unit;
  /// The period that records are put on, whatever their own.
  std::optional<double> resample;
  /// For files with one reading a row.
  Column names;
  Column values;

  /// Seconds a sample of the model, if that is declared. `period` speaks of the files.
  [[nodiscard]] std::optional<double> sample_period() const { return resample ? resample : period; }
};

/// What a specification's text is read with.
struct ParseOptions {
  /// Names of constants and parameters, each with the value that it takes instead, as the language
  /// writes one: {"tau", "20 s"}. A parameter that has a value is a constant.
  std::vector<std::pair<std::string, std::string>> values;
  /// The folder in or below which `matrix` may read files. With none, it reads no file.
  std::optional<std::string> folder;
};

/// A checked specification. What is absent is to be learned from records.
struct Specification {
  grammar::Source source;
  ParseOptions options;
  std::vector<Input> inputs;
  std::vector<Signal> outputs;
  /// They are no inputs of the plant.
  std::vector<Input> setpoints;
  /// Null unless the properties speak of other signals than the plant's own; see loop.hpp.
  std::shared_ptr<const Loop> loop;
  /// The `assume` statements, on u itself. The ranges are not repeated here.
  solver::Polyhedron assumptions;
  /// The admissible values of u - rest, ranges and assumptions together. From rest, it holds 0.
  solver::Polytope input_set;
  /// A declared model is one or the other: all its unknowns are theta, or it is physical.
  std::optional<Model> model;
  std::shared_ptr<const PhysicalModel> physical;
  /// Those of the physical model, in the order declared.
  std::vector<Parameter> parameters;
  /// `model linear`: the plant is linear over the declared ranges, and its dynamics are learned.
  bool linear = false;
  /// The initial states of the properties; of dimension 0 when the plant starts at rest.
  solver::Polytope initial_set;
  /// There is an `initial` statement, if only of that rest.
  bool declares_initial = false;
  std::optional<solver::Gaussian> prior;
  std::optional<WhiteNoise> noise;
  /// `noise coloured()`: its wandering is no part of any requirement, and `noise` is absent.
  bool coloured_noise = false;
  RecordSettings records;
  std::vector<Property> properties;
  /// A duration that must be counted in samples, while no period is known; otherwise empty.
  grammar::Span untimed;

  /// Until it is given one, only the signals and the properties' names are there.
  [[nodiscard]] bool needs_period() const { return untimed.end > untimed.begin; }
  /// Throws a SourceError if it needs one.
  void require_period() const;
  /// If it needs a period, counts its durations by this one, the records'; or throws with none.
  void set_period(std::optional<double> seconds);

  /// The signals that the properties speak of: these, or the loop's.
  [[nodiscard]] const Specification& seen() const;
  [[nodiscard]] Vector rest() const;
  /// The values of u itself that meet the assumptions within other ranges than the declared ones.
  /// Throws a SourceError if there is none.
  [[nodiscard]] solver::Polytope inputs_within(const Vector& lower, const Vector& upper) const;
  [[nodiscard]] bool declares_dynamics() const { return model || physical; }
  /// Whether something is known of the plant with no record.
  [[nodiscard]] bool has_prior() const;
  /// The one plant that the declared model is, given theta if it has any. Throws a SourceError that
  /// says what `purpose` still needs, or std::invalid_argument if theta does not fit.
  [[nodiscard]] Plant plant(std::string_view purpose, const Vector& theta) const;
  /// `model`. Without one, throws a SourceError that says `purpose` needs it.
  [[nodiscard]] const Model& declared_model(std::string_view purpose) const;
  /// The same, after checking that theta is a value of its parameters (std::invalid_argument).
  [[nodiscard]] const Model& declared_model(std::string_view purpose, const Vector& theta) const;
  /// Names for the declared model's parameters; none without a model.
  [[nodiscard]] std::vector<std::string> parameter_names() const;
  /// Drops every property but these. Throws std::invalid_argument on an unknown name.
  void keep_properties(const std::vector<std::string>& names);
};

/// Parses and checks a specification; `name` is for messages. Throws grammar::SourceError.
[[nodiscard]] Specification parse_specification(std::string text, std::string name = "<spec>",
                                                ParseOptions options = {});

}  // namespace ltlpc::compiler
