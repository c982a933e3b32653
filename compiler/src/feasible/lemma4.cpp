#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "feasible/convexity.hpp"
#include "ltlpc/compiler/feasible_set.hpp"
#include "ltlpc/compiler/lowering.hpp"

namespace ltlpc::compiler {
namespace {

constexpr double max_numbers = 1e8;

double vertex_count(const solver::Polytope& set) {
  double count = 1;
  for (const auto& factor : set.factors) count *= static_cast<double>(factor.vertices.rows());
  return count;
}

/// 1 ⊗ inner + outer ⊗ 1: each row of `outer` added to all of `inner` in turn.
Rows kronecker_sum(const Rows& outer, const Rows& inner) {
  Rows result(outer.rows() * inner.rows(), inner.cols());
  for (Index i = 0; i < outer.rows(); ++i) {
    result.middleRows(i * inner.rows(), inner.rows()) = inner.rowwise() + outer.row(i);
  }
  return result;
}

Rows all_vertices(const solver::Polytope& set, Index dimension) {
  Rows vertices = Rows::Zero(1, dimension);
  for (const auto& factor : set.factors) {
    Rows embedded = Rows::Zero(factor.vertices.rows(), dimension);
    embedded(Eigen::indexing::all, factor.axes) = factor.vertices;
    vertices = kronecker_sum(vertices, embedded);
  }
  return vertices;
}

/// The age of the newest input that a comparison's rows are repeated for.
Index newest_input(const Comparison& comparison, const Model& model) {
  Index age = model.delay + 1;
  for (const Term& term : comparison.terms) {
    if (term.kind == Term::Kind::input) age = std::min(age, term.lag);
    if (term.kind == Term::Kind::swing &&
        (!model.feedthrough || !model.feedthrough->row(term.signal).isZero(0))) {
      age = std::min(age, term.lag + model.delay);
    }
  }
  return age;
}

/// The rows of Lemma 4, after checking that Lemma 5's are within the limits.
Index count_rows(const Specification& spec, const Property& property, Index max_rows) {
  const Model& model = *spec.model;
  const double inputs = vertex_count(spec.input_set);
  double rows = 0;
  for (const auto& [node, times] : property.convex) {
    const Index newest = newest_input(property.nodes[node].comparison, model);
    for (const Interval& interval : times) {
      for (Index time = interval.first; time <= interval.last && rows < 1e300; ++time) {
        rows += std::pow(inputs, std::max<Index>(time + 1 - newest, 0));
      }
    }
  }
  const double starts = vertex_count(spec.initial_set);
  if (rows * starts > static_cast<double>(max_rows)) {
    throw solver::LimitError(fmt::format(
        "Lemma 4 multiplied out has {} rows, past the limit of {} facets (--max-facets)",
        rows * starts < 1e300 ? fmt::format("{:.12g}", rows * starts) : "over 1e+300", max_rows));
  }
  const double numbers = rows * (static_cast<double>(model.states()) + 1 + starts) *
                         static_cast<double>(model.parameters());
  if (numbers > max_numbers) {
    throw solver::LimitError(fmt::format(
        "Lemma 4 multiplied out has {:.3g} numbers, past the limit of {:g}", numbers, max_numbers));
  }
  return static_cast<Index>(rows);
}

/// Fills in a Lemma4, one comparison at one time after another.
class Expander {
 public:
  Expander(const Specification& spec, const Property& property, Index rows)
      : model_(*spec.model),
        layout_{model_.inputs(), model_.outputs, model_.states(), property.horizon + 1},
        response_(model_.response(layout_)),
        inputs_(all_vertices(spec.input_set, model_.inputs())),
        starts_(all_vertices(spec.initial_set, model_.states())) {
    any_state_.input_set = spec.input_set;
    any_state_.initial_set =
        solver::Polytope::box(Vector::Zero(model_.states()), Vector::Ones(model_.states()));
    for (Index k = 0; k < model_.parameters(); ++k) {
      (k % model_.parameters_per_output() < model_.states() ? of_c_ : of_d_).push_back(k);
    }
    result_ = {Rows(rows * model_.states(), std::ssize(of_c_)),
               Rows(rows, std::ssize(of_c_)),
               Rows(rows, std::ssize(of_d_)),
               Vector(rows),
               {Rows(rows * starts_.rows(), model_.parameters()), Vector(rows * starts_.rows())}};
  }

