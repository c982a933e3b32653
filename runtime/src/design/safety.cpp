#include "design/safety.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ltlpc::runtime {
namespace {

/// Earlier inputs are followed this far into an experiment, and take at most this share of a room.
constexpr Index leftover_rows = 1024;
constexpr double most_leftover = 0.95;
/// The pairs that a barrier gains at a time.
constexpr Index newly_watched = 8;
constexpr double least_room = 1e-100;

/// How many draws may fail, for the true chance to be below the risk. The `lost` ones fail under
/// any input. The others take 2.5 standard errors, since a search fits the input to these very
/// draws.
Index exempt_draws(Index draws, Index lost, double risk) {
  const double left =
      std::clamp(experiment_risk * static_cast<double>(draws) - static_cast<double>(lost), 0.0,
                 risk * static_cast<double>(draws));
  return lost + static_cast<Index>(std::max(0.0, left - 2.5 * std::sqrt(left)));
}

double share_of(const auto& which) { return which.template cast<double>().mean(); }

}  // namespace

std::vector<OutputBound> output_bounds(const compiler::Specification& spec,
                                       const DesignOptions& options) {
  std::vector<OutputBound> bounds;
  for (const auto* properties : {&spec.properties, &options.further_bounds}) {
    for (const compiler::Property& property : *properties) {
      for (const compiler::Obligation& conjunct : property.convex) {
        const compiler::Comparison& comparison = property.nodes[conjunct.node].comparison;
        const auto moves = [](const auto& term) {
          return term.kind == compiler::Term::Kind::swing;
        };
        if (std::ranges::any_of(comparison.terms, moves) && !comparison.reads_final())
          bounds.push_back({property.name, comparison});
      }
    }
  }
  return bounds;
}

Safety::Safety(const Forecast& forecast, std::vector<OutputBound> bounds, const Vector& home,
               Index rows, const Rows& before, bool vague, double risk)
    : forecast_(forecast), bounds_(std::move(bounds)), home_(home) {
  find_rooms(rows, vague, risk);
  if (before.rows() == 0) return;
  const Index head = std::min(rows, leftover_rows);
  Rows moves = Rows::Zero(before.rows() + head, before.cols());
  moves.topRows(before.rows()) = before.rowwise() - forecast.rest().transpose();
  for (Index draw = 0; draw < forecast.draws(); ++draw) {
    Matrix& left = leftovers_.emplace_back(rises(draw, moves).bottomRows(head).cwiseMax(0));
    for (Index t = head - 1; t-- > 0;) left.row(t) = left.row(t).cwiseMax(left.row(t + 1));
  }
}

void Safety::take_room(const Rows& moves, Index from) {
  const Rows peaks = forecast_.each(rooms_.cols(), [&](Index draw) -> Vector {
    return rises(draw, moves).bottomRows(moves.rows() - from).colwise().maxCoeff();
  });
  for (Index b = 0; b < rooms_.cols(); ++b) {
    if (!bounds_[b].property.empty()) rooms_.col(b) -= peaks.col(b);
  }
}

void Safety::find_rooms(Index rows, bool vague, double risk) {
  rooms_.resize(forecast_.draws(), std::ssize(bounds_));
  for (Index b = 0; b < rooms_.cols(); ++b) {
    rooms_.col(b).fill(bounds_[b].comparison.limit);
    for (const auto& [kind, signal, lag, coefficient] : bounds_[b].comparison.terms) {
      if (kind == compiler::Term::Kind::offset)
        rooms_.col(b) -= coefficient * forecast_.levels().col(signal % forecast_.levels().cols());
    }
  }
  if (const Rows& weather = forecast_.weather(); weather.size() > 0)
    take_room(weather, weather.rows() / 2);
  // What passes 1 is what has no room.
  const auto lacking = [&] { return Rows(2 * (rooms_.array() < 0).cast<double>()); };
  const auto least = [&] { return rooms_.rowwise().minCoeff().eval(); };
  const auto too_many = [&] { return share_of(least().array() < 0) > experiment_risk; };
  if (vague && too_many()) doubt_ = about(Remark::Kind::rest_in_doubt, lacking());
  for (auto room : rooms_.colwise()) {
    const auto inside = room.array() >= 0;
    if (!doubt_ || inside.all() || share_of(inside) < experiment_risk) continue;
    room = room.cwiseMax(ranked_value(room, inside.count() / 2));
  }
  if (const Eigen::RowVectorXd away = home_ - forecast_.rest().transpose(); !away.isZero(0))
    take_room(forecast_.with_aftermath(away.replicate(rows, 1)), 0);
  if (too_many()) obstacle_ = about(Remark::Kind::no_safe_input, lacking());
  exempt_ = exempt_draws(rooms_.rows(), obstacle_ ? 0 : (least().array() < 0).count(), risk);
}

