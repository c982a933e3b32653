#pragma once

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::compiler {

/// Multiplies large matrices by one from the right, on the widest vectors that the processor has.
/// Entries below 1e-150 become 0, since subnormal numbers are slow.
class Multiplier {
 public:
  explicit Multiplier(const Eigen::Ref<const Rows>& right);

  /// Fewer rows than this on the left take as long as so many.
  [[nodiscard]] static Index fewest_rows();

  [[nodiscard]] Rows operator()(const Eigen::Ref<const Rows>& left) const;

 private:
  /// Strips of a few columns, one below another.
  Rows strips_;
  Index columns_;
};

[[nodiscard]] Rows product(const Rows& left, const Rows& right);

}  // namespace ltlpc::compiler
