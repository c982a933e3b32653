#include "facets/outline.hpp"

#include <algorithm>
#include <bit>
#include <boost/dynamic_bitset.hpp>
#include <iterator>

#include "exact/dual_basis.hpp"
#include "facets/interior.hpp"

namespace ltlpc::solver::facets {
namespace {

template <class T>
using Point = std::vector<T>;

template <class T>
T dot(const Point<T>& a, const Point<T>& b) {
  using exact::dot;
  return dot(std::span<const T>(a), std::span<const T>(b));
}

/// (row·b)·a - (row·a)·b, which is on the row's hyperplane, scaled to a size of about 1.
template <class T>
Point<T> meet(const Point<T>& a, const T& row_a, const Point<T>& b, const T& row_b) {
  Point<T> z(a.size());
  for (std::size_t k = 0; k < z.size(); ++k) z[k] = row_b * a[k] - row_a * b[k];
  const T scale = T::power_of_two(-exact::largest_exponent(z));
  for (T& x : z) x = x * scale;
  return z;
}

/// The double description method within one facet's hyperplane. It asks for a cut only when one of
/// its rays lies outside the cone, so it meets few besides those that bound the facet.
template <class T>
class Outliner {
 public:
  Outliner(const System<T>& system, const Pick& facet)
      : system_(system),
        facet_(facet),
        around_(system.cone.tree().around(facet)),
        row_(system.row(facet)),
        hyperplane_(system.dimension()),
        line_(0),
        probe_(system),
        beyond_(system) {}

  Outline run() && {
    start();
    for (std::size_t inside = 0; inside < rays_.size();) {
      probe_.move_to(rays_[inside].z);
      if (std::optional<Cut> cut = probe_.broken_near(facet_, around_)) {
        add(std::move(*cut));
        slice(inside);
      } else {
        ++inside;
      }
    }
    Outline result;
    for (const Index cut : ridges()) result.neighbours.push_back(across(cut));
    for (Ray& ray : rays_)
      result.rays.push_back({exact::direction_key(ray.z), std::move(ray.tight)});
    result.cuts = std::move(cuts_);
    return result;
  }

 private:
  using Basis = exact::DualBasis<T>;

  struct Ray {
    Point<T> z;
    std::vector<Index> tight;
    /// Bit i is set if some tight cut is i modulo 64. That rules out most pairs at once.
    std::uint64_t mask = 0;
    /// Of the newest cut.
    T value;
    int side = 0;

    void touch(Index cut) {
      tight.push_back(cut);
      mask |= std::uint64_t{1} << cut % 64;
    }
  };

  void add(Cut cut) {
    rows_.push_back(system_.row(cut));
    cuts_.push_back(std::move(cut));
  }

  static Point<T> opposite(std::span<const T> z) {
    Point<T> result(z.size());
    std::ranges::transform(z, result.begin(), std::negate());
    return result;
  }

  /// Finds a simplicial cone around the facet. The cone holds no line, so each line meets a cut.
  void start() {
    hyperplane_.confine(row_);
    Basis basis = hyperplane_;
    std::vector<Index> slots;
    for (Index free = basis.first_free(); free != Basis::none; free = basis.first_free()) {
      system_.spend(4 * system_.dimension());
      probe_.move_to(basis[free]);
      std::optional<Cut> cut = probe_.broken_near(facet_, around_);
      if (!cut) {
        probe_.move_to(opposite(basis[free]));
        cut = probe_.broken_near(facet_, around_);
      }
      add(std::move(cut.value()));
      slots.push_back(basis.add(rows_.back()));
    }
    for (Index cut = 0; cut < std::ssize(slots); ++cut) {
      Ray& ray = rays_.emplace_back(opposite(basis[slots[cut]]));
      for (Index other = 0; other < std::ssize(slots); ++other) {
        if (other != cut) ray.touch(other);
      }
    }
  }

