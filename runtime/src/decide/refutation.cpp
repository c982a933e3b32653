#include "decide/refutation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "decide/excursion.hpp"
#include "ltlpc/compiler/monitor.hpp"

// A plant at rest stays there until its input moves, so whatever breaks an obligation at one time
// can be put off to its last time T. A row therefore speaks for the property if all that it shows
// came from admissible inputs of the last T rows. What older or inadmissible inputs may still add
// is taken off each reading first. A scenario is asked at its own times, wherever a record enacts
// it.
namespace ltlpc::runtime {
namespace {

using compiler::Comparison;
using compiler::Flags;
using compiler::forever;
using compiler::Monitor;
using compiler::Property;
using compiler::Term;

constexpr double not_counted = std::numeric_limits<double>::quiet_NaN();
/// Records are read in stretches of this many rows, or of a few horizons, up to a limit on
/// rows × nodes.
constexpr Index stretch_rows = 1 << 16;
constexpr Index most_flags = 200'000'000;
/// The share by which rounding may move a sum of readings.
constexpr double sum_rounding = 1e-9;
/// Slow wandering cancels in a difference over at most this many rows.
constexpr Index brief_lag = 2;

Index readings_in(const Comparison& comparison) {
  return std::ranges::count(comparison.terms, Term::Kind::swing, &Term::kind);
}

/// Whether a comparison stays the same when any output's readings all move alike, and with them
/// rest(y) if `with_rest`.
bool ignores_level(const Comparison& comparison, bool with_rest) {
  std::map<Index, double> sums;
  double size = 0;
  for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
    if (kind == Term::Kind::swing) sums[signal] += coefficient;
    if (kind == Term::Kind::offset && with_rest) sums[signal] -= coefficient;
    if (kind != Term::Kind::input) size = std::max(size, std::abs(coefficient));
  }
  return std::ranges::all_of(
      sums, [&](const auto& sum) { return std::abs(sum.second) <= sum_rounding * size; });
}

bool ignores_wandering(const Comparison& comparison) {
  return ignores_level(comparison, false) &&
         std::ranges::all_of(comparison.terms, [](const Term& term) {
           return term.kind != Term::Kind::swing || term.lag <= brief_lag;
         });
}

/// Whether rest is among the initial states. A hull of several axes is not searched for it.
bool may_start_at_rest(const solver::Polytope& initial_set) {
  return std::ranges::all_of(initial_set.factors, [](const solver::Polytope::Factor& factor) {
    const Rows& points = factor.vertices;
    return points.isZero(0) ||
           (points.cols() == 1 && points.minCoeff() <= 0 && points.maxCoeff() >= 0);
  });
}

}  // namespace

/// One stretch under one value of rest(y). After its end the inputs are held, and nothing is read.
class Refuter::Trace {
 public:
  Trace(const Refuter& refuter, const Property& property, const Stretch& stretch, Index rest,
        Recall recall)
      : refuter_(refuter),
        property_(property),
        stretch_(stretch),
        record_(refuter.plant_.records->at(stretch.record)),
        memories_(refuter.memories_.at(recall)),
        rests_(refuter.rests_.row(rest)),
        rows_(stretch.end - stretch.begin + property.behind + 1) {
    for (Index o = 0; o < rests_.size(); ++o) {
      const Vector& levels = refuter.plant_.summary.outputs[o].levels;
      if (levels.size() > 0) rests_[o] += levels[static_cast<Index>(stretch.record)];
    }
  }

  [[nodiscard]] std::optional<Refutation> refutation() const {
    Monitor monitor(property_, rows_, [&](std::size_t node) { return surely_fails(node); });
    Flags asked = Flags::Constant(rows_, false);
    asked.head(stretch_.asked - stretch_.begin).setConstant(!stretch_.timed);
    for (const auto& [first, last] : stretch_.obligation->times) {
      if (stretch_.timed && first < rows_)
        asked(Eigen::seq(first, std::min(last, rows_ - 1))).setConstant(true);
    }
    for (const auto& [node, decisive] : monitor.decisive_rows(stretch_.obligation->node, asked)) {
      const Comparison& comparison = property_.nodes[node].comparison;
      const double deviation = noise(comparison);
      if (!std::isnormal(deviation)) continue;
      Vector scores = excess(comparison);
      scores = decisive.select(scores * (1 / deviation), not_counted);
      const auto found = excursion(scores, readings_in(comparison), refuter_.rows_);
      if (!found) continue;
      std::vector<double> beyond;
      std::copy_if(&scores[found->first], &scores[found->last] + 1, std::back_inserter(beyond),
                   [](double score) { return score > 0; });
      const auto middle = beyond.begin() + std::ssize(beyond) / 2;
      std::ranges::nth_element(beyond, middle);
      const Index last = std::min(stretch_.begin + found->last, stretch_.end - 1);
      return Refutation{node,
                        {stretch_.record, stretch_.begin + found->first, last},
                        *middle * deviation,
                        deviation};
    }
    return std::nullopt;
  }

