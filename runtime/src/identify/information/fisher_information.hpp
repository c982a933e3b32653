#pragma once

#include <vector>

#include "identify/information/convolver.hpp"
#include "identify/information/whitened_posterior.hpp"

namespace ltlpc::runtime {

/// For each block of a whitened posterior, a symmetric matrix on its coordinates.
using BlockMatrix = std::vector<Matrix>;

/// How the free signals reach the plant's inputs.
struct Feed {
  /// From the first to the second, as a Convolver takes it; empty if they are the same.
  Matrix kernel;
  /// With a kernel: the plant's inputs while the free signals are at rest.
  Vector rest;
  /// How the disturbances are expected to move about their rest values; it may be empty.
  Rows disturbances;
};

/// What an experiment on the free signals would tell of a whitened posterior: its Fisher
/// information J, so that the covariance goes from I to (I + J)⁻¹. The noise's colour, the unknown
/// start and the rows lost to a delay are treated as inference treats them. Each thread needs its
/// own copy.
class FisherInformation {
 public:
  /// For inputs as long as `typical`, and about as large. Where the posterior knows no noise, it is
  /// taken as white and as strong as the signal. Only one that is `differentiable` has a
  /// gradient; any other takes little memory however long the input.
  FisherInformation(const compiler::Specification& spec, const WhitenedPosterior& whitened,
                    const Rows& typical, bool differentiable, const Feed& feed = {});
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

  /// The plant's inputs less their declared rest values.
  [[nodiscard]] Rows moves(const Rows& inputs);
  [[nodiscard]] Rows fed(const Rows& free);
  void add_information(const Rows& moves, double factor, BlockMatrix& sum);

  Vector rest_;
  std::optional<Convolver> feed_;
  /// Less the declared rest values: where the plant's inputs rest in the loop, and their limits.
  Eigen::RowVectorXd settled_;
  Eigen::RowVectorXd lowest_;
  Eigen::RowVectorXd highest_;
  /// 0 where the last inputs sat on a limit, and otherwise 1.
  Rows unlimited_;
  /// What the disturbances tell.
  BlockMatrix base_;
  std::vector<OutputTerm> terms_;
};

}  // namespace ltlpc::runtime
