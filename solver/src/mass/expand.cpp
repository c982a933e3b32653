#include "mass/expand.hpp"

#include <algorithm>
#include <array>

namespace ltlpc::solver {
namespace {

using Factor = Polytope::Factor;

bool is_constant(const AffineView& f) { return (f.tail(f.size() - 1).array() == 0).all(); }
bool is_interval(const Factor& f) { return f.axes.size() == 1 && f.vertices.rows() == 2; }
bool is_polygon(const Factor& f) { return f.vertices.rows() > 1 && !is_interval(f); }

/// True only if the factor holds the origin, so that its support is never negative.
bool holds_origin(const Factor& f) {
  if (is_interval(f)) return f.vertices.minCoeff() <= 0 && f.vertices.maxCoeff() >= 0;
  return (f.vertices.array() == 0).rowwise().all().any();
}

/// Below this share of its terms, a sum would be lost in the rounding of midpoint and radius.
constexpr double slight = 1e-3;

/// Whether the origin is at an end of the interval, or nearly.
bool is_one_sided(const Factor& f) {
  return is_interval(f) &&
         f.vertices.cwiseAbs().minCoeff() < slight * f.vertices.cwiseAbs().maxCoeff();
}

/// One factor's support in the direction sign·v, where v is given by consecutive rows.
struct Term {
  const Factor& factor;
  const Rows& rows;
  Index first;

  [[nodiscard]] auto row(std::size_t k) const { return rows.row(first + factor.axes[k]); }
  [[nodiscard]] bool constant() const {
    for (std::size_t k = 0; k < factor.axes.size(); ++k) {
      if (!is_constant(row(k))) return false;
    }
    return true;
  }
  [[nodiscard]] bool affine() const { return factor.vertices.rows() == 1 || constant(); }
  /// About how large it is near the origin.
  [[nodiscard]] double size() const {
    double sum = 0;
    for (std::size_t k = 0; k < factor.axes.size(); ++k) sum += row(k).cwiseAbs().sum();
    return sum * factor.vertices.cwiseAbs().maxCoeff();
  }
  /// sign·v at each vertex.
  void vertices(int sign, Rows& result) const {
    result.setZero(factor.vertices.rows(), rows.cols());
    for (Index vertex = 0; vertex < result.rows(); ++vertex) {
      for (std::size_t k = 0; k < factor.axes.size(); ++k) {
        result.row(vertex) += sign * factor.vertices(vertex, static_cast<Index>(k)) * row(k);
      }
    }
  }
};

/// A bound is pinned when it reads "a sum of terms that are never negative is at most 0", as when
/// rest is on the edge of the input range. Its slack is then exactly 0 on a set with volume, and
/// the smallest term counts as much as the largest, so no rounding may touch it. The same goes for
/// a bound that is nearly pinned, such as by an initial state that has died away.
class Expander {
 public:
  Expander(const SupportSet& set, const SupportSet::Chain& chain, const ChainRows& rows, Body& body)
      : set_(set), chain_(chain), rows_(rows), body_(body), fixed_(rows.bounds.cols()) {}

  void run(Keep keep) {
    find_pinned();
    const bool any_pinned = std::ranges::contains(pinned_, true);
    skip_pinned_ = keep == Keep::points;
    by_vertices_ = by_vertices_ || (any_pinned && !skip_pinned_);
    if (by_vertices_ || std::ranges::any_of(set_.step_set.factors, is_polygon)) {
      write({1});
      write({-1});
    } else {
      write({1, -1});
    }
    if (any_pinned && skip_pinned_) {
      write_pinned(1);
      write_pinned(-1);
    }
  }

 private:
  [[nodiscard]] static std::size_t side(int sign) { return sign > 0 ? 0 : 1; }
  [[nodiscard]] Index fixed_row(std::size_t bound) const {
    return static_cast<Index>(bound) * (1 + starts_);
  }

  /// Visits the terms of the steps from `step` up to a bound's length, and advances `step`.
  template <class Visit>
  void each_step(Index& step, std::size_t bound, Visit visit) const {
    for (; step < chain_.bounds[bound].length && step * width_ < rows_.steps.rows(); ++step) {
      for (const Factor& f : set_.step_set.factors) visit(Term{f, rows_.steps, step * width_});
    }
  }
  template <class Visit>
  void each_start(std::size_t bound, Visit visit) const {
    for (const Factor& f : set_.start_set.factors) {
      visit(Term{f, rows_.bounds, fixed_row(bound) + 1});
    }
  }

  /// The row of a term that is affine.
  AffineView affine_row(const Term& term, int sign) {
    term.vertices(sign, vertices_);
    Index largest = 0;
    vertices_.col(0).maxCoeff(&largest);
    return vertices_.row(largest);
  }