  /// Applies the newest cut. The first `inside` rays are in the cone, and keep their places.
  void slice(std::size_t inside) {
    const Index cut = std::ssize(cuts_) - 1;
    system_.spend(std::ssize(rays_));
    for (std::size_t r = 0; r < rays_.size(); ++r) {
      const T& value = rays_[r].value = dot(rows_.back(), rays_[r].z);
      rays_[r].side = r < inside ? -static_cast<int>(!value.is_zero()) : value.sign();
    }
    for (const Ray& out : std::span(rays_).subspan(inside)) {
      if (out.side <= 0) continue;
      system_.budget.spend(static_cast<double>(rays_.size()));
      for (const Ray& in : rays_) {
        if (in.side >= 0 || !adjacent(out, in, common_)) continue;
        Ray& ray = fresh_.emplace_back(meet(in.z, in.value, out.z, out.value));
        ray.tight.reserve(common_.size() + 2);
        for (const Index shared : common_) ray.touch(shared);
        ray.touch(cut);
        sharpen(ray);
      }
    }
    for (Ray& ray : rays_) {
      if (ray.side == 0) ray.touch(cut);
    }
    std::erase_if(rays_, [](const Ray& ray) { return ray.side > 0; });
    std::ranges::move(fresh_, std::back_inserter(rays_));
    fresh_.clear();
  }

  /// Two rays are adjacent when no third is on all the cuts that they have in `common`.
  bool adjacent(const Ray& a, const Ray& b, std::vector<Index>& common) const {
    if (std::ssize(a.tight) - std::popcount(a.mask & ~b.mask) < system_.dimension() - 3)
      return false;
    common.clear();
    std::ranges::set_intersection(a.tight, b.tight, std::back_inserter(common));
    system_.budget.spend(static_cast<double>(a.tight.size()));
    if (std::ssize(common) < system_.dimension() - 3) return false;
    // At a ray on no more cuts than it needs, they are independent.
    if (std::min(std::ssize(a.tight), std::ssize(b.tight)) == system_.dimension() - 2) return true;
    system_.budget.spend(static_cast<double>(rays_.size()));
    return std::ranges::none_of(rays_, [&](const Ray& other) {
      return &other != &a && &other != &b && std::ranges::includes(other.tight, common);
    });
  }

  /// Error bounds grow from each generation of rays to the next. Once they are large, solves for
  /// the ray afresh from its cuts.
  void sharpen(Ray& ray) {
    system_.spend(3);
    const auto blurred = [](const T& x) { return !x.is_zero() && !(x.certainty() > T::sharp); };
    if (std::ranges::none_of(ray.z, blurred)) return;
    system_.spend(2 * system_.dimension() * system_.dimension());
    line_ = hyperplane_;
    for (auto cut = ray.tight.begin(); line_.size() > 1; ++cut) line_.confine(rows_[*cut]);
    const std::span<const T> z = line_[0];
    const Index k = std::ranges::max_element(ray.z, {}, &T::certainty) - ray.z.begin();
    ray.z = z[k].sign() == ray.z[k].sign() ? Point<T>(z.begin(), z.end()) : opposite(z);
  }

  /// One cut for each ridge: those whose rays are not among another's.
  [[nodiscard]] std::vector<Index> ridges() const {
    std::vector on(cuts_.size(), boost::dynamic_bitset<>(rays_.size()));
    for (std::size_t r = 0; r < rays_.size(); ++r) {
      for (const Index cut : rays_[r].tight) on[cut].set(r);
    }
    system_.budget.spend(static_cast<double>(on.size() * on.size()));
    std::vector<Index> found;
    for (Index cut = 0; cut < std::ssize(on); ++cut) {
      bool covered = false;
      for (Index other = 0; other < std::ssize(on) && !covered; ++other) {
        covered =
            other > cut ? on[cut].is_subset_of(on[other]) : on[cut].is_proper_subset_of(on[other]);
      }
      if (!covered) found.push_back(cut);
    }
    return found;
  }

