#include "facets/listing.hpp"

#include <fmt/format.h>

#include <atomic>
#include <numeric>
#include <set>
#include <unordered_set>

#include "facets/interior.hpp"
#include "facets/sieve.hpp"
#include "facets/walk.hpp"
#include "facets/zonotope.hpp"

namespace ltlpc::solver::facets {
namespace {

/// Up to this many picks of a sum are tried one by one, whether or not they are vertices.
constexpr double few = 16;

/// What is known of one sum.
struct Plan {
  Index sum = 0;
  /// At least its number of vertices.
  double bound = 0;
  std::optional<Zonotope> zonotope;
  /// Every vertex is a facet.
  bool whole = false;
};

/// Only the exact search finds facets that another sum may have too.
enum class Status { redundant, facet, maybe_shared };

/// The facets that one thread found. Those that another sum may repeat come with keys.
struct Harvest {
  std::vector<double> rows;
  std::vector<double> shared;
  std::vector<std::uint64_t> keys;
};

class Lister {
 public:
  Lister(const Cone& cone, const DescribeOptions& options)
      : cone_(cone), sums_(cone.sums()), options_(options), width_(cone.residues().columns()) {}

  RowStore run() && {
    make_plans();
    check_whole_sums();
    rounder_.emplace(cone_);
    double candidates = 0;
    double largest = 0;
    for (const Plan& plan : plans_) {
      if (!plan.whole) candidates += plan.bound;
      if (!plan.whole) largest = std::max(largest, plan.bound);
    }
    const double sifting = candidates * work_per_candidate();
    if (sifting < Budget::glance / 2) return sift();
    const double allowed = Budget::for_facets(options_.max_facets);
    const bool can_sift = largest <= limit() && sifting < allowed;
    if (can_sift && std::ranges::any_of(plans_, &Plan::whole)) return sift();
    try {
      return walk(can_sift ? sifting * usual_share() / 3 : allowed);
    } catch (const Budget::Exhausted&) {
      if (!can_sift) throw too_many();
    }
    return sift();
  }

 private:
  /// Judges and keeps the picks of a zonotope.
  class Pairs : public VertexVisitor {
   public:
    Pairs(const Lister& lister, const Plan& plan, Harvest& harvest)
        : lister_(lister),
          plan_(plan),
          harvest_(harvest),
          first_(*lister.rounder_, plan.zonotope->base()),
          second_(first_),
          first_test_(lister.quick_test(plan)),
          second_test_(first_test_) {}

    void choose(Index j, Choice choice) override {
      first_.choose(j, choice);
      second_.choose(j, static_cast<Choice>(1 - choice));
    }
    void visit() override {
      Status status = lister_.judge(plan_, first_.pick(), first_test_);
      lister_.keep(status, first_, harvest_);
      if (!lister_.symmetric_) status = lister_.judge(plan_, second_.pick(), second_test_);
      lister_.keep(status, second_, harvest_);
    }

   private:
    const Lister& lister_;
    const Plan& plan_;
    Harvest& harvest_;
    Rounder::RunningSum first_;
    Rounder::RunningSum second_;
    Sieve::Test first_test_;
    Sieve::Test second_test_;
  };

  [[nodiscard]] double limit() const { return static_cast<double>(options_.max_facets); }

  [[nodiscard]] LimitError too_many() const {
    double total = 0;
    for (const Plan& plan : plans_) total += plan.bound;
    return too_many_facets(total, options_.max_facets);
  }

  [[nodiscard]] double work_per_candidate() const {
    const auto dimension = static_cast<double>(cone_.dimension());
    const auto rows = static_cast<double>(cone_.residues().rows() + std::ssize(sums_.summands));
    return (dimension + 2) * (rows + 25 * dimension * dimension);
  }

  /// The part of that work which is left as a rule, by the sieve or by the tree of rows.
  [[nodiscard]] double usual_share() const {
    if (Sieve::suits(cone_)) return 0.05;
    const auto outside = static_cast<double>(cone_.tree().others().size());
    return std::max(0.02, outside / static_cast<double>(sums_.sums.size()));
  }

  /// Looks closer at the sums, as long as that takes no more than a glance.
  void make_plans() {
    Budget budget(Budget::glance);
    for (Index s = 1; s < std::ssize(sums_.sums); ++s) {
      plans_.push_back({s, most_vertices(sums_, sums_.sums[s], cone_.dimension())});
    }
    const auto large = [&](const Plan& plan) { return sums_.picks(sums_.sums[plan.sum]) > few; };
    const bool many = std::ranges::count_if(plans_, large) > 64;
    for (Plan& plan : plans_) {
      if (!large(plan) || (many && budget.left() < 0)) continue;
      try {
        if (Zonotope::fits(sums_, sums_.sums[plan.sum])) {
          plan.bound = plan.zonotope.emplace(cone_, plan.sum).most_vertices();
          budget.spend(static_cast<double>(sums_.sums[plan.sum].size() * (200 + width_ * width_)));
        }
      } catch (const Budget::Exhausted&) {
        continue;
      }
    }
    Budget tests(Budget::glance / 2);
    try {
      for (Plan& plan : plans_) {
        if (!many && large(plan)) plan.whole = every_vertex_is_a_facet(cone_, plan.sum, tests);
      }
    } catch (const Budget::Exhausted&) {
      return;  // the rest are sifted
    }
  }

