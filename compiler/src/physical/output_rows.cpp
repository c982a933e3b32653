#include "physical/output_rows.hpp"

#include <bit>

#include "ltlpc/compiler/filter.hpp"
#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

constexpr Index most_filtered = 48;

/// start(c, rows) fills a first block of rows, and advance(rows) makes the next of it.
void follow_blocks(const Plant::Part& part, const Matrix& C, Index length, Index block,
                   const RowVisitor& visit, const auto& start, const auto& advance) {
  Rows rows(std::min(block, length), part.states());
  Rows pulses(rows.rows(), part.B.cols());
  for (Index o = 0; o < C.rows(); ++o) {
    if (C.row(o).isZero(0)) continue;
    start(C.row(o), rows);
    for (Index time = 0;; time += block) {
      for (Index i = 0; i < pulses.cols(); ++i) pulses.col(i).noalias() = rows * part.B.col(i);
      const Index count = std::min(block, length - time);
      if (!visit(o, time, rows.topRows(count), pulses.topRows(count)) || time + count == length)
        break;
      advance(rows);
    }
  }
}

/// A window of rows as weights·basis. A plant that is sampled well within its fastest turn has far
/// fewer independent rows than samples.
struct Factors {
  Rows weights;
  Rows basis;
  /// The inverse of each column's peak, so that the states' units do not matter.
  Eigen::RowVectorXd scales;
};

/// By Gram and Schmidt, from the first row and then the largest that is left, until that is
/// rounding. Absent if it takes more than `most` rows.
std::optional<Factors> factored(Rows rows, Index most) {
  Factors result{Rows(rows.rows(), most), Rows(most, rows.cols()),
                 rows.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-140).cwiseInverse()};
  auto& [weights, basis, scales] = result;
  rows.array().rowwise() *= scales.array();
  Vector left = rows.rowwise().squaredNorm();
  const double rounding = 1e-28 * left.maxCoeff();
  for (Index k = 0, pivot = 0; k < most && left[pivot] > rounding; ++k) {
    basis.row(k) = rows.row(pivot).normalized();
    for (Index t = 0; t < rows.rows(); ++t) {
      weights(t, k) = rows.row(t).dot(basis.row(k));
      left[t] = (rows.row(t) -= weights(t, k) * basis.row(k)).squaredNorm();
    }
    if (!(left.maxCoeff(&pivot) <= rounding)) continue;
    weights.conservativeResize(Eigen::NoChange, k + 1);
    basis = (basis.topRows(k + 1).array().rowwise() / scales.array()).eval();
    return result;
  }
  return std::nullopt;
}

/// Makes windows of the rows of a dense A by matrix products. A few rows leap at once by a power of
/// A, which is then read once for all of them. Where a window has a small basis, only that leaps.
class Windows {
 public:
  Windows(const Matrix& A, Index leap, Index length)
      : A_(A), leap_(leap), length_(length), power_(raised(A, leap)), near_(power_) {}

  void start(const Vector& first, Rows& rows) {
    count_ = 0;
    fill(first, rows);
  }

  void advance(Rows& rows) {
    if (length_ == leap_) return void(rows = near_(rows));
    // Fast modes die away, so a window that has no small basis may be followed by one that has.
    if (std::has_single_bit(++count_) && !factors_)
      factors_ = factored(rows, std::min(length_, rows.cols()) / 2);
    if (!factors_) {
      rows.topRows(leap_) = near_(rows.bottomRows(leap_));
      return extend(rows);
    }
    if (!far_) far_.emplace(raised(power_, length_ / leap_));
    auto& [weights, basis, scales] = *factors_;
    basis = (*far_)(basis);
    // What the basis left out could grow as it does. Its first row left out nothing.
    if ((basis.array().rowwise() * scales.array()).matrix().squaredNorm() < 1e4) {
      rows = product(weights, basis);
    } else {
      fill(weights(0, 0) * basis.row(0), rows);
    }
  }

 private:
  static Rows raised(Rows power, Index exponent) {
    for (; exponent > 1; exponent /= 2) power = product(power, power);
    return power;
  }

  void fill(const Vector& first, Rows& rows) {
    factors_.reset();
    rows.row(0) = first;
    for (Index t = 1; t < leap_; ++t) rows.row(t).noalias() = rows.row(t - 1) * A_;
    extend(rows);
  }

  void extend(Rows& rows) const {
    for (Index t = leap_; t < length_; t += leap_)
      rows.middleRows(t, leap_) = near_(rows.middleRows(t - leap_, leap_));
  }

  const Matrix& A_;
  Index leap_;
  Index length_;
  Rows power_;
  Multiplier near_;
  std::optional<Multiplier> far_;
  std::optional<Factors> factors_;
  std::size_t count_ = 0;
};

}  // namespace

void follow_rows(const Plant::Part& part, const Matrix& C, Index length, const RowVisitor& visit) {
  const Index states = part.states();
  if (states == 0 || length == 0) return;
  if (part.sparse && part.sparse->continuous) return follow_flow(part, C, length, visit);
  if (part.sparse) {
    Eigen::SparseMatrix<double> A(states, states);
    A.setFromTriplets(part.sparse->entries.begin(), part.sparse->entries.end());
    return follow_blocks(
        part, C, length, 1, visit, [](const Vector& c, Rows& rows) { rows = c.transpose(); },
        [&](Rows& rows) { rows.row(0) = Vector(A.transpose() * Vector(rows.row(0))); });
  }
  if (states <= most_filtered || length * C.rows() <= states || length < 16) {
    // The rows c·A^t are the states of the transposed system.
    Filter filter({part.A.transpose(), Matrix(states, 0)});
    const auto run = [&](Rows& rows) { filter.run(Rows(rows.rows(), 0), rows); };
    const auto start = [&](const Vector& c, Rows& rows) {
      filter.restart(c);
      run(rows);
    };
    return follow_blocks(part, C, length, states <= most_filtered ? 1024 : 64, visit, start, run);
  }
  // Each doubling of a leap costs as much as `states` rows.
  const bool is_long = length >= 20 * states;
  const Index leap = is_long ? 16 : Multiplier::fewest_rows();
  const Index window = !is_long ? leap : states < 200 ? 128 : 256;
  Windows windows(part.A, leap, window);
  follow_blocks(
      part, C, length, window, visit, [&](const Vector& c, Rows& rows) { windows.start(c, rows); },
      [&](Rows& rows) { windows.advance(rows); });
}

}  // namespace ltlpc::compiler
