#include "decide/drawn_tally.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/sampling.hpp"
#include "ltlpc/solver/statistics.hpp"

namespace ltlpc::runtime {
namespace {

constexpr double usual_error = 2e-3;
constexpr Index first_plants = 2048;
constexpr Index most_drawn = 1 << 22;
/// How often a physical posterior is drawn again, and how many plants at a time.
constexpr int most_redraws = 4;
constexpr Index most_redrawn = 1 << 17;
/// More comparisons than this share one margin, since nobody reads so many.
constexpr Index most_margins = 6;

/// What one lane keeps of its outcomes: a number for each plant, or a column for each draw.
struct Ledger {
  std::vector<double> holds;
  std::vector<double> fails;
  std::vector<double> low;
  std::vector<double> high;
  std::vector<double> scale;
  std::uint64_t work = 0;
  Index undecided = 0;
  std::string obstacle;

  void add(const Outcome& outcome) {
    holds.push_back(outcome.holds);
    fails.push_back(outcome.fails);
    const auto append = [](std::vector<double>& whole, const Matrix& part, bool least) {
      if (part.size() == 0) return;
      const Matrix kept = least ? Matrix(part.colwise().minCoeff()) : part;
      whole.insert(whole.end(), kept.data(), kept.data() + kept.size());
    };
    append(low, outcome.slacks.low, outcome.slacks.low.rows() > most_margins);
    append(high, outcome.slacks.high, outcome.slacks.high.rows() > most_margins);
    append(scale, outcome.slacks.scale, true);
    work += outcome.work;
    if (outcome.obstacle.empty()) return;
    ++undecided;
    obstacle = outcome.obstacle;
  }
};

/// One of the lanes' lists for the first `count` plants of each, one lane after another.
Matrix joined(std::span<const Ledger> ledgers, std::vector<double> Ledger::* list, Index count,
              Index rows) {
  const Index each = std::ssize(ledgers[0].*list) / std::ssize(ledgers[0].holds) * count;
  Matrix all(each, tally_lanes);
  for (Index k = 0; k < tally_lanes; ++k) all.col(k) = Vector::Map((ledgers[k].*list).data(), each);
  return all.reshaped(rows, all.size() / rows);
}

/// `holds` and `fails` have a column for each lane, and are worth this many independent tries.
solver::Mass mass_of(const Matrix& holds, const Matrix& fails, double tries, bool from_chains,
                     double confidence) {
  solver::Mass mass{holds.mean(), fails.mean()};
  const Vector shares = (mass.inside >= mass.outside ? holds : fails).colwise().mean();
  const Vector chains = shares.reshaped(learned::chains, learned::batches_a_chain).rowwise().mean();
  // Chains that stay apart scatter more than their batches show. Other lanes can agree by chance,
  // since Sobol points fix a count to within one.
  const double scatter = solver::replicate_mean(shares).error;
  mass.error = from_chains ? std::max(scatter, solver::replicate_mean(chains).error)
                           : std::hypot(scatter, std::sqrt(0.25 * tally_lanes) / tries);
  // A side of mass 3/n escapes n tries one time in twenty.
  const double unseen = std::min(0.5, 3 / tries);
  if (shares.mean() <= 1 - unseen) return mass;
  const double inside = mass.inside >= mass.outside ? 1 - unseen : unseen;
  return {inside, 1 - inside, 0, true, 1 - unseen > confidence};
}

double quantile_of(Vector values, double probability) {
  const auto place =
      values.begin() + static_cast<Index>(probability * static_cast<double>(values.size()));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::array<double, 3> quantiles_of(const Vector& low, const Vector& high) {
  return {quantile_of(low, 0.05), quantile_of((low + high) / 2, 0.5), quantile_of(high, 0.95)};
}

void add_margins(std::span<const Ledger> ledgers, Index count, std::span<const std::size_t> nodes,
                 double confidence, Numbers& numbers, Vector* least_slacks) {
  const Index rows = std::ssize(nodes) > most_margins ? 1 : std::ssize(nodes);
  const Matrix low = joined(ledgers, &Ledger::low, count, rows);
  const Matrix high = joined(ledgers, &Ledger::high, count, rows);
  if (least_slacks != nullptr) *least_slacks = low.colwise().minCoeff();
  numbers.margin = quantiles_of(low.colwise().minCoeff(), high.colwise().minCoeff());
  for (Index k = 0; k < rows && rows == std::ssize(nodes); ++k) {
    numbers.margins.push_back({nodes[k], quantiles_of(low.row(k), high.row(k))});
  }
  if (ledgers[0].scale.empty()) return;
  const double scale =
      quantile_of(joined(ledgers, &Ledger::scale, count, 1).row(0), 1 - confidence);
  if (scale < learned::never) numbers.input_scale = scale;
}

/// The plants that a posterior has to offer, some at a time. A physical one can draw more.
class Supply {
 public:
  Supply(const Identified& plant, const solver::Execution& execution)
      : plant_(plant), execution_(execution) {
    end = plant.is_learned() ? size() : std::min(size(), first_plants);
  }

  [[nodiscard]] const Identified& source() const { return larger_ ? *larger_ : plant_; }
  /// From now on it offers its only plant again and again.
  void repeat() {
    repeats_ = true;
    end = first_plants;
  }
  [[nodiscard]] Index number(Index k) const { return repeats_ ? 0 : k; }
  /// The independent tries that one of its plants is worth.
  [[nodiscard]] double worth() const {
    if (is_endless()) return 1;
    const double tries = std::ranges::min(source().blocks, {}, &Identified::Block::tries).tries;
    return std::min(1.0, tries / static_cast<double>(size()));
  }

  /// Moves on to about so many more, if there are any.
  bool next(double wanted) {
    const Index more =
        static_cast<Index>(std::clamp<double>(wanted, first_plants, most_redrawn)) / 128 * 128;
    if (end == size()) {
      const auto& redraw = plant_.blocks.front().redraw;
      if (is_endless() || !redraw || redraws_++ == most_redraws) return false;
      execution_.seed = solver::subseed(execution_.seed, 1);
      larger_ = {.blocks = {redraw(more, execution_)}};
      if (size() < more) redraws_ = most_redraws;
      end = 0;
    }
    begin = end;
    end = is_endless() ? std::min(size(), 2 * end) : size();
    return begin < end;
  }

  Index begin = 0;
  Index end = 0;

 private:
  [[nodiscard]] bool is_endless() const { return repeats_ || !plant_.is_sample(); }
  [[nodiscard]] Index size() const {
    return is_endless() ? most_drawn : std::ssize(source().blocks.front().members);
  }

  const Identified& plant_;
  solver::Execution execution_;
  std::optional<Identified> larger_;
  int redraws_ = 0;
  bool repeats_ = false;
};

}  // namespace

Numbers tally(const Identified& plant, const VerifyOptions& options,
              std::span<const std::size_t> nodes, Sampling& sampling, const Judge& judge,
              Vector* least_slacks) {
  const double asked = options.error.value_or(usual_error);
  const bool learned = plant.is_learned();
  // Where there is a margin, more draws of one plant's linear parameters cost little.
  const Index draws = learned && !nodes.empty() ? 4 : 1;
  Supply supply(plant, options.execution);
  std::vector<Ledger> ledgers(tally_lanes);
  Numbers numbers;
  // With no curve, a plant counts for neither side only if it was not followed to its end.
  if (!learned) numbers.neither = Cause::budget;
  Index count = 0;
  if (plant.is_sample() && supply.end == 1) {
    const Outcome only = judge({plant, 0, 1, options.execution.seed}, 0);
    if (only.is_random) {
      supply.repeat();
    } else {
      for (Ledger& ledger : ledgers) ledger.add(only);
      numbers.mass = {only.holds, only.fails};
      count = 1;
    }
  }
  for (double tries = 0; supply.end > 1;) {
    options.execution.for_each(tally_lanes, [&](std::size_t lane) {
      Ledger& ledger = ledgers[lane];
      for (Index k = supply.begin + static_cast<Index>(lane); k < supply.end; k += tally_lanes) {
        if (!ledger.holds.empty() && ledger.work >= options.budget / tally_lanes) break;
        ledger.add(judge({supply.source(), supply.number(k), draws, options.execution.seed}, lane));
      }
    });
    const Index before = count;
    const Index offered = count += (supply.end - supply.begin) / tally_lanes;
    for (const Ledger& ledger : ledgers) count = std::min(count, std::ssize(ledger.holds));
    const auto added = static_cast<double>((count - before) * tally_lanes);
    // A chain's tries are spread over all its plants.
    tries += learned ? std::min(added, supply.worth() * static_cast<double>(supply.end))
                     : added * supply.worth();
    const solver::Mass& mass = numbers.mass =
        mass_of(joined(ledgers, &Ledger::holds, count, count),
                joined(ledgers, &Ledger::fails, count, count), tries, learned, options.confidence);
    const double excess =
        mass.bound ? 3 / tries / std::min(asked, 1 - options.confidence) : mass.error / asked;
    sampling.cut_short = learned ? count < offered : excess > 1;
    if (!sampling.cut_short || count < offered) break;
    options.execution.report("deciding plants", std::pow(excess, -2));
    const double growth = 1.3 * (mass.bound ? excess : std::pow(excess, 1.7));
    if (!supply.next((growth - 1) * static_cast<double>(count * tally_lanes))) break;
  }
  sampling.plants = count * tally_lanes;
  for (const Ledger& ledger : ledgers) {
    sampling.undecided = std::min(sampling.plants, sampling.undecided + ledger.undecided);
    sampling.obstacle = std::max(sampling.obstacle, ledger.obstacle);
  }
  if (sampling.cut_short || sampling.undecided > 0) numbers.mass.converged = false;
  if (!nodes.empty()) add_margins(ledgers, count, nodes, options.confidence, numbers, least_slacks);
  return numbers;
}

}  // namespace ltlpc::runtime
