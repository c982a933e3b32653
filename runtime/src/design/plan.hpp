#pragma once

#include <optional>
#include <vector>

#include "design/knowledge.hpp"
#include "design/limits.hpp"
#include "design/safety.hpp"

namespace ltlpc::runtime {

/// What may be done next, given what is known, and the best of that.
class Plan {
 public:
  /// Where the experiment stands among others.
  struct Setting {
    /// It is one of a run's, which nobody looks at before it is applied.
    bool unattended = false;
    /// The designed signals that were applied just before, if any.
    Rows before;
  };

  /// The specification, the knowledge and the options must outlive it.
  Plan(const compiler::Specification& spec, const Knowledge& knowledge,
       const DesignOptions& options, const Setting& setting);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// The free signals, after which `remarks` says how it was held back. Throws UnsafeExperiment.
  [[nodiscard]] Rows input(std::vector<Remark>& remarks) const;
  /// Whether free signals from elsewhere are as careful as input() would be.
  [[nodiscard]] bool admits(const Rows& inputs) const;
  /// Why an input can tell nothing of the plant, if it cannot.
  [[nodiscard]] std::optional<Remark> why_futile(const Rows& inputs) const;

  [[nodiscard]] const InputLimits& test_ranges() const { return test_ranges_; }
  /// Null while there is no posterior to design against; the last also if there is no bound.
  [[nodiscard]] const Questions* questions() const { return questions_ ? &*questions_ : nullptr; }
  [[nodiscard]] const Forecast* forecast() const { return forecast_ ? &*forecast_ : nullptr; }
  [[nodiscard]] const Safety* safety() const { return safety_ ? &*safety_ : nullptr; }

 private:
  /// To a small share of the test ranges; or, for a learned plant, to near what was tested.
  void narrow_limits(const Identified* learned, const Rows& disturbances);
  /// The same for the inputs that controllers set.
  void bound_controllers(const Identified& learned, std::vector<OutputBound>& bounds);
  void judge_stability(const Identified& plant, bool has_run);
  /// The rows of the longest hold that the random part needs.
  [[nodiscard]] Index longest_hold() const;
  [[nodiscard]] Rows random_input() const;
  [[nodiscard]] Rows random_lead() const;
  /// The trace of an input's Fisher information.
  [[nodiscard]] double information(const Rows& inputs) const;

  const compiler::Specification& spec_;
  const DesignOptions& options_;
  bool unattended_;
  /// There are bounds, and they are to be kept.
  bool careful_ = false;
  InputLimits test_ranges_;
  InputLimits limits_;
  /// Why those are narrower than the test ranges, if they are.
  std::optional<Remark> narrowed_;
  /// That the loop may be unstable.
  std::optional<Remark> unstable_;
  std::optional<Questions> questions_;
  std::optional<Forecast> forecast_;
  std::optional<Safety> safety_;
};

}  // namespace ltlpc::runtime
