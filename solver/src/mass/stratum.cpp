#include "mass/stratum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/design_points.hpp"
#include "mass/localise.hpp"
#include "mass/planar.hpp"

namespace ltlpc::solver {
namespace {

/// A row strays this many deviations with a chance of 2e-21.
constexpr double reach = 9.5;
/// A set thinner than this many deviations cannot be told from a flat one.
constexpr double flat = 1e-13;
/// Past this many lines, it pays to fit their law.
constexpr Index longest_glance = 2048;
/// With n effective lines, those not yet seen may add (few_lines/n)² of the value. From ample_lines
/// on, that is too little to count.
constexpr double few_lines = 80;
constexpr double ample_lines = 4000;
/// The variance taken for one line of a glance.
constexpr double line_variance = 0.03;

/// Making a body takes as long as this many of the kernel's operations.
double work_of_body(const Body& body) {
  return 600 * static_cast<double>((body.size() + 20) * (body.dimension() + 4));
}

}  // namespace

/// Right near the origin, in as few dimensions as are cheap to find: at most 2, or an even number.
Body Stratum::simplified(const Body& whole) const {
  Body body = localise(whole, {reach, settings_.precision, Keep::points});
  const Index n = body.dimension();
  const auto basis = free_directions(body, body.size() <= 2 * n + 8 ? n - 1 : 2);
  const Index rank = basis ? basis->cols() : n;
  if (!basis && n % 2 == 0) return body;
  Matrix padded = Matrix::Zero(n, rank + rank % 2);
  padded.leftCols(rank) = basis.value_or(Matrix::Identity(n, n));
  return body.in_basis(padded);
}

void Stratum::set(bool inside, double value, double error, double bias) {
  value = std::min(value, 1.0);
  estimate_ = {inside ? value : 1 - value, inside ? 1 - value : value, error, bias};
}

void Stratum::open(bool thorough) {
  if (!opened_) start(thorough);
  if (!settings_.resident) body_.reset();
}

void Stratum::start(bool thorough) {
  opened_ = true;
  finished_ = true;
  const Body whole = part_->body(choice_, Keep::points);
  work_ += work_of_body(whole);
  const auto exactly = [&](const Mass& mass) { estimate_ = {mass.inside, mass.outside, 0, 0}; };
  if (whole.dimension() <= 2) return exactly(planar_mass(whole));
  if (const auto plane = free_directions(whole, 2))
    return exactly(planar_mass(whole.in_basis(*plane)));
  neglected_ = 2 * static_cast<double>(whole.size()) * normal_tail(reach);
  Body body = simplified(whole);
  if (fails_outright(body)) return exactly({0, 1});
  bracket(whole, body, thorough);
  if (most_inside_ == 0) return exactly({0, 1});
  if (body.dimension() <= 2) {
    const Mass mass = planar_mass(body);
    estimate_ = {mass.inside, mass.outside, 0, 0};
    estimate_.bias = neglected_ + settings_.precision * estimate_.smaller();
    return;
  }
  const double most = std::min(most_inside_, most_outside_);
  set(most_inside_ < most_outside_, most / 2, 0, most / 2);
  finished_ = most < 2 * neglected_;
  if (!finished_) body_ = std::move(body);
}

/// Upper bounds on both sides.
void Stratum::bracket(const Body& whole, const Body& body, bool thorough) {
  double outside = neglected_;
  for (const FailureBound& bound : failure_bounds(body)) outside += bound.chance;
  most_outside_ = std::min(outside, 1.0);
  if (most_outside_ < 1) return;
  const Index steps = 2 * body.dimension() + 20;
  const Approach near = approach(body, flat, steps);
  // The set lies beyond the plane through that point.
  const double distance = near.point.norm();
  if (distance > 1e-6) most_inside_ = normal_tail(distance - 1e-6) + neglected_;
  if (near.outcome == Approach::Outcome::nothing ||
      (thorough && (distance > 6 || near.outcome == Approach::Outcome::stopped) &&
       approach(whole, flat, 4 * steps).outcome == Approach::Outcome::nothing)) {
    most_inside_ = 0;
  }
}

void Stratum::refine(double goal, const Execution& execution) {
  if (!opened_) {
    start(false);
    if (!finished_ && estimate_.bias > 1e-4) take_glance(goal);
  } else {
    if (!body_) {
      body_ = simplified(part_->body(choice_, Keep::points));
      work_ += work_of_body(*body_);
    }
    if (lines_ || !take_glance(goal)) integrate(execution);
  }
  if (!settings_.resident) body_.reset();
}

double Stratum::variance_to_remove() const {
  if (finished_) return 0;
  // Not a glance's own error: repeating just those that saw a rare failure would bias the sum.
  const double variance = glanced_ > 0 && !lines_ ? line_variance / static_cast<double>(glanced_)
                                                  : std::pow(estimate_.error, 2);
  return choice_.weight * choice_.weight * variance;
}

/// False if so few lines cannot serve.
bool Stratum::take_glance(double goal) {
  // One line must not move the sum much, and the lines of all strata should be enough.
  const double needed = choice_.weight / goal * std::max(4.0, 0.02 / goal * estimate_.smaller());
  if (needed > longest_glance || 4 * glanced_ > longest_glance || settings_.precision < 1e-6 ||
      std::min(most_inside_, most_outside_) < 1e-4) {
    return false;
  }
  glanced_ = std::max({2 * tile, 4 * glanced_,
                       static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(needed)))});
  const Glance found = glance(*body_, {subseed(~settings_.seed, glanced_), 0, glanced_});
  work_ += found.work;
  set(false, found.outside, found.error, neglected_);
  return true;
}

void Stratum::integrate(const Execution& execution) {
  if (lines_) {
    lines_->refine(*body_, execution);
  } else {
    lines_ = std::make_unique<LineIntegral>(*body_, settings_.precision, settings_.seed, execution);
  }
  const double most = lines_->inside() ? most_inside_ : most_outside_;
  const double value = std::min(lines_->value(), most);
  // While a few lines carry the sum, larger ones may be yet to come: the scatter says too little.
  const double effective = lines_->effective_lines();
  double unseen =
      effective < ample_lines ? std::min(most, value * std::pow(few_lines / effective, 2)) : 0;
  if (!lines_->credible()) unseen = most;
  set(lines_->inside(), value, lines_->error(), unseen + neglected_ + settings_.precision * value);
  finished_ = value + unseen < neglected_ ||
              (unseen == 0 && lines_->error() < settings_.precision * value / 4);
}

}  // namespace ltlpc::solver