  /// The facet on the other side of a cut's ridge.
  Facet across(Index cut) {
    Point<T> ridge(system_.dimension());
    const Point<T>* off_ridge = nullptr;
    for (const Ray& ray : rays_) {
      if (!std::ranges::binary_search(ray.tight, cut)) {
        off_ridge = &ray.z;
        continue;
      }
      for (std::size_t k = 0; k < ridge.size(); ++k) ridge[k] = ridge[k] + ray.z[k];
    }
    probe_.move_to(ridge);
    std::vector<Index> tight{facet_.sum};
    probe_.for_close_sums(facet_.sum, [&](Index sum, const T& total) {
      if (total.is_zero()) tight.push_back(sum);
    });

    Pick pick = cuts_[cut].pick;
    Point<T> row = rows_[cut];
    if (const Cut& wall = cuts_[cut]; wall.summand >= 0) {
      pick = facet_;
      pick.choices[system_.sums.sums[pick.sum].place_of(wall.summand)] = wall.to;
      for (std::size_t k = 0; k < row.size(); ++k) row[k] = row[k] + row_[k];
    }
    if (picks_through_ridge(tight) > 2) rotate(tight, opposite(*off_ridge), pick, row);
    return {std::move(pick), exact::direction_key(row)};
  }

  /// A number that is 2 only if just two picks of these sums are zero where the probe stands.
  Index picks_through_ridge(const std::vector<Index>& tight) {
    Index count = std::ssize(tight);
    for (auto s = tight.begin(); s != tight.end() && count <= 2; ++s) {
      const Sum& sum = system_.sums.sums[*s];
      for (Index j = 0; j < sum.size(); ++j) {
        const Index summand = sum.summand(j);
        const Index best = *s == facet_.sum ? facet_.choices[j] : probe_.best(summand);
        for (Index other = 0; other < system_.sums.shape(summand).count(); ++other) {
          if (other != best && probe_.tied(summand, best, other)) ++count;
        }
      }
    }
    return count;
  }

  /// Of the picks that are zero on the ridge, the neighbour is the one turned furthest from this
  /// facet. Starting from one of them, takes any that cuts into its hyperplane, until none does.
  void rotate(const std::vector<Index>& tight, const Point<T>& outward, Pick& pick, Point<T>& row) {
    Point<T> inward(system_.dimension());
    const Index k = std::ranges::max_element(row_, {}, &T::certainty) - row_.begin();
    inward[k] = T(static_cast<double>(-row_[k].sign()));
    for (bool turned = true; turned;) {
      const Point<T> z = meet(inward, dot(row, inward), outward, dot(row, outward));
      beyond_.move_to(z);
      turned = std::ranges::any_of(tight, [&](Index sum) {
        Pick other = probe_.best_pick(sum, &beyond_);
        Point<T> other_row = system_.row(other);
        if (dot(other_row, z).sign() <= 0) return false;
        pick = std::move(other);
        row = std::move(other_row);
        return true;
      });
    }
  }

  System<T> system_;
  const Pick& facet_;
  std::vector<Index> around_;
  Point<T> row_;
  Basis hyperplane_;
  Basis line_;
  Probe<T> probe_;
  Probe<T> beyond_;
  std::vector<Cut> cuts_;
  std::vector<Point<T>> rows_;
  std::vector<Ray> rays_;
  std::vector<Ray> fresh_;
  std::vector<Index> common_;
};

/// Where a line in general position, parallel to an interior ray, enters the cone.
template <class T>
Facet shoot(const System<T>& system) {
  const Point<T> inward = interior_point(system);
  Point<T> through;
  for (Index k = 0; k < system.dimension(); ++k) through.emplace_back(exact::generic(~k));
  Probe<T> probe(system);
  for (Pick pick{Sums::horizon};;) {
    const Point<T> row = system.row(pick);
    probe.move_to(meet(inward, dot(row, inward), through, dot(row, through)));
    std::optional<Cut> cut = probe.broken_pick();
    if (!cut) return {std::move(pick), exact::direction_key(row)};
    pick = std::move(cut->pick);
  }
}

}  // namespace

Facet first_facet(const Cone& cone, Budget& budget) {
  return ask(cone, budget, [](const auto& system) { return shoot(system); });
}

Outline outline(const Cone& cone, const Pick& facet, Budget& budget) {
  return ask(cone, budget, [&](const auto& system) { return Outliner(system, facet).run(); });
}

}  // namespace ltlpc::solver::facets
