#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "ltlpc/solver/linear.hpp"

namespace ltlpc::solver {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// An affine function of z, as (constant, slope).
using Affine = Eigen::RowVectorXd;
using AffineView = Eigen::Ref<const Affine>;

/// How far an affine function moves for a unit move of z: its deviation, when z is standard normal.
[[nodiscard]] inline double deviation(const AffineView& f) { return f.tail(f.size() - 1).norm(); }

/// Throws LimitError if rows with this many numbers in all are too many to hold.
void check_numbers(Index count);

/// Consecutive rows of a body, and what is done with their values.
struct Piece {
  enum class Kind : std::uint8_t {
    absolutes,  ///< The sum of their absolute values.
    maximum,    ///< The largest of them.
    bound,      ///< Two rows, `fixed` and `drift`, that close a bound.
  };
  Kind kind = Kind::bound;
  /// A start term counts for the next bound alone; a step for every later bound of the chain.
  bool start = false;
  bool strict = false;
  /// This bound ends its chain.
  bool last = false;
  /// Between two bounds of one chain and sign, drift + steps never falls.
  int sign = 1;
  Index first = 0;
  Index count = 0;
};

/// A support set in dense coordinates z, as one list that is read from front to back. With the
/// step set scaled by s, a bound's excess (minus its slack) is
///
///     fixed + start terms + s·(drift + steps so far).
class Body {
 public:
  explicit Body(Index dimension) : width_(dimension + 1) {}

  [[nodiscard]] Index dimension() const { return width_ - 1; }
  [[nodiscard]] Index size() const { return static_cast<Index>(data_.size()) / width_; }
  /// One affine function a row.
  [[nodiscard]] Eigen::Map<const Rows> rows() const { return {data_.data(), size(), width_}; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }

  void reserve(Index rows) { data_.reserve(rows * width_); }
  void add_absolute(const AffineView& row, double weight, bool start);
  void add_maximum(const Eigen::Ref<const Rows>& rows, bool start);
  void add_bound(const AffineView& fixed, const AffineView& drift, int sign, bool strict);
  /// Ends the chain at its last bound.
  void end_chain();

  /// The same body in coordinates w, where z = basis·w.
  [[nodiscard]] Body in_basis(const Matrix& basis) const;

 private:
  void append(const AffineView& row, double weight = 1);

  Index width_;
  std::vector<double> data_;
  std::vector<Piece> pieces_;
};

/// Finds the half-spaces that make up a body, one point at a time.
class Cutter {
 public:
  explicit Cutter(const Body& body);

  /// Whether some bound fails at the point by more than rounding. cut() is then the worst one's.
  [[nodiscard]] bool separates(const Eigen::Ref<const Vector>& point);
  /// Sets cut() to the tangent of the bound whose excess is greatest for the size of its terms.
  void touch_tightest(const Eigen::Ref<const Vector>& point);
  /// Sets cut() to the tangent of the bound in this piece, or else of the bound that the ray
  /// through the point is about to break first.
  void touch(const Eigen::Ref<const Vector>& point, std::optional<std::size_t> piece);
  /// Calls use(term) for each absolute value in cut(), as the affine function that it is there.
  void each_absolute(const std::function<void(const Affine&)>& use) const;
  /// An affine function that is at most 0 on the whole body.
  [[nodiscard]] const Affine& cut() const { return cut_; }

 private:
  template <class Score>
  std::optional<std::size_t> best_bound(const Eigen::Ref<const Vector>& point, Score score);
  template <class Use>
  void each_term(Use use) const;
  void tangent(std::size_t bound);

  const Body& body_;
  Vector values_;
  Vector sizes_;
  std::size_t bound_ = 0;
  Affine cut_;
};

/// An orthonormal basis of the directions that the body depends on, if there are at most `limit`.
[[nodiscard]] std::optional<Matrix> free_directions(const Body& body, Index limit);

}  // namespace ltlpc::solver
