#pragma once

#include <vector>

#include "identify/information/whitened_posterior.hpp"

namespace ltlpc::runtime {

/// For each block of a whitened posterior, a symmetric matrix on its coordinates.
using BlockMatrix = std::vector<Matrix>;

/// What an experiment would tell of a whitened posterior: its Fisher information J, so that the
/// covariance goes from I to (I + J)⁻¹. The noise's colour, the unknown start and the rows lost to
/// a delay are treated as inference treats them. Each thread needs its own copy.
class FisherInformation {
 public:
  /// For inputs as long as `typical`, and about as large. Where the posterior knows no noise, it is
  /// taken as white and as strong as the signal. Only one that is `differentiable` has a
  /// gradient; any other takes little memory however long the input.
  FisherInformation(const compiler::Specification& spec, const WhitenedPosterior& whitened,
                    const Rows& typical, bool differentiable);
  FisherInformation(const FisherInformation& other);
  FisherInformation& operator=(const FisherInformation&) = delete;
  ~FisherInformation();

  [[nodiscard]] BlockMatrix information(const Rows& inputs);
  /// The gradient of Σ trace(slopes·J) at the inputs of the last call.
  [[nodiscard]] Rows gradient(const BlockMatrix& slopes);

  /// About how many multiplications the two take.
  [[nodiscard]] double cost() const;

 private:
  class OutputTerm;

  Vector rest_;
  BlockMatrix zero_;
  std::vector<OutputTerm> terms_;
};

}  // namespace ltlpc::runtime
