#include "mass/line_integral.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/design_points.hpp"

namespace ltlpc::solver {
namespace {

/// Single precision serves down to this relative error, and for bodies at least this thick.
constexpr double single_precision_limit = 1e-6;
constexpr double thin = 3e-3;
/// Above this mass, even directions beat fitted ones. Below the next, faces get lines of their own.
constexpr double common = 0.1;
constexpr double rare = 3e-3;
constexpr double most_fitting_work = 1e12;
/// Numbers in a pilot sample.
constexpr Index largest_pilot = 1 << 22;
/// Less work than this is not worth a thread.
constexpr double parallel_work = 2e7;

/// Work stops at the first small scatter, which favours lucky samples. These two widen the error
/// bar against that: the scatter is believed to fall to no less than this share of the last
/// round's, between the 0.71 of random points and the 0.5 of perfectly even ones, and is then
/// raised by this factor.
constexpr double fastest_fall = 0.58;
constexpr double stopping_allowance = 1.08;
/// When fewer than this share of the lines count, their values are skewed, and a sample that is low
/// also scatters too little. The error is then nearly that of independent lines at least, and is
/// raised again.
constexpr double skewed_share = 0.1;
constexpr double least_of_independent = 0.9;
constexpr double skew_allowance = 1.2;

/// How many effective lines make a value credible by themselves.
constexpr double credible_lines = 30;

/// The rows of a line job, with each chain scaled to a size that single precision can hold.
template <class T>
Packed<T> pack(const Body& body, const Proposal& proposal) {
  const Index n = body.dimension();
  Rows rows(body.size() + static_cast<Index>(proposal.law.spikes.size()), n + 1);
  std::vector<Piece> pieces = body.pieces();
  Index next = 0;
  Index chain = 0;
  for (Piece& piece : pieces) {
    const auto source = body.rows().middleRows(piece.first, piece.count);
    piece.first = next;
    if (piece.kind == Piece::Kind::bound) {
      piece.count = 1;
      rows.row(next) = source.row(0) + source.row(1);
    } else {
      rows.middleRows(next, piece.count) = source;
    }
    next += piece.count;
    if (!piece.last) continue;
    auto whole = rows.middleRows(chain, next - chain);
    // The largest number goes high, so that the early rows of a growing signal do not underflow.
    whole *= std::ldexp(1.0, 60 - std::ilogb(std::max(whole.cwiseAbs().maxCoeff(), 1e-200)));
    chain = next;
  }
  if (proposal.frame.size() > 0) rows.block(0, 1, next, n) *= proposal.frame;
  for (const auto& spike : proposal.law.spikes) rows.row(next++) << 0, spike.axis.transpose();
  return {rows.topRows(next), std::move(pieces)};
}

double work_of_line(const Body& body, const Proposal& proposal) {
  const auto n = static_cast<double>(body.dimension());
  return static_cast<double>(body.size()) * (n + 30) + 100 * n + 400 +
         static_cast<double>(proposal.law.spikes.size()) * (n + 60);
}

void run(std::size_t count, double work, const Execution& execution,
         const std::function<void(std::size_t)>& task) {
  if (work > parallel_work) return execution.for_each(count, task);
  for (std::size_t i = 0; i < count; ++i) task(i);
}

}  // namespace

Glance glance(const Body& body, const Stretch& lines) {
  const Proposal even{{}, {Vector::Ones(body.dimension())}};
  const auto [sum, squares] =
      integrate_lines({pack<float>(body, even), even.law, false, 0, 1e-3}, lines, {});
  const auto count = static_cast<double>(lines.count);
  const double scatter = std::max(0.0, squares - sum * sum / count);
  return {sum / count, std::sqrt(scatter + 1) / count, count * work_of_line(body, even)};
}

/// Calls use(integrate, work), where integrate(stretch, log) runs the kernel on the present law.
template <class Use>
void LineIntegral::with_job(const Body& body, Index lines, Use use) {
  const double work =
      static_cast<double>(lines) * work_of_line(body, proposal_) * (single_precision_ ? 1 : 2);
  work_ += work;
  const auto with = [&]<class T>(const Packed<T>& packed) {
    // Newton's method leaves about the square of its last step.
    const LineJob<T> job{packed, proposal_.law, inside_, log_unit_, 0.3 * std::sqrt(precision_)};
    use([&](const Stretch& stretch, LineLog log) { return integrate_lines(job, stretch, log); },
        work);
  };
  if (single_precision_) {
    with(pack<float>(body, proposal_));
  } else {
    with(pack<double>(body, proposal_));
  }
}

LineIntegral::LineIntegral(const Body& body, double precision, std::uint64_t seed,
                           const Execution& execution)
    : seed_(seed),
      precision_(precision),
      single_precision_(precision >= single_precision_limit),
      proposal_(Proposal::uniform(body)),
      pilot_lines_(std::max<Index>(512, (48 * body.dimension() + 255) / 256 * 256)) {
  // A convex set that misses the origin has at most half the mass.
  inside_ = Cutter(body).separates(Vector::Zero(body.dimension()));
  Pilot sample = pilot(body, execution);
  if (!inside_ && sample.log_mean > std::log(0.6)) {
    inside_ = true;
    sample = pilot(body, execution);
  }
  log_unit_ = sample.log_mean;
  fitted_ = sample.log_mean < std::log(common) ||
            sample.effective < 0.02 * static_cast<double>(pilot_lines_);
  if (fitted_ && inside_) aim_at_interior(body, sample, execution);
  if (!inside_ && sample.log_mean < std::log(rare)) {
    proposal_.add_spikes(design_points(body, subseed(seed_, streams_++)));
    sample = pilot(body, execution);
  }
  if (fitted_) adapt(body, std::move(sample), execution);
  refine(body, execution);
}

LineIntegral::Pilot LineIntegral::pilot(const Body& body, const Execution& execution) {
  constexpr Index chunk = 256;
  Pilot sample{Eigen::VectorXf(pilot_lines_), Eigen::MatrixXf(body.dimension(), pilot_lines_)};
  const std::uint64_t seed = subseed(seed_, streams_++);
  with_job(body, pilot_lines_, [&](const auto& integrate, double work) {
    run(pilot_lines_ / chunk, work, execution, [&](std::size_t i) {
      const Index first = static_cast<Index>(i) * chunk;
      integrate({seed, first, chunk}, {&sample.log_values[first], &sample.directions(0, first)});
    });
  });
  const float largest = sample.log_values.maxCoeff();
  const Eigen::ArrayXf values = (sample.log_values.array() - largest).max(-40.0F).exp();
  sample.log_mean = largest + std::log(values.mean());
  sample.effective =
      largest > log_of_nothing ? values.sum() * values.sum() / values.square().sum() : 0;
  return sample;
}

/// Finds how thick the body is and, if even directions seldom meet it, aims at a point inside.
void LineIntegral::aim_at_interior(const Body& body, Pilot& sample, const Execution& execution) {
  const auto meets = [&] {
    return (sample.log_values.array() > log_of_nothing).count() >= pilot_lines_ / 8;
  };
  if (meets() && sample.log_mean > std::log(thin)) return;
  const Index n = body.dimension();
  double depth = 0.25;
  Approach found;
  for (; depth > 1e-14; depth /= 8) {
    found = approach(body, depth, 20 * n + 100);
    if (found.outcome == Approach::Outcome::reached && found.point.norm() < 12) break;
  }
  if (depth < thin && single_precision_) {
    single_precision_ = false;
    sample = pilot(body, execution);
  }
  if (!found.point.allFinite()) return;
  for (double deviation = 1; !meets() && deviation > depth / 1000; deviation /= 2) {
    proposal_ = Proposal::towards(found.point, deviation);
    sample = pilot(body, execution);
  }
}

void LineIntegral::adapt(const Body& body, Pilot sample, const Execution& execution) {
  const double work_of_fit = 300 * std::pow(static_cast<double>(body.dimension()), 3);
  double effective = 0;
  double best = log_of_nothing;
  at_rest_ = false;
  for (int round = 0, stalls = 0; round < 100 && sample.effective > 0; ++round) {
    if (work_ + work_of_fit > most_fitting_work) break;
    work_ += work_of_fit;
    const bool whole_way = proposal_.fit(sample.log_values, sample.directions);
    log_unit_ = sample.log_mean;
    // A law that misses most of the mass sees its better lines gain as it moves.
    const auto good = sample.log_values.begin() + pilot_lines_ / 16;
    std::nth_element(sample.log_values.begin(), good, sample.log_values.end(), std::greater{});
    stalls = *good > best + 0.1 ? 0 : stalls + 1;
    best = std::max<double>(best, *good);
    const bool ample = sample.effective > 0.15 * static_cast<double>(pilot_lines_);
    at_rest_ = stalls == 4 || (whole_way && (ample || sample.effective < 1.2 * effective));
    if (at_rest_) break;
    effective = sample.effective;
    sample = pilot(body, execution);
  }
}

bool LineIntegral::can_enlarge_pilot() const {
  return 8 * pilot_lines_ * proposal_.law.deviations.size() <= largest_pilot;
}

bool LineIntegral::credible() const {
  if (effective_ >= credible_lines) return true;
  const bool tried_twice = refitted_ || !can_enlarge_pilot();
  return effective_ > 0 && at_rest_ && tried_twice &&
         static_cast<Index>(replicates) * lines_ >= pilot_lines_;
}

/// The poorer the law, the sooner a larger pilot pays.
bool LineIntegral::needs_refit() const {
  const auto lines = static_cast<double>(replicates * lines_);
  const double pilots = lines / static_cast<double>(pilot_lines_);
  return fitted_ && can_enlarge_pilot() &&
         ((pilots >= 6 && effective_ < 0.003 * lines) ||
          (pilots >= 48 && effective_ < 0.02 * lines));
}

void LineIntegral::refine(const Body& body, const Execution& execution) {
  Index target = std::max(2 * lines_, 2 * tile);
  // Steps of a half overshoot less, and the evenness that they lose is little when few lines count.
  if (lines_ >= 4096 && effective_ < 0.01 * static_cast<double>(replicates * lines_)) {
    target = lines_ + static_cast<Index>(std::bit_floor(static_cast<std::size_t>(lines_))) / 2;
  }
  if (needs_refit()) {
    refitted_ = true;
    pilot_lines_ *= 8;
    adapt(body, pilot(body, execution), execution);
    target = lines_;
    lines_ = 0;
  }
  if (lines_ == 0) {
    log_unit_ = std::max(log_unit_, -600.0);
    main_seed_ = subseed(seed_, streams_++);
    sums_ = {};
    scatter_ = 0;
  }
  const Index added = target - lines_;
  with_job(body, static_cast<Index>(replicates) * added, [&](const auto& integrate, double work) {
    run(replicates, work, execution, [&](std::size_t r) {
      const LineSums more = integrate({subseed(main_seed_, r), lines_, added}, {});
      sums_[r] = {sums_[r].sum + more.sum, sums_[r].squares + more.squares};
    });
  });
  lines_ = target;
  summarise();
}

void LineIntegral::summarise() {
  Vector sums(replicates);
  double squares = 0;
  for (std::size_t r = 0; r < replicates; ++r) {
    sums[static_cast<Index>(r)] = sums_[r].sum;
    squares += sums_[r].squares;
  }
  const double unit = std::exp(log_unit_) / static_cast<double>(lines_);
  const Estimate mean = replicate_mean(sums);
  value_ = unit * mean.value;
  effective_ = squares > 0 ? sums.sum() * sums.sum() / squares : 0;
  error_ = stopping_allowance * std::max(unit * mean.error, fastest_fall * scatter_);
  scatter_ = unit * mean.error;
  const auto lines = static_cast<double>(replicates * lines_);
  if (fitted_ && effective_ > 0 && effective_ < skewed_share * lines) {
    error_ =
        skew_allowance * std::max(error_, least_of_independent * value_ / std::sqrt(effective_));
  }
}

}  // namespace ltlpc::solver
