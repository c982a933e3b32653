#pragma once

#include <vector>

#include "ltlpc/compiler/specification.hpp"
#include "ltlpc/solver/support_set.hpp"

namespace ltlpc::compiler {

/// Writes the rows of a SupportSet over the response.
class SetWriter {
 public:
  SetWriter(const solver::Polytope& initial_set, const ResponseLayout& layout);

  [[nodiscard]] Index rows() const { return std::ssize(constants_); }
  /// Returns the first of them.
  Index add_rows(Index count);
  /// Adds to a row what the terms gain from an input that is `size` from rest over these lags. More
  /// than one lag needs a layout with steps.
  void add_weight(Index row, const std::vector<Term>& terms, Index input, Interval lags,
                  double size);
  /// Adds a bound's fixed row, which it returns, and its start rows; a single initial state goes
  /// into the former.
  Index add_bound(const Comparison& comparison, Index time);
  /// Fills in the set's rows and its start set.
  void finish(solver::SupportSet& set) const;

 private:
  const solver::Polytope& initial_set_;
  ResponseLayout layout_;
  bool is_point_;
  Vector point_;
  std::vector<Eigen::Triplet<double>> entries_;
  std::vector<double> constants_;
};

/// A comparison's terms other than its offsets, with the first made positive by `sign`.
[[nodiscard]] std::vector<Term> moving_terms(const Comparison& comparison, int& sign);

}  // namespace ltlpc::compiler
