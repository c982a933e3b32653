#include "identify/learned/observations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "identify/colour.hpp"
#include "identify/kernels.hpp"

namespace ltlpc::runtime::learned {
namespace {

/// More records than this share their gains and levels in groups.
constexpr Index most_runs = 24;
/// As a share of the output's deviation.
constexpr double finest_noise = 1e-3;
/// Keeps the states of a plant at rest clear of subnormal numbers, which are slow.
constexpr double speck = 1e-30;

std::vector<Index> by_name(const auto& signals) {
  std::vector<Index> order(signals.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return signals[i].name; });
  return order;
}

/// The segments, with their records in the order of their numbers.
std::vector<Span> spans_of(const Dataset& data) {
  const std::vector<Index> inputs = by_name(data.spec->inputs);
  const std::vector<Index> outputs = by_name(data.spec->outputs);
  const auto earlier = [&](const Record* a, const Record* b) {
    auto order = a->rows() <=> b->rows();
    for (Index t = 0; a != b && std::is_eq(order) && t < a->rows(); ++t) {
      for (const Index o : outputs) {
        if (std::is_eq(order)) order = std::strong_order(a->outputs(t, o), b->outputs(t, o));
      }
      for (const Index i : inputs) {
        if (std::is_eq(order)) order = std::strong_order(a->inputs(t, i), b->inputs(t, i));
      }
    }
    return std::is_eq(order) ? a < b : std::is_lt(order);
  };
  std::vector<Span> spans;
  for (const Segment& segment : data.segments) {
    spans.push_back({segment, spans.size(), 0, padded(segment.end - segment.begin)});
  }
  std::ranges::stable_sort(spans, earlier, [](const Span& span) { return span.segment.record; });
  for (std::size_t s = 1; s < spans.size(); ++s) {
    const Span& before = spans[s - 1];
    spans[s].begin = before.begin + before.length;
    spans[s].run = before.run + (before.segment.record == spans[s].segment.record ? 0 : 1);
  }
  const Index records = spans.back().run + 1;
  for (Span& span : spans) span.run = span.run * std::min(records, most_runs) / records;
  return spans;
}

/// An autoregression reads the same backwards. It is followed until it has returned to the mean.
Vector continued_backwards(const Vector& values, const Vector& ar, double mean, double size) {
  constexpr Index usual = 400;
  const Index most = std::max(usual, values.size());
  const Index order = ar.size();
  if (order == 0 || values.size() < order) return values;
  Vector whole(most + values.size());
  whole.tail(values.size()) = values.array() - mean;
  Index first = most;
  for (; first > 0 && whole.segment(first, order).cwiseAbs().maxCoeff() > 0.01 * size; --first) {
    whole[first - 1] = ar.dot(whole.segment(first, order));
  }
  return whole.tail(whole.size() - first).array() + mean + speck;
}

Drive drive_of(const Dataset& data, Index input, std::span<const Span> spans) {
  const compiler::Input& declared = data.spec->inputs[input];
  const SignalStatistics& values = data.inputs[input];
  // An input that was barely moved may still matter over its whole range.
  const double unit = std::max(data.input_scale[input], (declared.upper - declared.lower) / 2);
  const auto scaled = [&](double value) { return (value - declared.rest) / unit + speck; };
  Drive drive{
      {{}, scaled(values.mean)}, input, unit, scaled(values.lowest), scaled(values.highest)};
  if (data.from_rest) drive.low = std::min(drive.low, 0.0), drive.high = std::max(drive.high, 0.0);

  Vector series =
      Vector::Constant(spans.back().begin + spans.back().length + std::ssize(spans), NAN);
  Index next = 0;
  for (const Span& span : spans) {
    const Index rows = span.recorded();
    Vector& own = drive.values.emplace_back(span.length);
    own.head(rows) =
        span.segment.record->inputs.col(input).segment(span.segment.begin, rows).unaryExpr(scaled);
    own.tail(span.length - rows).setConstant(own[rows - 1]);
    drive.switching += (own.segment(1, rows - 1) - own.head(rows - 1)).squaredNorm();
    for (Index t = span.segment.at_rest ? 0 : 1; t < rows; ++t) {
      const double move = std::abs(own[t] - (t > 0 ? own[t - 1] : 0));
      if (4 * move > drive.high - drive.low) drive.moves.push_back(span.begin + t);
    }
    series.segment(next, rows) = own.head(rows).array() - drive.mean;
    next += rows + 1;
  }
  if (drive.switching > 0) {
    drive.switching /= std::pow(drive.high - drive.low, 2) * static_cast<double>(values.count);
  }
  const double size = values.deviation / unit;
  if (size == 0) return drive;
  const Autoregression past = autoregression(std::move(series), 1e-12 * size * size);
  drive.ar = past.colour.ar();
  drive.surprise = std::sqrt(past.variance);
  for (std::size_t s = 0; s < spans.size(); ++s) {
    if (spans[s].segment.at_rest) continue;
    drive.values[s] = continued_backwards(drive.values[s], drive.ar, drive.mean, size);
  }
  return drive;
}

/// A third of the range that holds nine tenths of the measurements, unless they seldom move.
double robust_deviation(const Dataset& data, Index output) {
  std::vector<double> values;
  for (const Segment& segment : data.segments) {
    for (Index t = segment.begin; t < segment.end; ++t) {
      const double value = segment.record->outputs(t, output);
      if (!std::isnan(value)) values.push_back(value);
    }
  }
  const auto quantile = [&](std::size_t place) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(place));
    return values[place];
  };
  const std::size_t tail = values.size() / 20;
  const double range = quantile(values.size() - 1 - tail) - quantile(tail);
  return range > 0 ? range / 3 : data.outputs[output].deviation;
}

}  // namespace

