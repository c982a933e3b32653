#pragma once

#include <functional>
#include <vector>

#include "identify/declared/structure.hpp"
#include "ltlpc/compiler/filter.hpp"

namespace ltlpc::runtime {

/// What is subtracted from the signals when an unknown offset can take it up. Sums of squares then
/// lose no digits to a large level.
struct Centre {
  /// From u.
  Vector inputs;
  double output = 0;
  /// What that takes from each weight's column.
  Vector columns;
};

[[nodiscard]] Centre centre_of(const Dataset& data, const Structure& structure, Index output);

/// Makes the rows of one output's regression, a block at a time.
class Regressors {
 public:
  struct Block {
    /// The structure's columns, centred and padded. The measurement is NaN where it was missed.
    /// The visitor may overwrite them.
    Rows& rows;
    /// What was subtracted from each measurement: its centre, and the known terms of the model.
    Eigen::Ref<const Vector> known;
    Index count;
    /// The record's row for the first of them.
    Index time;
    /// The free responses are not all zero yet.
    bool starting;
    /// These rows come before the stretch, and only serve to learn the noise's state.
    bool lead_in;
  };

  /// The dataset and the structure must outlive it.
  Regressors(const Dataset& data, const Structure& structure, Index output);

  void run(const Stretch& stretch, const std::function<void(const Block&)>& visit);

  [[nodiscard]] const Centre& centre() const { return centre_; }

 private:
  void restart(const Segment& segment);
  void fill_forced(const Segment& segment, Index time, Index count);
  /// Returns whether anything is left of them.
  bool fill_free(const Segment& segment, Index time, Index count);

  const Dataset& data_;
  const Structure& structure_;
  Index output_;
  Centre centre_;
  compiler::Filter forced_;
  compiler::Filter free_;
  Rows inputs_;
  Vector known_;
  Rows rows_;
};

}  // namespace ltlpc::runtime
