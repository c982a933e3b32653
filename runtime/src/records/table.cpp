#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ltlpc::runtime::reader {

bool Table::has_true_times(double longest) const {
  for (const auto& output : outputs.colwise()) {
    double by_time = 0;
    double by_row = 0;
    for (Index row = 1; row + 1 < rows(); ++row) {
      const double before = times[row] - times[row - 1];
      const double after = times[row + 1] - times[row];
      const double rise = output[row] - output[row - 1];
      const double whole = output[row + 1] - output[row - 1];
      if (std::isnan(rise + whole) || std::max(before, after) > longest || before + after == 0)
        continue;
      by_time += std::pow(rise - whole * before / (before + after), 2);
      by_row += std::pow(rise - whole / 2, 2);
    }
    if (by_time < 0.95 * by_row) return true;
  }
  return false;
}

void Table::note(Treatment::Kind kind, Index count, const std::string& subject) {
  if (count == 0) return;
  const auto same = std::ranges::find_if(treatments, [&](const Treatment& treatment) {
    return treatment.kind == kind && treatment.subject == subject;
  });
  if (same == treatments.end()) return treatments.push_back({kind, count, subject});
  same->count += count;
}

void Table::keep(const std::vector<Index>& kept) {
  std::vector<Index> origins;
  std::vector<Index> kept_breaks;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    origins.push_back(file_row(kept[i]));
    const auto breaks_before = [&](Index row) { return std::ranges::upper_bound(breaks, row); };
    if (i > 0 && breaks_before(kept[i]) != breaks_before(kept[i - 1]))
      kept_breaks.push_back(static_cast<Index>(i));
  }
  file_rows = std::move(origins);
  breaks = std::move(kept_breaks);
  const Eigen::Map<const Eigen::Array<Index, -1, 1>> chosen(kept.data(), std::ssize(kept));
  for (const auto kind : signal_kinds)
    this->*kind = Rows((this->*kind)(chosen, Eigen::indexing::all));
  if (is_timed()) times = Vector(times(chosen));
}

void Table::keep(Index begin, Index end) {
  if (begin == 0 && end == rows()) return;
  for (Rows* held : {&inputs, &setpoints}) {
    for (auto column : held->colwise()) {
      for (Index row = begin; row >= 0 && std::isnan(column[begin]); --row)
        column[begin] = column[row];
    }
  }
  note(Treatment::Kind::part, rows() - (end - begin));
  late_start = late_start || begin > 0;
  std::vector<Index> kept(end - begin);
  std::ranges::iota(kept, begin);
  keep(kept);
}

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const double place = std::ceil(share * static_cast<double>(values.size() - 1) - 0.5);
  const auto chosen = values.begin() + static_cast<Index>(place);
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

std::vector<double> some_steps(std::span<const double> times) {
  // In runs, since a stride could fall in with a pattern.
  constexpr std::size_t run = 64;
  const std::size_t stride = std::max(run, times.size() / run);
  std::vector<double> steps;
  for (std::size_t first = 1; first < times.size(); first += stride) {
    const std::size_t enough = steps.size() + run;
    for (std::size_t i = first; i < std::min(first + stride, times.size()); ++i) {
      if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
      if (steps.size() == enough) break;
    }
  }
  return steps;
}

}  // namespace ltlpc::runtime::reader
