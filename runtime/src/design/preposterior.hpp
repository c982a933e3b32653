#pragma once

#include <vector>

#include "identify/information/fisher_information.hpp"

namespace ltlpc::runtime {

/// The posteriors that an experiment may leave. With HᵀH = J, all that it measures of a block is
/// s = H·x + standard normal noise; given s, each component stays Gaussian and changes its weight.
class Preposterior {
 public:
  /// Sobol coordinates are spent first on the `guides`, which are directions in x.
  Preposterior(const WhitenedPosterior& whitened, const BlockMatrix& information,
               const Matrix& guides);

  /// Outcomes of the experiment, and plants drawn from the posterior of each, by one scramble.
  class Sample {
   public:
    /// The preposterior must outlive it.
    Sample(const Preposterior& preposterior, std::uint64_t seed, Index pool);

    /// Moves on to outcomes first..first+count-1, which are then numbered from 0.
    void measure(Index first, Index count);
    /// Fills the columns with plants, from this place in a pool of deviations that wraps around.
    void draw(Index outcome, Index place, Eigen::Ref<Matrix> plants) const;
    /// The posterior mean of each outcome.
    [[nodiscard]] Matrix means() const;

   private:
    struct State {
      /// For each component: the pool, and the posterior means.
      std::vector<Matrix> pools;
      std::vector<Matrix> means;
      /// Components by outcomes, summed down the columns.
      Matrix cumulative;
    };
    void condition(std::size_t block, const Matrix& measured);

    const Preposterior& preposterior_;
    std::uint64_t seed_;
    Matrix picks_;
    std::vector<State> states_;
  };

  /// About the nanoseconds that one outcome takes.
  [[nodiscard]] double cost() const;

 private:
  struct Component {
    double weight = 1;
    double log_evidence = 0;
    Vector mean;
    /// s is expected + surprise·z.
    Vector expected;
    Matrix surprise;
    /// With t = seen·(s - expected), the posterior mean is mean + moved·t.
    Matrix seen;
    Matrix moved;
    /// A factor of the posterior covariance.
    Matrix factor;
  };
  struct Block {
    Index first = 0;
    std::vector<Component> components;
  };
  /// Blocks take turns at Sobol coordinates, after one each to pick a component if any has several.
  [[nodiscard]] Matrix normals_for(std::size_t block, const Matrix& all, Index count) const;

  std::vector<Block> blocks_;
  Index dimension_;
  Index pickers_ = 0;
  /// The Sobol coordinates that are needed.
  Index coordinates_ = 0;
};

}  // namespace ltlpc::runtime
