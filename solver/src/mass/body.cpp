#include "mass/body.hpp"

#include <cmath>
#include <limits>

#include "ltlpc/solver/execution.hpp"
#include "ltlpc/solver/orthogonal.hpp"

namespace ltlpc::solver {
namespace {

/// An excess below this share of its terms' sizes is rounding.
constexpr double rounding = 16 * epsilon;
/// A row this near a subspace, for its length, lies in it.
constexpr double rank_tolerance = 1e-12;

/// A sum of terms at a point: its value, its tangent's value at the origin, and its terms' sizes.
struct Sum {
  double value = 0;
  double intercept = 0;
  double size = 0;
};

std::optional<Matrix> row_space(const Eigen::Ref<const Rows>& slopes, Index limit) {
  Rows rest(slopes.rows(), slopes.cols());
  for (Index row = 0; row < rest.rows(); ++row) rest.row(row) = slopes.row(row).normalized();
  const Rows basis = leading_directions(std::move(rest), limit + 1, [](const Vector& squares) {
    return squares.maxCoeff() <= rank_tolerance * rank_tolerance;
  });
  return basis.rows() > limit ? std::nullopt : std::optional<Matrix>(basis.transpose());
}

}  // namespace

void check_numbers(Index count) {
  if (count <= 30'000'000) return;
  throw LimitError(
      "the confidence passes the limit of 30,000,000 terms times parameters; shorten or split the "
      "property, or lower the order");
}

void Body::append(const AffineView& row, double weight) {
  check_numbers(std::ssize(data_) + width_);
  data_.insert(data_.end(), row.data(), row.data() + width_);
  if (weight != 1) Eigen::Map<Affine>(&data_[data_.size() - width_], width_) *= weight;
}

void Body::add_absolute(const AffineView& row, double weight, bool start) {
  if (pieces_.empty() || pieces_.back().kind != Piece::Kind::absolutes ||
      pieces_.back().start != start) {
    pieces_.push_back({.kind = Piece::Kind::absolutes, .start = start, .first = size()});
  }
  ++pieces_.back().count;
  append(row, weight);
}

void Body::add_maximum(const Eigen::Ref<const Rows>& rows, bool start) {
  pieces_.push_back(
      {.kind = Piece::Kind::maximum, .start = start, .first = size(), .count = rows.rows()});
  for (const auto& row : rows.rowwise()) append(row);
}

void Body::add_bound(const AffineView& fixed, const AffineView& drift, int sign, bool strict) {
  pieces_.push_back({.strict = strict, .sign = sign, .first = size(), .count = 2});
  append(fixed);
  append(drift);
}

void Body::end_chain() {
  while (!pieces_.empty() && pieces_.back().kind != Piece::Kind::bound) {
    data_.resize(pieces_.back().first * width_);
    pieces_.pop_back();
  }
  if (!pieces_.empty()) pieces_.back().last = true;
}

Body Body::in_basis(const Matrix& basis) const {
  Body result(basis.cols());
  result.pieces_ = pieces_;
  result.data_.resize(size() * result.width_);
  Eigen::Map<Rows> target(result.data_.data(), size(), result.width_);
  target.col(0) = rows().col(0);
  target.rightCols(basis.cols()).noalias() = rows().rightCols(dimension()) * basis;
  return result;
}

Cutter::Cutter(const Body& body)
    : body_(body), values_(body.size()), sizes_(body.size()), cut_(body.dimension() + 1) {}

template <class Score>
std::optional<std::size_t> Cutter::best_bound(const Eigen::Ref<const Vector>& point, Score score) {
  const auto rows = body_.rows();
  const auto constants = rows.col(0);
  if (point.size() == 2) {
    values_ = constants + point[0] * rows.col(1) + point[1] * rows.col(2);
    sizes_ = constants.cwiseAbs() + (point[0] * rows.col(1)).cwiseAbs() +
             (point[1] * rows.col(2)).cwiseAbs();
  } else {
    values_.noalias() = rows.rightCols(point.size()) * point;
    sizes_ = constants.cwiseAbs() + values_.cwiseAbs();
    values_ += constants;
  }
  const auto add = [&](Sum& sum, Index row, double sign) {
    sum = {sum.value + sign * values_[row], sum.intercept + sign * constants[row],
           sum.size + sizes_[row]};
  };
  std::optional<std::size_t> best;
  double highest = 0;
  Sum steps;
  Sum own;
  for (std::size_t i = 0; i < body_.pieces().size(); ++i) {
    const Piece& piece = body_.pieces()[i];
    Sum sum = piece.start || piece.kind == Piece::Kind::bound ? own : steps;
    if (piece.kind == Piece::Kind::bound) {
      add(sum, piece.first, 1);
      add(sum, piece.first + 1, 1);
      const double rank = score(
          i, Sum{sum.value + steps.value, sum.intercept + steps.intercept, sum.size + steps.size});
      if (rank > highest) best = i;
      highest = std::max(highest, rank);
      own = {};
      if (piece.last) steps = {};
      continue;
    }
    if (piece.kind == Piece::Kind::maximum) {
      Index largest = 0;
      values_.segment(piece.first, piece.count).maxCoeff(&largest);
      add(sum, piece.first + largest, 1);
    } else {
      for (Index row = piece.first; row < piece.first + piece.count; ++row) {
        add(sum, row, std::copysign(1.0, values_[row]));
      }
    }
    (piece.start ? own : steps) = sum;
  }
  return best;
}

/// Calls use(row, sign, is an absolute value) for the rows that make up the present tangent.
template <class Use>
void Cutter::each_term(Use use) const {
  const std::vector<Piece>& pieces = body_.pieces();
  bool own = true;
  for (std::size_t i = bound_; i-- > 0 && !pieces[i].last;) {
    const Piece& piece = pieces[i];
    own = own && piece.kind != Piece::Kind::bound;
    if (piece.kind == Piece::Kind::bound || (piece.start && !own)) continue;
    if (piece.kind == Piece::Kind::maximum) {
      Index largest = 0;
      values_.segment(piece.first, piece.count).maxCoeff(&largest);
      use(piece.first + largest, 1.0, false);
      continue;
    }
    for (Index row = piece.first; row < piece.first + piece.count; ++row) {
      use(row, std::copysign(1.0, values_[row]), true);
    }
  }
}

void Cutter::tangent(std::size_t bound) {
  const auto rows = body_.rows();
  const Index fixed = body_.pieces()[bound].first;
  bound_ = bound;
  cut_ = rows.row(fixed) + rows.row(fixed + 1);
  each_term([&](Index row, double sign, bool) { cut_ += sign * rows.row(row); });
}

void Cutter::each_absolute(const std::function<void(const Affine&)>& use) const {
  Affine term;
  each_term([&](Index row, double sign, bool absolute) {
    if (absolute) use(term = sign * body_.rows().row(row));
  });
}

bool Cutter::separates(const Eigen::Ref<const Vector>& point) {
  const auto worst = best_bound(point, [](std::size_t, const Sum& sum) {
    return sum.value > rounding * sum.size ? sum.value / sum.size : 0;
  });
  if (worst) tangent(*worst);
  return worst.has_value();
}

void Cutter::touch_tightest(const Eigen::Ref<const Vector>& point) {
  tangent(*best_bound(point, [](std::size_t, const Sum& sum) {
    return 2 + (sum.size > 0 ? sum.value / sum.size : 0);
  }));
}

void Cutter::touch(const Eigen::Ref<const Vector>& point, std::optional<std::size_t> piece) {
  // The tangent reaches 0 at the point times -intercept/(value - intercept).
  const auto first = best_bound(point, [&](std::size_t i, const Sum& sum) {
    if (piece) return i == *piece ? 1.0 : 0.0;
    return sum.intercept < 0 ? (sum.value - sum.intercept) / -sum.intercept : 0.0;
  });
  if (first) {
    tangent(*first);
  } else {
    cut_.setZero();
  }
}

std::optional<Matrix> free_directions(const Body& body, Index limit) {
  const auto slopes = body.rows().rightCols(body.dimension());
  // A few rows nearly always show that there are more.
  const Index few = 4 * limit + 4;
  if (slopes.rows() > few && !row_space(slopes.topRows(few), limit)) return std::nullopt;
  return row_space(slopes, limit);
}

}  // namespace ltlpc::solver
