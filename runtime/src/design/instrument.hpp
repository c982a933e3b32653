#pragma once

#include <vector>

#include "design/belief.hpp"

namespace ltlpc::runtime {

/// For each block of a belief, a symmetric matrix on its coordinates.
using BlockMatrix = std::vector<Matrix>;

/// What an experiment would tell of a belief: its information matrix J, so that the covariance goes
/// from I to (I + J)⁻¹. The noise's colour, the unknown start and the rows lost to a delay are
/// treated as inference treats them. Each thread needs its own copy.
class Instrument {
 public:
  /// For inputs as long as `typical`, and about as large. Where the belief knows no noise, it is
  /// taken as white and as strong as the signal. Only an instrument that is `differentiable` has a
  /// gradient; any other takes little memory however long the input.
  Instrument(const compiler::Specification& spec, const Belief& belief, const Rows& typical,
             bool differentiable);
  Instrument(const Instrument& other);
  Instrument& operator=(const Instrument&) = delete;
  ~Instrument();

  [[nodiscard]] BlockMatrix information(const Rows& inputs);
  /// The gradient of Σ trace(slopes·J) at the inputs of the last call.
  [[nodiscard]] Rows gradient(const BlockMatrix& slopes);

  /// About how many multiplications the two take.
  [[nodiscard]] double cost() const;

 private:
  class Sensor;

  Vector rest_;
  BlockMatrix zero_;
  std::vector<Sensor> sensors_;
};

}  // namespace ltlpc::runtime