// `measured` signals come after the others, and count here without their noise.
Matrix Safety::rises(Index draw, const Rows& moves, bool limited) const {
  const Rows swings = forecast_.swings(draw, moves, limited);
  Matrix result = Matrix::Zero(moves.rows(), std::ssize(bounds_));
  for (Index b = 0; b < result.cols(); ++b) {
    for (const auto& [kind, signal, lag, coefficient] : bounds_[b].comparison.terms) {
      if (kind == compiler::Term::Kind::offset || lag >= moves.rows()) continue;
      const Rows& source = kind == compiler::Term::Kind::input ? moves : swings;
      result.col(b).tail(moves.rows() - lag) +=
          coefficient * source.col(signal % source.cols()).head(moves.rows() - lag);
    }
  }
  return result;
}

Matrix Safety::tightness(Index draw, Index rows) const {
  const Eigen::RowVectorXd room = rooms_.row(draw).cwiseMax(least_room);
  if (leftovers_.empty()) return room.cwiseInverse().replicate(rows, 1);
  const Matrix& left = leftovers_[draw];
  Matrix taken = left.bottomRows<1>().replicate(rows, 1);
  taken.topRows(std::min(rows, left.rows())) = left.topRows(std::min(rows, left.rows()));
  taken = (taken * room.cwiseInverse().asDiagonal()).cwiseMin(most_leftover);
  return (1 - taken.array()).inverse().rowwise() / room.array();
}

Rows Safety::loads(const Rows& inputs) const {
  const Rows moves = forecast_.with_aftermath(inputs.rowwise() - home_);
  const Rows found = forecast_.each(rooms_.cols(), [&](Index draw) -> Vector {
    const Matrix shares = rises(draw, moves);
    if (std::isnan(shares.sum())) return Vector::Constant(shares.cols(), HUGE_VAL);
    if (leftovers_.empty()) return shares.colwise().maxCoeff().cwiseProduct(tightness(draw, 1));
    return shares.cwiseProduct(tightness(draw, moves.rows())).colwise().maxCoeff();
  });
  return (rooms_.array() < 0).select(HUGE_VAL, found);
}

double Safety::load(const Rows& inputs) const {
  return ranked_value(loads(inputs).rowwise().maxCoeff(), exempt_);
}

Rows Safety::scaled(Rows inputs, double most) const {
  // One step does it, unless a curve, a limit or rounding stands in the way.
  double slack = 1e-6;
  for (int step = 0;; ++step, slack = std::min(16 * slack, 0.25)) {
    const double now = load(inputs);
    if (now <= most) return inputs;
    if (step == 24) return home_.replicate(inputs.rows(), 1);
    inputs = ((inputs.rowwise() - home_) * (most / now * (1 - slack))).rowwise() + home_;
  }
}

Remark Safety::about(Remark::Kind kind, Rows loads) const {
  for (Index b = 0; b < loads.cols(); ++b) {
    if (bounds_[b].property.empty()) loads.col(b).setZero();
  }
  Index likeliest = 0;
  (loads.array() > 1).colwise().count().maxCoeff(&likeliest);
  return {kind, bounds_[likeliest].property, share_of(loads.rowwise().maxCoeff().array() > 1)};
}

std::optional<Remark> Safety::excess(const Rows& inputs) const {
  Remark remark = about(Remark::Kind::may_pass, loads(inputs));
  return remark.number > experiment_risk ? std::optional(std::move(remark)) : std::nullopt;
}

Barrier Safety::barrier(const Rows& inputs, int squarings, Watched& watched) const {
  const Rows now = loads(inputs);
  const Vector worst = now.rowwise().maxCoeff();
  const double load = ranked_value(worst, exempt_);
  // Each bound gets plants of its own, or the search would turn to one that is not watched.
  std::vector<Index> order(now.rows());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](Index draw) { return worst[draw] > load; });
  for (Index b = 0; b < now.cols(); ++b) {
    std::ranges::stable_sort(order, std::greater{}, [&](Index draw) { return now(draw, b); });
    Index wanted = std::max<Index>(newly_watched / now.cols(), 1);
    for (auto draw = order.begin(); draw != order.end() && wanted > 0; ++draw)
      wanted -= watched.emplace(*draw, b).second ? 1 : 0;
  }

  const Rows moves = forecast_.with_aftermath(inputs.rowwise() - home_);
  const Index rows = moves.rows();
  // An impulse as large as the input, since an actuator may be curved.
  const Eigen::RowVectorXd sizes = moves.cwiseAbs().colwise().maxCoeff().cwiseMax(least_room);
  Matrix kernel(rows * moves.cols(), watched.size());
  Rows weights(rows, watched.size());
  for (Index k = 0; const auto& [draw, b] : watched) {
    for (Index i = 0; i < moves.cols(); ++i) {
      Rows impulse = Rows::Zero(rows, moves.cols());
      impulse(0, i) = sizes[i];
      kernel(Eigen::seqN(i, rows, moves.cols()), k) = rises(draw, impulse, false).col(b) / sizes[i];
    }
    weights.col(k++) = tightness(draw, rows).col(b);
  }
  Barrier result(home_, kernel, std::move(weights), squarings);
  result.calibrate(inputs, load);
  return result;
}

}  // namespace ltlpc::runtime