 private:
  /// A bound on the deviation of the white noise in a comparison, however its readings are related;
  /// infinite if they tell nothing.
  [[nodiscard]] double noise(const Comparison& comparison) const {
    if (refuter_.spec_.coloured_noise && !ignores_wandering(comparison)) return HUGE_VAL;
    double sum = 0;
    for (const Term& term : comparison.terms) {
      if (term.kind != Term::Kind::swing) continue;
      const double level = std::max(refuter_.levels_[stretch_.record][term.signal],
                                    sum_rounding * std::abs(rests_[term.signal]));
      sum += std::abs(term.coefficient) * level;
    }
    return sum;
  }

  [[nodiscard]] double input_at(Index row, Index input) const {
    if (row < stretch_.start) {
      return stretch_.start == 0 && record_.starts_at_rest(refuter_.spec_) ? 0 : not_counted;
    }
    row = std::min(row, stretch_.end - 1);
    if (refuter_.ages_[stretch_.record][row] == 0) return not_counted;
    return record_.inputs(row, input) - refuter_.spec_.inputs[input].rest;
  }

  /// Adds the least that a term on an output can be, white noise aside.
  void add_swing(const Term& term, Vector& sum) const {
    const Index early = std::clamp<Index>(stretch_.start + term.lag - stretch_.begin, 0, rows_);
    const Index row = stretch_.begin + early - term.lag;
    const Index count = std::clamp<Index>(stretch_.end - row, 0, rows_ - early);
    sum.head(early).setConstant(not_counted);
    sum.tail(rows_ - early - count).setConstant(not_counted);
    if (count == 0) return;
    sum.segment(early, count).array() +=
        term.coefficient *
        (record_.outputs.col(term.signal).segment(row, count).array() - rests_[term.signal]);
    const Vector& memory = memories_[term.signal];
    if (memory.size() == 0) return;
    for (Index k = 0; k < count; ++k) {
      Index age = refuter_.ages_[stretch_.record][row + k];
      if (stretch_.start > 0) age = std::min(age, row + k - stretch_.start + 1);
      if (age == since_rest && stretch_.too_old == forever) continue;
      const auto unknown = std::min<Index>({age, stretch_.too_old - term.lag, memory.size() - 1});
      sum[early + k] -= std::abs(term.coefficient) * memory[unknown];
    }
  }

  /// Adds the least that a term can be, as an input times a gain between two values.
  void add_input(const Term& term, Index input, std::array<double, 2> gain, Vector& sum) const {
    for (Index k = 0; k < rows_; ++k) {
      const double value = term.coefficient * input_at(stretch_.begin + k - term.lag, input);
      sum[k] += std::min(value * gain[0], value * gain[1]);
    }
  }

  /// The least by which a comparison's left side passes its limit in each row.
  [[nodiscard]] Vector excess(const Comparison& comparison) const {
    Vector sum = Vector::Constant(rows_, -comparison.limit);
    for (const Term& term : comparison.terms) {
      if (term.kind == Term::Kind::swing) {
        add_swing(term, sum);
      } else if (term.kind == Term::Kind::offset) {
        sum.array() += term.coefficient * rests_[term.signal];
      } else if (term.kind == Term::Kind::input) {
        add_input(term, term.signal, {1, 1}, sum);
      } else {
        for (Index i = 0; i < record_.inputs.cols(); ++i)
          add_input(term, i, gain_range(refuter_.plant_, term.signal, i), sum);
      }
    }
    return sum;
  }

  /// Exact for inputs. Readings must be far past the limit in three rows running.
  [[nodiscard]] Flags surely_fails(std::size_t node) const {
    const Comparison& comparison = property_.nodes[node].comparison;
    const Eigen::ArrayXd over = excess(comparison);
    if (readings_in(comparison) == 0) {
      const double rounding = sum_rounding * std::abs(comparison.limit);
      return comparison.strict ? Flags(over >= -rounding) : over > rounding;
    }
    const Flags far = over > far_score * noise(comparison);
    Flags sure = Flags::Constant(rows_, false);
    for (Index t = 0; t + 3 <= rows_; ++t) {
      if (far.segment<3>(t).all()) sure.segment<3>(t).setConstant(true);
    }
    return sure;
  }

  const Refuter& refuter_;
  const Property& property_;
  const Stretch& stretch_;
  const Record& record_;
  const std::vector<Vector>& memories_;
  Eigen::RowVectorXd rests_;
  Index rows_;
};

Refuter::Refuter(const compiler::Specification& spec, const Identified& plant, Rows rests,
                 solver::Execution execution, const Matrix& noise_gains)
    : spec_(spec), plant_(plant), rests_(std::move(rests)), execution_(std::move(execution)) {
  for (const Record& record : *plant.records) {
    rows_ += record.rows();
    levels_.emplace_back(Vector::NullaryExpr(
        record.outputs.cols(), [&](Index output) { return white_level(record, output); }));
    if (noise_gains.size() > 0)
      levels_.back() = Vector(noise_gains * levels_.back().head(noise_gains.cols()));
  }
}