  void find_pinned() {
    pinned_.assign(chain_.bounds.size(), false);
    const bool one_sided = std::ranges::any_of(set_.step_set.factors, is_one_sided);
    std::array<double, 2> constant_steps{};
    double step_size = 0;
    Index step = 0;
    for (std::size_t bound = 0; bound < pinned_.size(); ++bound) {
      each_step(step, bound, [&](const Term& term) {
        if (term.constant()) {
          for (const int sign : {1, -1}) constant_steps[side(sign)] += affine_row(term, sign)[0];
        } else if (one_sided) {
          step_size += term.size();
        }
      });
      bool never_negative = true;
      double start_size = 0;
      fixed_ = rows_.bounds.row(fixed_row(bound));
      each_start(bound, [&](const Term& term) {
        if (term.affine()) {
          fixed_ += affine_row(term, 1);
        } else {
          never_negative = never_negative && holds_origin(term.factor);
          start_size += term.size();
        }
      });
      fixed_[0] += constant_steps[side(chain_.bounds[bound].sign)];
      pinned_[bound] = never_negative && (fixed_.array() == 0).all();
      if (!pinned_[bound] && fixed_.cwiseAbs().sum() + start_size < slight * step_size)
        by_vertices_ = true;
    }
  }

  /// Adds a term's affine part to `linear`, and its kink to the body unless that is there already.
  void write_term(const Term& term, int sign, bool start, bool kink, Affine& linear) {
    if (term.affine()) {
      linear += affine_row(term, sign);
    } else if (is_interval(term.factor) && !by_vertices_) {
      const double a = term.factor.vertices(0, 0) / 2;
      const double b = term.factor.vertices(1, 0) / 2;
      if (a + b != 0) linear += sign * (a + b) * term.row(0);
      if (kink) body_.add_absolute(term.row(0), b - a, start);
    } else {
      term.vertices(sign, vertices_);
      body_.add_maximum(vertices_, start);
    }
  }

  /// One chain of the body, for the bounds of these signs.
  void write(std::initializer_list<int> signs) {
    std::array<Affine, 2> drift{Affine::Zero(fixed_.size()), Affine::Zero(fixed_.size())};
    Index step = 0;
    for (std::size_t bound = 0; bound < pinned_.size(); ++bound) {
      const int own_sign = chain_.bounds[bound].sign;
      if (!std::ranges::contains(signs, own_sign) || (skip_pinned_ && pinned_[bound])) continue;
      each_step(step, bound, [&](const Term& term) {
        for (const int sign : signs) {
          write_term(term, sign, false, sign == *signs.begin(), drift[side(sign)]);
        }
      });
      fixed_ = rows_.bounds.row(fixed_row(bound));
      each_start(bound, [&](const Term& term) { write_term(term, 1, true, true, fixed_); });
      body_.add_bound(fixed_, drift[side(own_sign)], own_sign, chain_.bounds[bound].strict);
    }
    body_.end_chain();
  }

  /// A pinned bound holds when each of its terms is 0: one half-space for each vertex.
  void write_pinned(int sign) {
    const Affine zero = Affine::Zero(fixed_.size());
    const auto half_spaces = [&](const Term& term, int term_sign) {
      if (term.affine()) return;
      term.vertices(term_sign, vertices_);
      for (const auto& row : vertices_.rowwise()) {
        const double size = row.cwiseAbs().maxCoeff();
        if (size == 0) continue;
        body_.add_bound(row / size, zero, 1, false);
        body_.end_chain();
      }
    };
    Index step = 0;
    for (std::size_t bound = 0; bound < pinned_.size(); ++bound) {
      if (!pinned_[bound] || chain_.bounds[bound].sign != sign) continue;
      each_step(step, bound, [&](const Term& term) { half_spaces(term, sign); });
      each_start(bound, [&](const Term& term) { half_spaces(term, 1); });
      body_.add_bound(zero, zero, 1, chain_.bounds[bound].strict);
      body_.end_chain();
    }
  }

  const SupportSet& set_;
  const SupportSet::Chain& chain_;
  const ChainRows& rows_;
  Body& body_;
  Index width_ = set_.step_set.dimension();
  Index starts_ = set_.start_set.dimension();
  std::vector<bool> pinned_;
  bool skip_pinned_ = false;
  /// Intervals too are written as maxima, whose zeros are exact.
  bool by_vertices_ = false;
  Affine fixed_;
  Rows vertices_;
};

}  // namespace

void expand(const SupportSet& set, const SupportSet::Chain& chain, const ChainRows& rows, Keep keep,
            Body& body) {
  Expander(set, chain, rows, body).run(keep);
}

}  // namespace ltlpc::solver
