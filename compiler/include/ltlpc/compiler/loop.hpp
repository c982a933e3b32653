#pragma once

#include <complex>
#include <string>
#include <vector>

#include "ltlpc/compiler/specification.hpp"

namespace ltlpc::compiler {

/// weight × a signal of the loop, `lag` samples ago. The signals are numbered: the free ones, the
/// plant's outputs, the controlled inputs, and then the controllers' inner ones.
struct Tap {
  Index signal = 0;
  Index lag = 0;
  double weight = 0;
};

/// All the controllers of a loop, as one difference equation for each signal that they make.
struct Controller {
  /// The signal is constant + Σ taps + Σ levels. A level is an output's with its inputs at rest.
  struct Stage {
    std::vector<Tap> taps;
    double constant = 0;
    std::vector<Tap> levels;
    /// For a controlled input: the integrals of `pid` that move it at once, and by how much.
    std::vector<Tap> integrals;
  };
  /// The controlled inputs, and then the inner signals. Each of those reads none after it.
  std::vector<Stage> stages;
  /// The stages, each after all that it reads with no lag.
  std::vector<Index> order;
  /// Those of the inner signals' own recursions.
  std::vector<std::complex<double>> poles;
};

/// A constant of a controller that `tune` chooses.
struct Tunable {
  std::string name;
  grammar::Span span;
  double lower = 0;
  double upper = 0;
  /// For a duration, the unit of time of its range and the seconds in that; else empty, and 1.
  std::string unit;
  double unit_size = 1;
  /// The value that the controller has: the middle of the range, unless it is set.
  double value = 0;
  bool is_set = false;

  /// A value of it, as the language writes one.
  [[nodiscard]] std::string text(double number) const;
};

/// What stands between a plant and the signals that properties speak of. It may have no controller:
/// only a disturbance that is not recorded, or `measured`.
struct Loop {
  /// Where a free signal goes.
  struct Entry {
    enum class Kind {
      input,      ///< It is this input of the plant.
      setpoint,   ///< It is this one of Specification::setpoints.
      at_input,   ///< It adds to this input of the plant, unrecorded.
      at_output,  ///< It adds to this output, unrecorded.
    };
    Kind kind = Kind::input;
    Index signal = 0;

    [[nodiscard]] bool is_recorded() const { return kind < Kind::at_input; }
  };

  /// The loop as a plant. Its inputs are the free signals. Its outputs are the plant's and the
  /// controlled inputs, and then all those again as `measured`, if a property takes that.
  Specification seen;
  /// One for each free signal.
  std::vector<Entry> entries;
  /// The inputs of the plant that controllers set, and where each controller is declared.
  std::vector<Index> controlled;
  std::vector<grammar::Span> spans;
  Controller controller;
  std::vector<Tunable> tunables;
  /// The plant's outputs and the controlled inputs.
  Index signals = 0;

  [[nodiscard]] bool is_closed() const { return !controlled.empty(); }
  /// The first comparison that takes `measured`; null if none does.
  [[nodiscard]] const Node* measured_in(const Property& property) const;
  /// Throws a SourceError if a tunable has no value.
  void require_tuned() const;
};

/// Whether the free signals are others than the plant's inputs.
[[nodiscard]] bool is_rewired(const Specification& spec);

/// Whether a property speaks of more than the plant's own signals, free of noise.
[[nodiscard]] bool needs_loop(const Specification& spec, const Property& property);

/// Whether the specification declares a controller.
[[nodiscard]] inline bool has_controller(const Specification& spec) {
  return spec.loop && spec.loop->is_closed();
}

}  // namespace ltlpc::compiler
