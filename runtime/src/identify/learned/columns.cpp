#include "identify/learned/columns.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <complex>

namespace ltlpc::runtime::learned {
namespace {

using Eigen::Vector3d;

constexpr Index stretches_of_a_run = 4;

/// Runs a recursion for `count` rows, a page at a time. fill(row, page) writes the inputs from that
/// row on. Without `outputs` only the state moves.
void feed(Recursion& recursion, Index count, double* outputs, const auto& fill) {
  constexpr Index page_rows = 512;
  Eigen::Vector<double, page_rows> page;
  Eigen::Vector<double, 2 * page_rows> unseen;
  for (Index row = 0; row < count; row += page_rows) {
    const Index rows = std::min(page_rows, count - row);
    fill(row, page.head(rows));
    recursion.run({page.data(), page.data() + rows},
                  outputs != nullptr ? outputs + 2 * row : unseen.data());
  }
}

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
void ring(const Realisation& form, const Vector3d& state, Index count, double* outputs) {
  // A speck of input keeps the states clear of subnormal numbers.
  Recursion recursion({form.A, Vector3d::Ones() * state.norm(), form.C}, state);
  feed(recursion, count, outputs, [](Index row, auto page) {
    if (row == 0) page.setConstant(1e-30);
  });
}

Columns disturbance(const Observations& seen, const Effect& effect) {
  Columns result(seen.rows(), 2);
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
      ring(tone.realisation(), {std::cos(phase), std::sin(phase), 0}, span.length, own.data());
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
  Recursion recursion(seen.prior.branch(effect).realisation(), Vector3d::Zero());
  feed(recursion, count, &result(row, 0), [&](Index since, auto page) {
    page.setOnes();
    if (since == 0) page[0] -= moment - static_cast<double>(row);
  });
  return result;
}

/// Two groups' columns. Each has its share of all rows taken off, so that the groups' mean stays 0.
Columns by_group(const Observations& seen, Index pair) {
  const Index groups = gain_groups(seen);
  Columns result(seen.rows(), 2);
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
  Columns result(seen.rows(), 2);
  for (std::size_t s = 0; s < seen.spans.size(); ++s) {
    const Span& span = seen.spans[s];
    const Vector& values = signal.values[s];
    const double before = span.segment.at_rest ? 1e-30 : signal.mean;
    Recursion recursion(form, steady * (grows ? signal.mean : before));
    const auto from = [&](Index first) {
      return [&, first](Index row, auto page) {
        const Index time = grows ? span.length + 1 - row - page.size() : first + row;
        read(values, span.length, before, time - delay, fraction, page);
        if (grows) page.reverseInPlace();
      };
    };
    const Index past = std::min(values.size() - span.length, branch.memory(1e-6)) - delay;
    if (branch.settles()) feed(recursion, past, nullptr, from(-past));
    auto own = result.middleRows(span.begin, span.length);
    feed(recursion, span.length, own.data(), from(0));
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
  Columns result(seen.rows(), 2);
  for (const Span& span : seen.spans) {
    if (!starts_unknown(seen, branch, span)) continue;
    const Index count = std::min(reach, span.length);
    const Index origin = grows ? 0 : std::min<Index>(std::lround(branch.delay), span.first);
    result.middleRows(span.begin, origin).setZero();
    ring(form, state, count - origin, &result(span.begin + origin, 0));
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
  if (effect.kind == Kind::actuator) return about.bent[effect.input].cast<double>();
  if (effect.kind == Kind::sensor) return about.misread.cast<double>();
  Columns result = by_group(seen, pair);
  if (effect.kind == Kind::gains) result.array().colwise() *= about.sensed.cast<double>().array();
  return result;
}

}  // namespace ltlpc::runtime::learned
