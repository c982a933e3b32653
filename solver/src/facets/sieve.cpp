#include "facets/sieve.hpp"

#include "facets/zonotope.hpp"

namespace ltlpc::solver::facets {

bool Sieve::suits(const Cone& cone) {
  const Sums& sums = cone.sums();
  return cone.dimension() <= most_dimensions && cone.tree().others().size() == sums.sums.size() &&
         std::ranges::all_of(sums.sums, [&](const Sum& sum) { return Zonotope::fits(sums, sum); });
}

Sieve::Sieve(const Cone& cone)
    : sums_(cone.sums()),
      residues_(cone.residues()),
      roundoff_(static_cast<double>(cone.dimension() + sums_.most_terms + 8) * 0x1p-53),
      rows_(row_of(std::ssize(sums_.sums)), cone.dimension()),
      errors_(rows_.rows(), rows_.cols()) {
  const Table<Ball>& table = cone.frame().balls();
  const auto set = [&](Index i, const std::vector<Ball>& row) {
    for (Index k = 0; k < rows_.cols(); ++k) {
      rows_(i, k) = row[k].estimate();
      errors_(i, k) = row[k].rough(0).error + roundoff_ * std::abs(rows_(i, k));
    }
  };
  for (Index i = 0; i < row_of(0); ++i) set(i, sums_.edge(table, i, 0, sums_.shape(i).count() - 1));
  for (Index s = 0; s < std::ssize(sums_.sums); ++s) {
    const Sum& sum = sums_.sums[s];
    set(row_of(s), sums_.row(table, Pick{s, std::vector<Choice>(sum.size())}));
    for (Index j = 0; j < sum.size(); ++j) errors_.row(row_of(s)) += errors_.row(sum.summand(j));
  }
  scales_ = roundoff_ * errors_.rowwise().sum().cwiseMax(1e-300).cwiseInverse();
}

/// Looks for z with own·z = 0 and a·z < 0 for every other inequality a: the walls of the pick's
/// cell, and the picks of other sums. Each slot of the basis holds one of them, or is free.
template <int dimension>
class Sieve::Simplex {
 public:
  Simplex(const Sieve& sieve, Index sum)
      : sieve_(sieve),
        sums_(sieve.sums_),
        sum_(sum),
        sides_(Vector::Zero(sieve.row_of(0))),
        at_z_(sieve.rows_.rows()),
        held_(Square::Zero(size(), size())),
        names_(size(), none),
        picks_(size()),
        weights_(Point::Ones(size())),
        last_picks_(size()) {}

  std::optional<bool> operator()(const Pick& pick) {
    if (!start(pick)) return std::nullopt;
    for (Index round = 0; round < 10 * size(); ++round) {
      Point margins(size());
      for (Index i = 0; i < size(); ++i) {
        margins[i] = names_[i] == own() ? 0 : exact::generic(i);
      }
      z_ = -basis_.lazyProduct(margins);
      if (!take_broken()) return proves_facet() ? std::optional(true) : std::nullopt;
      if (enter_freely()) continue;
      const Index slot = leaving_slot();
      if (slot == none) return proves_redundant() ? std::optional(false) : std::nullopt;
      const double weight = weights_[slot] / values_[slot];
      weights_ -= weight * values_;
      exchange(slot, weight);
    }
    return std::nullopt;
  }

 private:
  static constexpr int room = dimension > 0 ? dimension : most_dimensions;
  using Point = Eigen::Matrix<double, dimension, 1, Eigen::DontAlign, room, 1>;
  using Square = Eigen::Matrix<double, dimension, dimension, Eigen::DontAlign, room, room>;

  static constexpr Index none = -1;

  [[nodiscard]] Index size() const { return dimension > 0 ? dimension : sieve_.rows_.cols(); }
  [[nodiscard]] Index own() const { return sieve_.row_of(sum_); }
  [[nodiscard]] auto view(const Matrix& matrix) const { return matrix.leftCols<dimension>(size()); }
  /// Of the row in a slot, or of the entering one.
  [[nodiscard]] Point error(Index name) const {
    return view(sieve_.errors_).row(name).transpose() * sieve_.scales_[name];
  }
  /// The first summand and the length of each run of a sum.
  [[nodiscard]] std::array<std::pair<Index, Index>, 2> runs(Index s) const {
    const Sum& sum = sums_.sums[s];
    return {{{std::max<Index>(sum.first_step, 0), sum.steps}, {sum.first_start, sum.starts}}};
  }

