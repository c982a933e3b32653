#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

/// The margins are for a loop with one controlled input, broken there, and are NaN otherwise.
struct Stability {
  /// Of the linear loop; with no controller, of the plant.
  bool stable = false;
  /// The factors to which the loop's gain may rise and fall. The first is below 1 if the loop is
  /// unstable, and then 0 if no lower gain is in sight.
  double gain_margin = NAN;
  double lower_gain_margin = NAN;
  /// In degrees; negative if the loop is unstable, and infinite if its gain is never 1.
  double phase_margin = NAN;
};

/// One run of a loop from rest.
struct Trace {
  /// The plant's outputs and the controlled inputs, less their rest values, from t = 0.
  Rows swings;
  /// The last row stands for all later ones.
  bool settled = false;
  /// It ends early, since it would overflow.
  bool diverged = false;
  /// A controlled input sat on a limit.
  bool was_limited = false;
  std::uint64_t work = 0;
};

/// One known plant in a specification's loop. Its signals are the plant's outputs, and then the
/// controlled inputs.
class ClosedLoop {
 public:
  struct Drive {
    /// The free signals less their rest values, one time a row. The last row is kept.
    Rows free;
    /// What the sensors add, if anything. It ends with the run's last row, so what it has more
    /// comes before t = 0.
    Rows noise;
    /// x(0), for a plant with no controller; empty for rest.
    Vector start;
    /// Whether the inputs keep their limits, and `pid` guards against wind-up.
    bool limited = false;
  };
  struct Until {
    /// The most rows.
    Index most = 0;
    /// Up to this row a run ends only where it has settled to rounding.
    Index exactly = 0;
    /// The share of each signal's peak that may be left after that. With none, it takes all rows.
    Vector tolerances;
  };

  /// `controller` stands for the specification's own. Both must outlive it. Throws a SourceError
  /// if a controlled input acts on an output at once.
  ClosedLoop(const Specification& spec, const Controller& controller, const Plant& plant);

  [[nodiscard]] const Stability& stability() const { return stability_; }
  /// Where the linear loop settles with the free signals at rest, and how far each of them moves
  /// that: signals × free signals. An unstable loop stays there only if nothing moves.
  [[nodiscard]] const Vector& rest() const { return rest_; }
  [[nodiscard]] const Matrix& gains() const { return gains_; }
  /// How far past its limits a controlled input would have to settle under constant free signals,
  /// as a share of its range; 0 if all are inside.
  [[nodiscard]] double overrun(const Vector& free) const;

  [[nodiscard]] Trace follow(const Drive& drive, const Until& until) const;

 private:
  /// One signal of the recursion: the sum of the taps before `end`, from the last one's on.
  struct Equation {
    Index signal = 0;
    std::size_t end = 0;
  };

  void settle(const Vector& levels, const std::vector<Tap>& idle);
  void advance(double* now, Index rows, bool limited, bool& was_limited) const;
  [[nodiscard]] bool has_settled(const Eigen::Ref<const Rows>& swings, Index window,
                                 const Vector& target, const Vector& tolerances) const;

  const Specification& spec_;
  const Controller& controller_;
  Stability stability_;
  /// The numbers of the first controlled input and of the plant's first state, and of all signals.
  Index first_stage_ = 0;
  Index first_state_ = 0;
  Index width_ = 0;
  /// In the order in which a sample is worked out.
  std::vector<Equation> equations_;
  std::vector<Tap> taps_;
  /// The longest lag.
  Index depth_ = 1;
  Vector rest_;
  Matrix gains_;
};

/// The open loop of a specification with one controlled input, broken there, at these frequencies
/// in radians a sample. The loop is marginal where this is -1.
[[nodiscard]] Eigen::VectorXcd open_loop(const Specification& spec, const Plant& plant,
                                         const Vector& frequencies);

}  // namespace ltlpc::compiler