  void add(const Comparison& comparison, Index time) {
    const Property alone{.nodes = {{.comparison = comparison}}, .convex = {{0, {{time, time}}}}};
    const solver::SupportSet set = lower(any_state_, alone, layout_);
    const solver::SupportSet::Bound& bound = set.chains[0].bounds[0];
    // Each row as a function of (parameters, 1).
    Rows factors(set.rows.rows(), model_.parameters() + 1);
    factors << set.rows * response_.linear, set.rows * response_.shift + set.constants;
    Rows rows = factors.row(bound.fixed);
    for (Index age = newest_input(comparison, model_); age <= time; ++age) {
      const Index step = set.chains[0].first_row + age * model_.inputs();
      rows = kronecker_sum(bound.sign * inputs_ * factors.middleRows(step, model_.inputs()), rows);
    }
    store(rows, factors.block(bound.fixed + 1, 0, model_.states(), model_.parameters()),
          comparison.strict);
  }

  Lemma4 finish() && {
    if (!result_.inequalities.H.allFinite() || !result_.inequalities.b.allFinite()) {
      throw solver::LimitError("a row's numbers overflow; use a shorter horizon or other units");
    }
    return std::move(result_);
  }

 private:
  void store(const Rows& rows, const Rows& from_state, bool strict) {
    const Rows from_starts = starts_ * from_state;
    const Rows block = from_state(Eigen::indexing::all, of_c_);
    for (Index i = 0; i < rows.rows(); ++i, ++done_) {
      result_.N.middleRows(done_ * model_.states(), model_.states()) = block;
      result_.K.row(done_) = rows.row(i)(of_c_);
      result_.D.row(done_) = rows.row(i)(of_d_);
      result_.b[done_] = 0 - rows(i, model_.parameters());
      for (Index start = 0; start < starts_.rows(); ++start) {
        const Index at = start * result_.b.size() + done_;
        auto h = result_.inequalities.H.row(at);
        h = rows.row(i).head(model_.parameters()) + from_starts.row(start);
        const bool never = strict && result_.b[done_] == 0 && h.isZero(0);
        result_.inequalities.b[at] = never ? -1 : result_.b[done_];
      }
    }
  }

  const Model& model_;
  ResponseLayout layout_;
  solver::AffineMap response_;
  Rows inputs_;
  Rows starts_;
  /// Makes the lowering keep a row for each state.
  Specification any_state_;
  std::vector<Index> of_c_;
  std::vector<Index> of_d_;
  Lemma4 result_;
  Index done_ = 0;
};

}  // namespace

Lemma4 lemma4(const Specification& spec, const Property& property, Index max_rows) {
  std::ignore = spec.declared_model("`compile`");
  require_convex(spec, property);
  if (!property.is_plain()) {
    throw grammar::SourceError(spec.source, property.span,
                               "Lemma 4 has no rows for a premise or for `final`; leave out --raw");
  }
  if (property.is_endless()) {
    throw grammar::SourceError(spec.source, property.endless,
                               "Lemma 4 has endless rows for a `G` with no end; give it bounds, "
                               "or use `ltlpc verify`");
  }
  Expander expander(spec, property, count_rows(spec, property, max_rows));
  for (const auto& [node, times] : property.convex) {
    for (const Interval& interval : times) {
      for (Index time = interval.first; time <= interval.last; ++time) {
        expander.add(property.nodes[node].comparison, time);
      }
    }
  }
  return std::move(expander).finish();
}

}  // namespace ltlpc::compiler