  /// Holds the pick's own row, and those of the last basis that are independent of it.
  bool start(const Pick& pick) {
    for (Index j = 0; j < std::ssize(pick.choices); ++j) {
      sides_[sums_.sums[sum_].summand(j)] = pick.choices[j] == 0 ? 1 : -1;
    }
    const Square last = held_;
    last_names_.assign(size(), none);
    names_.swap(last_names_);
    picks_.swap(last_picks_);
    basis_.setIdentity(size(), size());
    take_pick(sum_, [&](Index summand) { return sides_[summand] < 0; });
    if (!enter_freely()) return false;
    for (Index i = 0; i < size(); ++i) {
      name_ = last_names_[i];
      if (name_ == none || name_ == own()) continue;
      entering_ = name_ < sieve_.row_of(0) ? wall(name_) : Point(last.col(i));
      std::swap(pick_, last_picks_[i]);
      enter_freely();
    }
    return true;
  }

  [[nodiscard]] Point wall(Index summand) const {
    return view(sieve_.rows_).row(summand).transpose() *
           (sides_[summand] * sieve_.scales_[summand]);
  }

  void take_pick(Index s, const auto& chosen) {
    name_ = sieve_.row_of(s);
    Point row = view(sieve_.rows_).row(name_).transpose();
    pick_.sum = s;
    pick_.choices.resize(sums_.sums[s].size());
    for (Index j = 0; const auto& [first, length] : runs(s)) {
      for (Index i = first; i < first + length; ++i) {
        pick_.choices[j++] = chosen(i);
        row += static_cast<double>(chosen(i)) * view(sieve_.rows_).row(i).transpose();
      }
    }
    entering_ = row * sieve_.scales_[name_];
  }

  void evaluate(Index first, Index length) {
    at_z_.segment(first, length) = view(sieve_.rows_).middleRows(first, length).lazyProduct(z_);
  }

  /// Takes the wall that z lies furthest beyond, or else the pick that it breaks most. If there is
  /// neither, at_z_ has the value of each step and the largest of each sum.
  bool take_broken() {
    double worst = 0;
    name_ = none;
    const auto compare = [&](Index name, double value) {
      const double scaled = value * sieve_.scales_[name];
      name_ = scaled > worst ? name : name_;
      worst = std::max(worst, scaled);
    };
    for (const auto& [first, length] : runs(sum_)) {
      evaluate(first, length);
      for (Index i = first; i < first + length; ++i) compare(i, sides_[i] * at_z_[i]);
    }
    if (name_ != none) {
      entering_ = wall(name_);
      return true;
    }
    const auto [first_step, steps] = runs(sum_)[0];
    evaluate(0, first_step);
    evaluate(first_step + steps, at_z_.size() - first_step - steps);
    for (Index s = 0; s < std::ssize(sums_.sums); ++s) {
      if (s == sum_) continue;
      double& total = at_z_[sieve_.row_of(s)];
      for (const auto& [first, length] : runs(s)) {
        total += at_z_.segment(first, length).cwiseMax(0.0).sum();
      }
      compare(sieve_.row_of(s), total);
    }
    if (name_ == none) return false;
    take_pick(name_ - sieve_.row_of(0), [&](Index summand) { return at_z_[summand] > 0; });
    return true;
  }

  /// Gives the entering row a free slot, unless it depends on the rows that are held.
  bool enter_freely() {
    values_ = basis_.transpose().lazyProduct(entering_);
    noise_ = 4 * basis_.cwiseAbs().transpose().lazyProduct(error(name_));
    Index best = none;
    for (Index i = 0; i < size(); ++i) {
      if (names_[i] != none || !(std::abs(values_[i]) > noise_[i])) continue;
      if (best == none || std::abs(values_[i]) > std::abs(values_[best])) best = i;
    }
    if (best != none) exchange(best, exact::generic(~best));
    return best != none;
  }

  /// The least weight/value over the positive values.
  [[nodiscard]] Index leaving_slot() const {
    Index least = none;
    for (Index i = 0; i < size(); ++i) {
      if (names_[i] == own() || !(values_[i] > noise_[i])) continue;
      if (least == none || weights_[i] * values_[least] < weights_[least] * values_[i]) least = i;
    }
    return least;
  }

  void exchange(Index slot, double weight) {
    const Point taken = basis_.col(slot) * (1 / values_[slot]);
    for (Index i = 0; i < size(); ++i) {
      if (std::abs(values_[i]) <= noise_[i]) continue;
      for (Index k = 0; k < size(); ++k) {
        // What a cancellation leaves would pass for a small entry, and a zero for a pivot.
        const double rest = basis_(k, i) - taken[k] * values_[i];
        basis_(k, i) = std::abs(rest) > 1e-12 * std::abs(basis_(k, i)) ? rest : 0;
      }
    }
    basis_.col(slot) = taken;
    held_.col(slot) = entering_;
    names_[slot] = name_;
    std::swap(picks_[slot], pick_);
    weights_[slot] = weight;
  }

  /// The bounds are themselves rounded, which the factor covers. The limits rule out underflow and
  /// overflow.
  static bool surely_negative(double value, double error) {
    return value < -2 * error - 1e-200 && error < 1e100;
  }