std::vector<Refuter::Stretch> Refuter::stretches(const Property& property) const {
  const Index most = std::max<Index>(most_flags / std::ssize(property.nodes), 1);
  const Index length = std::min(std::max(stretch_rows, 4 * property.horizon), most);
  const bool from_rest = may_start_at_rest(spec_.initial_set);
  const Eigen::RowVectorXd rest = spec_.rest();
  std::vector<Stretch> found;
  const auto add = [&](std::size_t r, Index start, Index end, const compiler::Obligation& duty) {
    const Index last = duty.times.back().last;
    // Any initial state dies away under an always with no end.
    if (!from_rest && last != forever) return;
    if (last != forever) {
      // The property's time 0 may be the row in which the inputs first leave rest.
      const Rows& inputs = plant_.records->at(r).inputs;
      Index moved = start;
      while (moved < end && inputs.row(moved) == rest) ++moved;
      const Index stop = std::min(end, moved + property.horizon + 1);
      const Index begin = std::max({start, moved - length, stop - most});
      if (begin <= moved + last) {
        found.push_back({r, start, begin, stop, &duty, std::min(stop, moved + last + 1), forever});
      }
    }
    for (Index begin = start; begin < end && last >= property.behind; begin += length) {
      const Index stop = std::min(end, begin + length);
      found.push_back({r, start, begin, stop, &duty, stop, last == forever ? last : last + 1});
    }
  };
  for (std::size_t r = 0; r < plant_.records->size(); ++r) {
    const Record& record = plant_.records->at(r);
    for (std::size_t gap = 0; gap <= record.breaks.size(); ++gap) {
      const Index start = gap > 0 ? record.breaks[gap - 1] : 0;
      const Index end = gap < record.breaks.size() ? record.breaks[gap] : record.rows();
      for (const compiler::Obligation& duty : property.convex) add(r, start, end, duty);
      for (const compiler::Obligation& duty : property.choices) add(r, start, end, duty);
      for (const compiler::Scenario& scenario : property.scenarios) {
        if (!from_rest) break;
        const Index longest = property.is_endless() ? most : std::min(most, property.horizon + 1);
        for (const auto& [known, begin, stop] :
             enactments(spec_, record, scenario, start, end, longest)) {
          for (const auto* duties : {&scenario.convex, &scenario.choices}) {
            for (const compiler::Obligation& duty : *duties) {
              if (duty.times.front().first < stop - begin)
                found.push_back({r, known, begin, stop, &duty, stop, forever, true});
            }
          }
        }
      }
    }
  }
  return found;
}

std::optional<Refutation> Refuter::search(const Property& property, Recall recall) {
  std::vector<Vector>& memories = memories_[recall];
  for (Index o = std::ssize(memories); o < rests_.cols(); ++o) {
    memories.push_back(memory(plant_, o, rests_(0, o), recall));
  }
  const bool needs_ages =
      recall != Recall::none || std::ranges::any_of(property.nodes, [](const compiler::Node& node) {
        return std::ranges::contains(node.comparison.terms, Term::Kind::input, &Term::kind);
      });
  while (needs_ages && ages_.size() < plant_.records->size()) {
    ages_.push_back(admissible_ages(spec_, plant_.records->at(ages_.size())));
  }
  std::vector<Stretch> all = stretches(property);
  const bool needs_rest = !std::ranges::all_of(property.nodes, [](const compiler::Node& node) {
    return ignores_level(node.comparison, true);
  });
  std::optional<Refutation> plainest;
  for (Index rest = 0; rest < (needs_rest ? rests_.rows() : 1); ++rest) {
    std::vector<std::optional<Refutation>> found(all.size());
    auto witness = found.end();
    // In growing waves, so that an early witness saves the rest.
    for (std::size_t done = 0; done < all.size() && witness == found.end(); done = 2 * done + 1) {
      execution_.for_each(std::min(done + 1, all.size() - done), [&](std::size_t k) {
        found[done + k] = Trace(*this, property, all[done + k], rest, recall).refutation();
      });
      witness = std::ranges::find_if(found, [](const auto& one) { return one.has_value(); });
    }
    if (witness == found.end()) return std::nullopt;
    if (!plainest) plainest = *witness;
    // It will most likely serve for the next value too.
    std::swap(all.front(), all[witness - found.begin()]);
  }
  return plainest;
}

std::optional<Refutation> Refuter::operator()(const Property& property) {
  // Memory only excuses rows, and the sure one lies between the others, which are cheap.
  if (!search(property, Recall::none)) return std::nullopt;
  const std::optional<Refutation> found = search(property, Recall::mean);
  return found ? found : search(property, Recall::sure);
}

}  // namespace ltlpc::runtime