Observations::Observations(const Dataset& data, Index output, bool declarations)
    : spans(spans_of(data)),
      centre(data.outputs[output].mean),
      deviation(robust_deviation(data, output)),
      spacing(data.spacing[output]) {
  const compiler::Specification& spec = *data.spec;
  values.setConstant(spans.back().begin + spans.back().length, NAN);
  for (const Span& span : spans) {
    const auto& [record, begin, end, first, at_rest] = span.segment;
    values.segment(span.begin + first - begin, end - first) =
        record->outputs.col(output).segment(first, end - first);
  }
  measured = !values.array().isNaN();
  values = measured.select(values.array() - centre, 0);
  wild.setConstant(rows(), false);

  const bool white = declarations && spec.noise;
  if (white && spec.noise->variance) declared_variance = (*spec.noise->variance)[output];
  if (deviation == 0) deviation = std::sqrt(declared_variance);
  least_variance = std::pow(finest_noise * deviation, 2);
  noise = deviation;

  Setting setting{.rows = static_cast<double>(rows()),
                  .runs = spans.back().run + 1,
                  .white = white,
                  .linear = declarations && spec.linear};
  std::vector<Index> lengths(setting.runs);
  for (const Span& span : spans) lengths[span.run] += span.recorded();
  setting.longest = static_cast<double>(std::ranges::max(lengths));
  double moved = 0;
  for (const Index input : by_name(spec.inputs)) {
    moved = std::max(moved,
                     data.movement(input) / drives.emplace_back(drive_of(data, input, spans)).unit);
    setting.at_once.push_back(spec.records.loop == compiler::RecordSettings::Loop::open &&
                              spec.inputs[input].role != compiler::Input::Role::controlled);
  }
  for (const Drive& drive : drives) {
    if (drive.moves.size() > prior::few_moves) continue;
    setting.moves.append_range(drive.moves);
  }
  std::ranges::sort(setting.moves);
  setting.swing = deviation / (moved > 0 ? moved : 1);
  prior = Prior(std::move(setting));
  use_rows();
}

void Observations::use_rows() {
  used = measured && !wild;
  for (const Span& span : spans) used.segment(span.begin, span.first).setConstant(false);
  count = used.count();
}

}  // namespace ltlpc::runtime::learned
