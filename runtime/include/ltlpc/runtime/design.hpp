#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "ltlpc/runtime/remark.hpp"
#include "ltlpc/runtime/verify.hpp"

namespace ltlpc::runtime {

inline constexpr Index max_experiment_rows = 1'000'000;

/// What an experiment is chosen by.
enum class Criterion {
  decision,   ///< The chance that the better decision afterwards is wrong: the paper's (9).
  relaxed,    ///< The chance that the posterior mean lands on the wrong side: the paper's (11).
  d_optimal,  ///< The determinant of the posterior covariance, whatever the properties.
  none        ///< Nothing: a random input of the form asked for, as a baseline.
};

/// A sum of sines about the middle of the test range, with free amplitudes and phases.
struct Multisine {
  /// The period in samples.
  double fundamental = 10;
  Index harmonics = 5;
};

/// A range for one input or setpoint during experiments, in place of the declared one. It may be
/// narrower or wider, and need not hold the rest value.
struct TestRange {
  std::string input;
  double lower = 0;
  double upper = 0;
};

struct DesignOptions {
  Index rows = 0;
  Criterion criterion = Criterion::decision;
  /// Absent, every sample is free.
  std::optional<Multisine> multisine;
  std::vector<TestRange> ranges;
  /// The fewest samples from one change of any input to the next.
  Index hold = 1;
  /// How the properties are assessed; it has the seed and the threads.
  VerifyOptions verify;
  /// Lets the outputs pass the properties' bounds, which gives the paper's design.
  bool may_exceed = false;
  /// Properties that are not to be decided, but whose bounds the outputs must keep all the same.
  std::vector<compiler::Property> further_bounds;

  /// Throws std::invalid_argument or solver::LimitError, naming the rule that is broken.
  void validate(const compiler::Specification& spec) const;
};

/// The chance that the better decision is wrong, which is the paper's 1 - E[J].
struct DecisionError {
  /// Each is absent where it cannot be told. A remark then says why.
  std::optional<double> now;
  std::optional<double> after;
  /// The standard error of `after`.
  double error = 0;
};

/// An output stays above the one with probability 95%, and below the other likewise. Noise aside.
struct ExpectedRange {
  double lowest = 0;
  double highest = 0;
};

/// No input is both useful and safe. The message says why.
class UnsafeExperiment : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An experiment, and what is to be expected of it.
struct Design {
  struct Property {
    std::string name;
    /// Before the experiment, as verify() gives them.
    Verdict verdict = Verdict::undecided;
    std::optional<Cause> reason;
    DecisionError wrong;
  };
  /// One time a row: the setpoints and the inputs that no controller sets, in the order declared.
  Rows inputs;
  std::vector<Property> properties;
  /// The sum over the properties.
  DecisionError wrong;
  /// For each output and then each controlled input; empty while too little is known.
  std::vector<ExpectedRange> expected;
  std::vector<Remark> remarks;
  /// Those as sentences, after one for each record that was a repeat.
  std::vector<std::string> notes;
};

/// The next experiment, after these records. Its input keeps the test ranges, the assumptions and
/// the hold exactly. Where nothing is known, or the records misfit the model, it is a random one.
///
/// Unless they `may_exceed`, the outputs keep the bounds that properties put on them with no
/// premise, with probability 95%, and the input ends at rest. Throws UnsafeExperiment if no useful
/// input does.
[[nodiscard]] Design design(const compiler::Specification& spec, std::span<const Record> records,
                            const DesignOptions& options);

/// Scores any input. The ranges and the hold of `options` only give a note where they are broken.
[[nodiscard]] Design evaluate(const compiler::Specification& spec, std::span<const Record> records,
                              const Rows& inputs, DesignOptions options = {});

/// The same two for a plant that has been identified, as from its records.
[[nodiscard]] Design design_for(const compiler::Specification& spec, const Identified& plant,
                                const DesignOptions& options);
[[nodiscard]] Design evaluate_for(const compiler::Specification& spec, const Identified& plant,
                                  const Rows& inputs, DesignOptions options = {});

}  // namespace ltlpc::runtime
