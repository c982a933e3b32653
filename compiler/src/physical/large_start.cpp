#include "physical/large_start.hpp"

#include <algorithm>
#include <map>

#include "ltlpc/compiler/lowering.hpp"
#include "physical/output_rows.hpp"

namespace ltlpc::compiler {
namespace {

/// The range of rows·x over a polytope, with its intervals taken all at once.
class StartRange {
 public:
  explicit StartRange(const solver::Polytope& set)
      : centre_(Vector::Zero(set.dimension())), radius_(centre_) {
    for (const solver::Polytope::Factor& factor : set.factors) {
      if (factor.axes.size() > 1) {
        others_.factors.push_back(factor);
        continue;
      }
      const double low = factor.vertices.minCoeff() / 2;
      const double high = factor.vertices.maxCoeff() / 2;
      centre_[factor.axes[0]] = high + low;
      radius_[factor.axes[0]] = high - low;
    }
  }

  /// Its middle and half its width.
  [[nodiscard]] Eigen::Vector2d operator()(const Eigen::Ref<const Vector>& row) const {
    Eigen::Vector2d range(row.dot(centre_), row.cwiseAbs().dot(radius_));
    if (others_.factors.empty()) return range;
    const double up = others_.support(row) / 2;
    const double down = others_.support(-row) / 2;
    return range + Eigen::Vector2d(up - down, up + down);
  }

 private:
  Vector centre_;
  Vector radius_;
  solver::Polytope others_;
};

/// c·A^time.
Vector row_at(const Plant::Part& part, const Matrix& c, Index time) {
  Vector row = Vector::Zero(part.states());
  follow_rows(part, c, time + 1, [&](Index, Index first, const auto& rows, const auto&) {
    if (first + rows.rows() > time) row = rows.row(time - first);
    return true;
  });
  return row;
}

/// What the start adds to a comparison is `term` of an output of the plant. For a comparison of
/// several outputs or times, that is one more.
std::optional<Term> start_term(const Comparison& comparison, Plant& plant,
                               std::map<std::vector<Term>, Index>& mixtures) {
  std::vector<Term> swings = comparison.terms;
  std::erase_if(swings, [](const Term& term) { return term.kind != Term::Kind::swing; });
  if (swings.size() < 2) return swings.empty() ? std::nullopt : std::optional(swings[0]);
  const Term oldest = std::ranges::max(swings, {}, &Term::lag);
  for (Term& term : swings) {
    term.coefficient /= oldest.coefficient;
    term.lag = oldest.lag - term.lag;
  }
  const auto [place, is_new] = mixtures.try_emplace(swings, plant.offset.size());
  if (is_new) {
    Plant::Part& part = plant.parts.front();
    plant.offset.conservativeResizeLike(Vector::Zero(place->second + 1));
    part.D.conservativeResizeLike(Matrix::Zero(place->second + 1, plant.inputs));
    part.C.conservativeResizeLike(Matrix::Zero(place->second + 1, part.states()));
    for (const auto& [kind, signal, lag, coefficient] : swings)
      part.C.bottomRows<1>() += coefficient * row_at(part, part.C.row(signal), lag).transpose();
  }
  return Term{Term::Kind::swing, place->second, oldest.lag, oldest.coefficient};
}

}  // namespace

Decision decide_large_start(const Specification& spec, const Property& property, const Plant& plant,
                            std::optional<Index> settling, std::uint64_t budget) {
  Plant watched = plant;
  std::map<std::vector<Term>, Index> mixtures;
  std::vector<std::optional<Term>> starts;
  for (const Node& node : property.nodes)
    starts.push_back(start_term(node.comparison, watched, mixtures));

  // Output `count` + o of the small problem is what the start adds to output o.
  const Index count = watched.offset.size();
  Specification small = spec;
  small.outputs.resize(2 * count, spec.outputs.front());
  small.initial_set = solver::Polytope::box(Eigen::Vector2d(1, -1), Eigen::Vector2d(1, 1));
  Property asked = property;
  for (std::size_t k = 0; k < starts.size(); ++k) {
    if (!starts[k]) continue;
    std::vector<Term>& terms = asked.nodes[k].comparison.terms;
    terms.emplace_back(*starts[k]).signal += count;
    std::ranges::sort(terms);
  }
  const ResponseLayout layout = response_layout(small, asked, settling);

  // Every so many rows are kept, from which the witness's is soon made again.
  const Plant::Part& part = watched.parts.front();
  const Index stride = 32 + layout.length * part.states() * count / 2'000'000;
  std::map<std::pair<Index, Index>, Vector> kept;
  const StartRange range(spec.initial_set);
  Vector response = Vector::Zero(layout.size());
  const auto watch = [&](Index o, Index time, const Eigen::Ref<const Rows>& rows, const auto&) {
    for (Index t = time; t < time + rows.rows(); ++t) {
      response.segment<2>(layout.free(count + o, t, 0)) = range(rows.row(t - time));
      if (t % stride == 0) kept[{o, t / stride}] = rows.row(t - time);
    }
    return true;
  };
  response.head(count * layout.per_output()) = watched_response(watched, layout, nullptr, watch);

  Decision decision = decide(small, asked, layout, response, budget);
  if (!decision.witness) return decision;
  Witness& witness = *decision.witness;
  Vector weights = Vector::Zero(part.states());
  if (const auto& term =
          witness.failures.empty() ? std::nullopt : starts[witness.failures[0].node]) {
    const Index time = witness.failures[0].time - term->lag;
    if (const auto row = kept.find({term->signal, time / stride}); row != kept.end())
      weights = term->coefficient * row_at(part, row->second.transpose(), time % stride);
  }
  witness.initial_state = spec.initial_set.farthest(weights);
  return decision;
}

}  // namespace ltlpc::compiler