  /// Refuses at once if the sums whose vertices are all facets have too many.
  void check_whole_sums() {
    double total = 0;
    for (const Plan& plan : plans_) total += plan.whole ? plan.bound : 0;
    if (total <= limit()) return;
    total = 0;
    for (Plan& plan : plans_) {
      if (!plan.whole) continue;
      // Only a degenerate zonotope has fewer than its bound, and seldom by much.
      const bool hopeless = plan.bound > 1000 * std::max(limit(), 1e3);
      const std::optional<double> count =
          plan.zonotope && !hopeless
              ? plan.zonotope->count_vertices(std::max<Index>(options_.max_facets, 500'000))
              : std::nullopt;
      plan.whole = plan.zonotope.has_value();
      plan.bound = count.value_or(plan.bound);
      total += plan.whole ? plan.bound : 0;
    }
    // One vertex of each may be a constant, and no facet.
    if (total > limit() + static_cast<double>(plans_.size())) throw too_many();
  }

  void check_count(Index facets) const {
    if (facets > options_.max_facets) throw too_many();
  }

  [[nodiscard]] Sieve::Test quick_test(const Plan& plan) const {
    return sieve_ && !plan.whole ? sieve_->test(plan.sum) : nullptr;
  }

  [[nodiscard]] Status judge(const Plan& plan, const Pick& pick, const Sieve::Test& test) const {
    if (plan.whole) return Status::facet;
    if (const std::optional<bool> known = test ? test(pick) : std::nullopt) {
      return *known ? Status::facet : Status::redundant;
    }
    Budget budget(Budget::for_facets(options_.max_facets));
    return is_facet(cone_, pick, budget) ? Status::maybe_shared : Status::redundant;
  }

  void take(const Plan& plan, const Pick& pick, Harvest& harvest) const {
    const Status status = judge(plan, pick, nullptr);
    if (status != Status::redundant) keep(status, Rounder::RunningSum(*rounder_, pick), harvest);
  }

  void keep(Status status, const Rounder::RunningSum& running, Harvest& harvest) const {
    if (status == Status::facet) running.append_to(harvest.rows);
    if (status != Status::maybe_shared) return;
    const std::size_t before = harvest.shared.size();
    running.append_to(harvest.shared);
    if (harvest.shared.size() == before) return;
    harvest.keys.push_back(exact::direction_key(sums_.row(cone_.residues(), running.pick())));
  }

  /// Tries every way to finish a pick, depth first, dropping choices that lead to no vertex.
  void descend(const Plan& plan, Pick& pick, Harvest& harvest) const {
    const Sum& sum = sums_.sums[plan.sum];
    const Index j = std::ssize(pick.choices);
    if (j == sum.size()) return take(plan, pick, harvest);
    Budget budget(Budget::for_facets(options_.max_facets));
    const bool prune = plan.whole || sums_.picks(sum, j + 1) > 2;
    for (Index choice = 0; choice < sums_.shape(sum.summand(j)).count(); ++choice) {
      pick.choices.push_back(static_cast<Choice>(choice));
      if (!prune || starts_a_vertex(cone_, pick, budget)) descend(plan, pick, harvest);
      pick.choices.pop_back();
    }
  }

  [[nodiscard]] Harvest harvest(const Plan& plan, Index part) const {
    Harvest found;
    if (!plan.zonotope) {
      Pick pick{plan.sum};
      descend(plan, pick, found);
    } else if (plan.zonotope->is_point()) {
      take(plan, plan.zonotope->base(), found);
    } else {
      Pairs pairs(*this, plan, found);
      plan.zonotope->visit(part, pairs);
    }
    found.rows.shrink_to_fit();
    return found;
  }

  /// Whether each sum is the same at -x as at x. Opposite vertices are then facets together.
  [[nodiscard]] bool is_symmetric() const {
    const auto centred = [](const Shape& shape) {
      const Table<Residue>& ends = shape.vertices<Residue>();
      return shape.width() == 1 && ends(0, 0) == -ends(shape.count() - 1, 0);
    };
    return std::ranges::all_of(sums_.shapes, centred) &&
           std::ranges::all_of(plans_, [&](const Plan& plan) { return is_polar(cone_, plan.sum); });
  }

  RowStore sift() {
    if (!std::ranges::all_of(plans_, &Plan::whole) && Sieve::suits(cone_)) sieve_.emplace(cone_);
    symmetric_ = sieve_ && is_symmetric();
    std::vector<std::pair<const Plan*, Index>> tasks;
    for (Plan& plan : plans_) {
      if (plan.zonotope) plan.zonotope->prepare();
      const Index parts = plan.zonotope ? std::max<Index>(plan.zonotope->parts(), 1) : 1;
      for (Index part = 0; part < parts; ++part) tasks.emplace_back(&plan, part);
    }
    std::vector<Harvest> harvests(tasks.size());
    std::atomic<Index> done = 0;
    std::atomic<Index> rows = 0;
    execution_for(tasks.size()).for_each(tasks.size(), [&](std::size_t i) {
      harvests[i] = harvest(*tasks[i].first, tasks[i].second);
      rows += std::ssize(harvests[i].rows) / width_ + std::ssize(harvests[i].keys);
      check_count(rows / 4);  // some may be repeats
      options_.execution.report("facets",
                                static_cast<double>(++done) / static_cast<double>(tasks.size()));
    });
    RowStore store(width_);
    std::unordered_set<std::uint64_t> seen;
    for (Harvest& found : harvests) {
      for (Index i = 0; i < std::ssize(found.keys); ++i) {
        if (!seen.insert(found.keys[i]).second) continue;
        found.rows.append_range(std::span(found.shared).subspan(i * width_, width_));
      }
      found.shared = std::vector<double>();
      store.add(std::move(found.rows));
    }
    check_count(store.size());
    return store;
  }

  /// Starting threads takes longer than a small job.
  [[nodiscard]] Execution execution_for(std::size_t tasks) const {
    double work = 0;
    for (const Plan& plan : plans_) work += plan.bound * (plan.whole ? 50 : work_per_candidate());
    Execution execution = options_.execution;
    if (work < 1e6 || tasks < 2) execution.threads = 1;
    return execution;
  }

  /// Gives up once the facets that wait would use up the allowance; or, after a glance, on meeting
  /// a sum that may alone have too many.
  [[nodiscard]] RowStore walk(double allowed) const {
    Budget budget(allowed);
    Walk walk(cone_, false, budget);
    RowStore store(width_);
    std::set<Index> met;
    double bound = 0;
    bool oversized = false;
    while (!walk.finished()) {
      std::vector<double> rows;
      for (Walk::Stop& stop : walk.advance(options_.execution, Budget::glance)) {
        if (stop.pick.sum != Sums::horizon && met.insert(stop.pick.sum).second) {
          bound += plans_[stop.pick.sum - 1].bound;
          oversized = oversized || plans_[stop.pick.sum - 1].bound > limit();
        }
        Rounder::RunningSum(*rounder_, std::move(stop.pick)).append_to(rows);
      }
      store.add(std::move(rows));
      check_count(store.size());
      if (oversized && budget.spent() > Budget::glance) throw too_many();
      const auto waiting = static_cast<double>(walk.found() - walk.visited());
      if (waiting * budget.spent() > static_cast<double>(walk.visited()) * budget.left())
        throw Budget::Exhausted();
      options_.execution.report("facets", static_cast<double>(walk.visited()) /
                                              std::max(bound, static_cast<double>(walk.found())));
    }
    return store;
  }

  const Cone& cone_;
  const Sums& sums_;
  const DescribeOptions& options_;
  Index width_;
  /// One for each sum but the horizon.
  std::vector<Plan> plans_;
  std::optional<Rounder> rounder_;
  std::optional<Sieve> sieve_;
  bool symmetric_ = false;
};

}  // namespace

double most_vertices(const Sums& sums, const Sum& sum, Index dimension) {
  // The hyperplanes normal to all edges cut the space finer than the vertices do.
  const auto edges = [&](Index first, Index last) {
    Index total = 0;
    for (Index j = first; j < last; ++j) {
      const Index count = sums.shape(sum.summand(j)).count();
      total += std::min(count * (count - 1) / 2,
                        sums.shape(sum.summand(j)).width() == 2 ? count : count * count);
    }
    return total;
  };
  const Index steps = edges(0, sum.steps);
  return std::min({sums.picks(sum), most_cells(steps + edges(sum.steps, sum.size()), dimension),
                   most_cells(steps, dimension) * sums.picks(sum, sum.steps)});
}

LimitError too_many_facets(double bound, Index max_facets) {
  const std::string count =
      bound < 1e12 ? fmt::format("{:.0f}", bound) : fmt::format("{:.2g}", std::min(bound, 1e300));
  if (bound <= static_cast<double>(max_facets)) {
    return LimitError{
        fmt::format("sorting out up to {} facets is more work than the limit of {} facets "
                    "(--max-facets) allows",
                    count, max_facets)};
  }
  return LimitError{fmt::format("the set has up to {} facets, past the limit of {} (--max-facets)",
                                count, max_facets)};
}

RowStore list_facets(const Cone& cone, const DescribeOptions& options) {
  if (cone.dimension() == 1) return RowStore(cone.residues().columns());
  return Lister(cone, options).run();
}

}  // namespace ltlpc::solver::facets
