#include "mass/localise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::solver {
namespace {

using Kind = Piece::Kind;

Vector deviations(const Body& body) {
  return body.rows().rightCols(body.dimension()).rowwise().norm();
}

/// Simplifies one chain at a time.
class Localiser {
 public:
  Localiser(const Body& body, const Locality& locality)
      : rows_(body.rows()),
        locality_(locality),
        value_(rows_.col(0)),
        deviation_(deviations(body)),
        straight_(body.size()),
        result_(body.dimension()) {
    result_.reserve(body.size());
    if (locality.centre.size() > 0)
      value_ += rows_.rightCols(body.dimension()).lazyProduct(locality.centre);
  }

  void add_chain(std::span<const Piece> chain) {
    mark(chain, locality_.tolerance * spread(chain));
    write(chain);
  }
  Body take() { return std::move(result_); }

 private:
  [[nodiscard]] double highest(const AffineView& f) const {
    return f[0] + f.tail(locality_.centre.size()).dot(locality_.centre) +
           locality_.radius * deviation(f);
  }

  /// The least change that matters to any bound: its own variation, or its distance from rest.
  [[nodiscard]] double spread(std::span<const Piece> chain) const {
    double least = std::numeric_limits<double>::infinity();
    double steps = 0;
    double own = 0;
    for (const Piece& piece : chain) {
      const double variance = deviation_.segment(piece.first, piece.count).squaredNorm();
      if (piece.kind != Kind::bound) {
        (piece.start ? own : steps) += variance;
        continue;
      }
      const double room = std::abs(value_[piece.first]) + deviation_[piece.first];
      if (steps + own + variance > 0) {
        least = std::min({least, room, std::sqrt(steps + own + variance)});
      }
      own = 0;
    }
    return std::isfinite(least) ? least : 0;
  }

  [[nodiscard]] Index leader(const Piece& maximum) const {
    Index largest = 0;
    value_.segment(maximum.first, maximum.count).maxCoeff(&largest);
    return maximum.first + largest;
  }

  /// Marks the rows whose kinks can be ignored, spending the budget on the latest first.
  void mark_term(const Piece& piece, double& budget) {
    const Index lead = piece.kind == Kind::maximum ? leader(piece) : -1;
    for (Index row = piece.first + piece.count; row-- > piece.first;) {
      double loss = 2 * (locality_.radius * deviation_[row] - std::abs(value_[row]));
      if (lead >= 0) loss = highest(scratch_ = rows_.row(row) - rows_.row(lead));
      straight_[row] = loss <= budget;
      if (straight_[row]) budget -= std::max(loss, 0.0);
    }
  }

  /// Whether a later bound with no start term implies this one, to within the budget.
  [[nodiscard]] bool implied(const Piece& bound, const std::vector<const Piece*>& later,
                             double budget) {
    constexpr std::size_t tried = 8;
    const auto recent = std::span(later).last(std::min(tried, later.size()));
    return std::ranges::any_of(recent, [&](const Piece* other) {
      return other->sign == bound.sign && (other->strict || !bound.strict) &&
             highest(scratch_ = rows_.row(bound.first) - rows_.row(other->first)) <= budget;
    });
  }

  /// From the end of the chain. A bound's own row is marked when the bound can be left out.
  void mark(std::span<const Piece> chain, double budget) {
    double step_budget = budget;
    plain_.clear();
    for (std::size_t i = chain.size(); i-- > 0;) {
      const Piece& piece = chain[i];
      if (piece.kind != Kind::bound) {
        if (!piece.start) mark_term(piece, step_budget);
        continue;
      }
      double start_budget = budget;
      double start_size = 0;
      for (std::size_t j = i; j-- > 0 && chain[j].start;) {
        mark_term(chain[j], start_budget);
        start_size += value_.segment(chain[j].first, chain[j].count).cwiseAbs().sum() +
                      locality_.radius * deviation_.segment(chain[j].first, chain[j].count).sum();
      }
      const bool plain = start_size <= budget;
      straight_[piece.first] = plain && implied(piece, plain_, budget);
      if (plain && !straight_[piece.first]) plain_.push_back(&piece);
    }
  }

  /// Adds the ignored kinks of a term to `linear`. Returns the most that the others can reach.
  double straighten(const Piece& piece, Affine& linear) const {
    const Index end = piece.first + piece.count;
    if (piece.kind == Kind::maximum) {
      if (std::all_of(straight_.begin() + piece.first, straight_.begin() + end, std::identity{})) {
        linear += rows_.row(leader(piece));
        return 0;
      }
      return (value_ + locality_.radius * deviation_).segment(piece.first, piece.count).maxCoeff();
    }
    double reach = 0;
    for (Index row = piece.first; row < end; ++row) {
      if (straight_[row]) {
        linear += std::copysign(1.0, value_[row]) * rows_.row(row);
      } else {
        reach += std::abs(value_[row]) + locality_.radius * deviation_[row];
      }
    }
    return reach;
  }