  /// Moving z along one axis puts it exactly on the pick's hyperplane. That move is charged to the
  /// errors, and every other inequality must be strict for all that.
  bool proves_facet() {
    const Point row = held_.col(std::ranges::find(names_, own()) - names_.begin());
    const Point slack = error(own());
    Index k = 0;
    row.cwiseProduct(z_).cwiseAbs().maxCoeff(&k);
    if (!surely_negative(-std::abs(row[k]), 2 * slack[k])) return false;
    Point reach = z_.cwiseAbs();
    const double miss = std::abs(row.dot(z_)) + 2 * slack.dot(reach) + 1e-200;
    reach[k] += 2 * miss / std::abs(row[k]) / sieve_.roundoff_;
    const auto below = [&](Index name, double value) {
      const auto errors = view(sieve_.errors_).row(name);
      return surely_negative(value, errors.dot(reach)) ||
             (name < sieve_.row_of(0) && errors.isZero(0));  // a step of zero makes no wall
    };
    for (const auto& [first, length] : runs(sum_)) {
      for (Index i = first; i < first + length; ++i) {
        if (!below(i, sides_[i] * at_z_[i])) return false;
      }
    }
    for (Index name = sieve_.row_of(0); name < at_z_.size(); ++name) {
      if (name != own() && !below(name, at_z_[name])) return false;
    }
    return true;
  }

  /// If the entering row is a combination λ of those held, negative on all but the pick's own, then
  /// each is zero all over the pick's face (Gordan's theorem). With A those rows and B the basis,
  /// λ = v + e - λR, where v is `values_`, e its error and R = AB - I. If |e| + |v||R| is below
  /// |v|/4 in each entry, then λ is within 2|v|/3 of v. Rows whose v is only noise are left out of
  /// A.
  [[nodiscard]] bool proves_redundant() const {
    const Point sizes = (values_.array().abs() > noise_.array()).select(values_.cwiseAbs(), 0);
    Point slack = error(name_);
    for (Index i = 0; i < size(); ++i) {
      if (sizes[i] == 0) continue;
      if (names_[i] == none || (names_[i] != own() && !(values_[i] < 0))) return false;
      slack += sizes[i] * error(names_[i]);
    }
    const Square residual =
        basis_.transpose().lazyProduct(held_) - Square::Identity(size(), size());
    const Point doubt =
        residual.cwiseAbs().lazyProduct(sizes) + basis_.cwiseAbs().transpose().lazyProduct(slack);
    for (Index i = 0; i < size(); ++i) {
      if (sizes[i] != 0 && !surely_negative(-sizes[i], 4 * doubt[i])) return false;
    }
    // Two independent rows are not both the pick's own under another name.
    const Index used = (sizes.array() != 0).count();
    return used >= 2 && (used == size() || is_spanned(sizes));
  }

  /// Whether the entering row is exactly a combination of those whose size is not 0.
  [[nodiscard]] bool is_spanned(const Point& sizes) const {
    const Table<Residue>& table = sieve_.residues_;
    exact::Echelon<Residue> span(table.columns());
    const auto add = [&](Index name, const Pick& pick) {
      return span.add(name < sieve_.row_of(0) ? sums_.edge(table, name, 0, 1)
                                              : sums_.row(table, pick));
    };
    for (Index i = 0; i < size(); ++i) {
      if (sizes[i] != 0) add(names_[i], picks_[i]);
    }
    return !add(name_, pick_);
  }

  const Sieve& sieve_;
  const Sums& sums_;
  Index sum_;
  /// For each summand of the pick, the sign that turns its step into its wall.
  Vector sides_;
  Point z_ = Point::Zero(size());
  Vector at_z_;
  /// By slot: an inequality, scaled; the vector on which only it is not zero; the row of the sieve
  /// that it comes from, with the pick if that is a sum's; and its dual variable.
  Square held_;
  Square basis_ = held_;
  std::vector<Index> names_;
  std::vector<Pick> picks_;
  Point weights_;
  std::vector<Index> last_names_;
  std::vector<Pick> last_picks_;
  /// The inequality that is to enter, and its values on the basis, which mean nothing below
  /// `noise_`.
  Point entering_ = z_;
  Index name_ = none;
  Pick pick_;
  Point values_ = z_;
  Point noise_ = z_;
};

Sieve::Test Sieve::test(Index sum) const {
  // Loops of a known length make small dimensions twice as quick.
  if (rows_.cols() == 4) return Simplex<4>(*this, sum);
  if (rows_.cols() == 5) return Simplex<5>(*this, sum);
  if (rows_.cols() == 6) return Simplex<6>(*this, sum);
  if (rows_.cols() == 7) return Simplex<7>(*this, sum);
  return Simplex<Eigen::Dynamic>(*this, sum);
}

}  // namespace ltlpc::solver::facets
