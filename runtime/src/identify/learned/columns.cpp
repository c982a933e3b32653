#include "identify/learned/columns.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>

#include "identify/kernels.hpp"
#include "identify/learned/kernels.hpp"

namespace ltlpc::runtime::learned {
namespace {

using Eigen::Vector3d;

constexpr Index stretches_of_a_run = 4;

Columns blank(const Observations& seen) { return Columns(seen.rows() + padded(1), 2); }

/// Writes a span's signal from time `first` on, each value shared with the one before by
/// `fraction`.
void read(const Vector& values, Index length, double before, Index first, double fraction,
          Eigen::Ref<Vector> result) {
  const Index from = first + values.size() - length;
  const Index early = std::clamp<Index>(1 - from, 0, result.size());
  result.head(early).setConstant(before);
  if (early > 0 && from + early == 1) result[early - 1] += (1 - fraction) * (values[0] - before);
  const Index late = result.size() - early;
  if (late == 0) return;
  result.tail(late) = (1 - fraction) * values.segment(from + early, late) +
                      fraction * values.segment(from + early - 1, late);
}

/// x(t-1) = A⁻¹·(x(t) - B·v(t)).
Realisation backwards(const Realisation& form) {
  const Eigen::Matrix3d inverse = form.A.inverse();
  return {inverse, -inverse * form.B, form.C};
}

/// The deviation of x = pole·x + v, where v is what the input's continuation into the past misses
/// and the error of its mean.
double unforeseen(const Observations& seen, const Drive& drive, double time_constant,
                  double period) {
  const double n = seen.prior.setting().longest;
  const double lasts = time_constant < never ? time_constant : n;
  if (lasts == 0) return drive.surprise;
  const std::complex<double> pole = std::polar(std::exp(-1 / lasts), full_turn / period);
  std::complex<double> predicted;
  for (const double weight : drive.ar.reverse()) predicted = (predicted + weight) * pole;
  const double steady = period < never ? 0 : lasts * lasts / n;
  return drive.surprise / std::abs(1.0 - predicted) *
         std::sqrt(steady - 1 / std::expm1(-2 / lasts));
}

/// Writes the outputs of a realisation that no input drives.
void ring(const Realisation& form, Vector3d state, Index first, Index count, Columns& result) {
  // In place. A speck of input keeps the states clear of subnormal numbers.
  result.col(0).segment(first, padded(count)).setConstant(1e-30);
  double* const own = &result(first, 0);
  respond({form.A, Vector3d::Ones() * state.norm(), form.C}, state, own, padded(count), own,
          &result(first, 1));
}

Columns disturbance(const Observations& seen, const Effect& effect) {
  Columns result = blank(seen);
  for (const Span& span : seen.spans) {
    auto own = result.middleRows(span.begin, span.length);
    const double record = static_cast<double>(span.segment.record->rows());
    const auto begin = static_cast<double>(span.segment.begin);
    if (effect.kind == Kind::trend) {
      own.col(0).setLinSpaced(begin / record - 0.5,
                              (begin + static_cast<double>(span.length - 1)) / record - 0.5);
      own.col(1) = own.col(0).cwiseAbs2();
    } else if (effect.kind == Kind::tone) {
      const Branch tone{.kind = Branch::Kind::resonance,
                        .time_constant = never,
                        .period = std::exp(effect.shape[0])};
      const double phase = full_turn * begin / tone.period;
      ring(tone.realisation(), {std::cos(phase), std::sin(phase), 0}, span.begin, span.length,
           result);
    }
  }
  if (effect.kind != Kind::load) return result;
  // A load stays to the end of its run.
  const double moment = effect.shape[2] * static_cast<double>(seen.rows() - 1);
  const auto row = static_cast<Index>(moment);
  const auto within = std::ranges::upper_bound(seen.spans, row, {}, &Span::begin) - 1;
  const auto after = std::ranges::upper_bound(seen.spans, within->run, {}, &Span::run) - 1;
  const Index count = after->begin + after->length - row;
  result.setZero();
  result.col(0).segment(row, padded(count)).setOnes();
  result(row, 0) -= moment - static_cast<double>(row);
  Vector3d state = Vector3d::Zero();
  respond(seen.prior.branch(effect).realisation(), state, &result(row, 0), padded(count),
          &result(row, 0), &result(row, 1));
  result.middleRows(row + count, padded(count) - count).setZero();
  return result;
}

/// Two groups' columns. Each has its share of all rows taken off, so that the groups' mean stays 0.
Columns by_group(const Observations& seen, Index pair) {
  const Index groups = gain_groups(seen);
  Columns result = blank(seen);
  result.setConstant(-1 / static_cast<double>(groups));
  for (Index k = 0; k < 2; ++k) {
    const Index group = 2 * pair + k;
    if (group == groups) {
      result.col(k).setZero();
    } else if (seen.prior.setting().runs == 1) {
      result.col(k).segment(group * seen.rows() / groups, seen.rows() / groups).array() += 1;
    } else {
      for (const Span& span : seen.spans) {
        if (span.run == group) result.col(k).segment(span.begin, span.length).array() += 1;
      }
    }
  }
  return result;
}

}  // namespace

bool runs_backwards(const Observations& seen, const Branch& branch) {
  return branch.kind == Branch::Kind::growth &&
         branch.time_constant <= prior::tamed_growth * seen.prior.setting().longest;
}

bool starts_unknown(const Observations& seen, const Branch& branch, const Span& span) {
  return runs_backwards(seen, branch) ||
         (branch.kind != Branch::Kind::direct && !span.segment.at_rest);
}

Index gain_groups(const Observations& seen) {
  return seen.prior.setting().runs > 1 ? seen.prior.setting().runs : stretches_of_a_run;
}

Index pair_count(const Observations& seen, const Effect& effect) {
  if (effect.kind == Kind::gains || effect.kind == Kind::levels) return (gain_groups(seen) + 1) / 2;
  return has_weights(effect.kind) ? 1 : 0;
}

Columns forced(const Observations& seen, const Branch& branch, const Signal& signal) {
  const bool grows = runs_backwards(seen, branch);
  const Realisation form = grows ? backwards(branch.realisation()) : branch.realisation();
  const Vector3d steady = branch.steady_state();
  const auto delay = static_cast<Index>(branch.delay);
  const double fraction = branch.delay - static_cast<double>(delay);
  Columns result = blank(seen);
  for (std::size_t s = 0; s < seen.spans.size(); ++s) {
    const Span& span = seen.spans[s];
    const Vector& values = signal.values[s];
    const double before = span.segment.at_rest ? 1e-30 : signal.mean;
    Vector3d state = steady * (grows ? signal.mean : before);
    const Index past = std::min(values.size() - span.length, branch.memory(1e-6)) - delay;
    if (branch.settles() && past > 0) {
      Vector earlier(padded(past));
      read(values, span.length, before, -delay - earlier.size(), fraction, earlier);
      respond(form, state, earlier.data(), earlier.size(), earlier.data(), earlier.data());
    }
    auto own = result.middleRows(span.begin, span.length);
    read(values, span.length, before, (grows ? 1 : 0) - delay, fraction, own.col(0));
    if (grows) own.col(0).reverseInPlace();
    respond(form, state, &own(0, 0), span.length, &own(0, 0), &own(0, 1));
    if (grows) own.colwise().reverseInPlace();
  }
  return result;
}

Columns free_responses(const Observations& seen, const Branch& branch, Index reach) {
  const Drive& drive = seen.drives[branch.input];
  const bool grows = runs_backwards(seen, branch);
  Realisation form = grows ? backwards(branch.realisation()) : branch.realisation();
  const double size = prior::start * branch.gain;
  Vector3d state(size * unforeseen(seen, drive, branch.time_constant, branch.period), 0, 0);
  if (branch.kind == Branch::Kind::growth) state[0] = prior::start;
  if (branch.kind == Branch::Kind::lag) {
    // The first lag alone, and the second one through the first.
    state = {size * (1 - form.A(0, 0)) * unforeseen(seen, drive, branch.second_lag, never), 0,
             state[0]};
    form.A.row(2) << 0, 0, form.A(2, 2);
    form.C << 0, 0, 1, 0, 1, 0;
  }
  Columns result = blank(seen);
  for (const Span& span : seen.spans) {
    if (!starts_unknown(seen, branch, span)) continue;
    const Index count = std::min(reach, span.length);
    const Index origin = grows ? 0 : std::min<Index>(std::lround(branch.delay), span.first);
    result.middleRows(span.begin, origin).setZero();
    ring(form, state, span.begin + origin, count - origin, result);
    if (grows) result.middleRows(span.begin, count).colwise().reverseInPlace();
  }
  return result;
}

Columns columns(const Observations& seen, const Effect& effect, Index pair) {
  if (is_driven(effect.kind)) {
    return forced(seen, seen.prior.branch(effect), seen.drives[effect.input]);
  }
  if (!is_departure(effect.kind)) return disturbance(seen, effect);
  const Linearisation& about = seen.linearisation;
  Columns result = effect.kind >= Kind::gains ? by_group(seen, pair) : blank(seen);
  auto own = result.topRows(seen.rows());
  if (effect.kind == Kind::gains) own.array().colwise() *= about.sensed.cast<double>().array();
  if (effect.kind == Kind::actuator) own = about.bent[effect.input].cast<double>();
  for (Index k = 0; k < 2 && effect.kind == Kind::sensor; ++k) {
    own.col(k) =
        about.response.cast<double>().unaryExpr([&](double x) { return about.sensor[k](x) - x; });
  }
  return result;
}

}  // namespace ltlpc::runtime::learned