  void copy_kinks(const Piece& piece) {
    kept_.clear();
    for (Index row = piece.first; row < piece.first + piece.count; ++row) {
      if (!straight_[row]) kept_.push_back(row);
    }
    if (piece.kind == Kind::absolutes) {
      for (const Index row : kept_) result_.add_absolute(rows_.row(row), 1, piece.start);
    } else if (!kept_.empty()) {
      kept_.push_back(leader(piece));
      result_.add_maximum(Rows(rows_(kept_, Eigen::indexing::all)), piece.start);
    }
  }

  void write(std::span<const Piece> chain) {
    steps_.setZero(rows_.cols());
    fixed_.setZero(rows_.cols());
    double step_reach = 0;
    double start_reach = 0;
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const Piece& piece = chain[i];
      if (piece.start) {
        start_reach += straighten(piece, fixed_);
      } else if (piece.kind != Kind::bound) {
        step_reach += straighten(piece, steps_);
        copy_kinks(piece);
      } else {
        fixed_ += rows_.row(piece.first);
        drift_ = steps_ + rows_.row(piece.first + 1);
        const double worst = highest(scratch_ = fixed_ + drift_) + step_reach + start_reach;
        const bool holds = worst < 0 || (worst == 0 && !piece.strict);
        if (!straight_[piece.first] && !(holds && locality_.keep == Keep::points)) {
          for (std::size_t j = i; j-- > 0 && chain[j].start;) copy_kinks(chain[j]);
          result_.add_bound(fixed_, drift_, piece.sign, piece.strict);
        }
        fixed_.setZero();
        start_reach = 0;
      }
    }
    result_.end_chain();
  }

  Eigen::Map<const Rows> rows_;
  const Locality& locality_;
  Vector value_;
  Vector deviation_;
  std::vector<bool> straight_;
  Body result_;
  std::vector<const Piece*> plain_;
  std::vector<Index> kept_;
  Affine steps_, fixed_, drift_, scratch_;
};

}  // namespace

Body localise(const Body& body, const Locality& locality) {
  Localiser localiser(body, locality);
  auto first = body.pieces().begin();
  for (auto piece = first; piece != body.pieces().end(); ++piece) {
    if (!piece->last) continue;
    localiser.add_chain({first, piece + 1});
    first = piece + 1;
  }
  return localiser.take();
}

bool fails_outright(const Body& body) {
  bool steps = false;
  bool own = false;
  for (const Piece& piece : body.pieces()) {
    if (piece.kind != Kind::bound) {
      (piece.start ? own : steps) = true;
      continue;
    }
    const auto excess = body.rows().row(piece.first) + body.rows().row(piece.first + 1);
    if (!steps && !own && (excess.tail(body.dimension()).array() == 0).all() &&
        (excess[0] > 0 || (excess[0] == 0 && piece.strict))) {
      return true;
    }
    own = false;
    steps = steps && !piece.last;
  }
  return false;
}

std::vector<FailureBound> failure_bounds(const Body& body) {
  const Vector all_deviations = deviations(body);
  std::vector<FailureBound> result;
  // Upper bounds on the mean, which for a convex function is at least the median, and the slope.
  Eigen::Array2d steps = Eigen::Array2d::Zero();
  Eigen::Array2d own = Eigen::Array2d::Zero();
  for (std::size_t i = 0; i < body.pieces().size(); ++i) {
    const Piece& piece = body.pieces()[i];
    const auto mean = body.rows().col(0).segment(piece.first, piece.count).array();
    const auto sigma = all_deviations.segment(piece.first, piece.count).array();
    Eigen::Array2d& sum = piece.start ? own : steps;
    if (piece.kind == Kind::absolutes) {
      sum += Eigen::Array2d((mean.square() + sigma.square()).sqrt().sum(), sigma.sum());
    } else if (piece.kind == Kind::maximum) {
      const double gain = std::sqrt(2 * std::log(static_cast<double>(piece.count)));
      sum += Eigen::Array2d(mean.maxCoeff() + gain * sigma.maxCoeff(), sigma.maxCoeff());
    } else {
      const Affine linear = body.rows().row(piece.first) + body.rows().row(piece.first + 1);
      own += steps + Eigen::Array2d(linear[0], deviation(linear));
      result.push_back({i, own[0] < 0 ? normal_tail(-own[0] / own[1]) : 1});
      own.setZero();
      if (piece.last) steps.setZero();
    }
  }
  return result;
}

}  // namespace ltlpc::solver
