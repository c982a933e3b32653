#pragma once

#include <functional>
#include <vector>

#include "identify/structure.hpp"
#include "ltlpc/compiler/filter.hpp"

namespace ltlpc::runtime {

/// Rows from..to-1 of a dataset's segment.
struct Stretch {
  std::size_t segment = 0;
  Index from = 0;
  Index to = 0;
};

/// A dataset's measured rows in lots that can be worked on at once. They do not depend on threads.
[[nodiscard]] std::vector<std::vector<Stretch>> lots(const Dataset& data,
                                                     const Structure& structure);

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

/// Writes an input less `origin`, from row `time` on. Before the segment it is at rest if the plant
/// was, and otherwise holds its first value.
void read_input(const Dataset& data, const Segment& segment, Index input, Index time, double origin,
                Eigen::Ref<Vector, 0, Eigen::InnerStride<>> values);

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
  static constexpr Index block_rows = 256;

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
  std::vector<compiler::Filter> forced_;
  std::vector<compiler::Filter> free_;
  Rows inputs_;
  Vector known_;
  Rows rows_;
};

}  // namespace ltlpc::runtime
