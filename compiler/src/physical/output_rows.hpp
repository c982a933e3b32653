#pragma once

#include <Eigen/SparseCore>
#include <functional>

#include "ltlpc/compiler/plant.hpp"

namespace ltlpc::compiler {

/// The A of a large part.
struct SparseDynamics {
  std::vector<Eigen::Triplet<double>> entries;
  /// It and the part's B are those of x' = A x + B v, with time in samples.
  bool continuous = false;
};

/// Is given c·A^t and c·A^t·B, one t a row from `time` on, for the row c of this number. It returns
/// whether to go on with that row.
using RowVisitor = std::function<bool(Index number, Index time, const Eigen::Ref<const Rows>& rows,
                                      const Eigen::Ref<const Rows>& pulses)>;

/// All that outputs show of a part, for t below `length` and each row of C that is not 0. The
/// memory that it takes does not grow with the length.
void follow_rows(const Plant::Part& part, const Matrix& C, Index length, const RowVisitor& visit);

/// The same for a sparse part in continuous time, whose exponential is never formed.
void follow_flow(const Plant::Part& part, const Matrix& C, Index length, const RowVisitor& visit);

/// Plant::response, which also shows the rows of the first part.
[[nodiscard]] Vector watched_response(const Plant& plant, const ResponseLayout& layout,
                                      bool* is_cut, const RowVisitor& watch);

}  // namespace ltlpc::compiler
