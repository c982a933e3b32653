#pragma once

#include <vector>

#include "decide/drawn_plant.hpp"

namespace ltlpc::runtime {

/// For each draw of a plant, one a column, the least slack of each comparison under the worst
/// input.
struct Slacks {
  /// It lies between these, which differ only where a curve cannot be followed exactly.
  Matrix low;
  Matrix high;
  /// The largest factor on the input set at which `low` is not negative.
  Matrix scale;
};

/// The slacks of a property's convex conjuncts for learned plants, which may be too slow to follow
/// lag by lag, integrate, or grow. Threads may share one.
class ConjunctSlacks {
 public:
  /// Both must outlive it.
  ConjunctSlacks(const compiler::Specification& spec, const compiler::Property& property);

  /// Row k is for property.convex[k].
  [[nodiscard]] Slacks operator()(const DrawnPlant& plant) const;

 private:
  /// The comparisons that share their moving terms, up to a sign.
  struct Chain {
    struct Bound {
      Index row = 0;
      double sign = 1;
      /// How many lags of the response its last time sees.
      Index length = 0;
    };
    std::vector<compiler::Term> terms;
    /// In order of length.
    std::vector<Bound> bounds;
  };
  class Walk;

  const compiler::Specification& spec_;
  const compiler::Property& property_;
  std::vector<Chain> chains_;
};

}  // namespace ltlpc::runtime
