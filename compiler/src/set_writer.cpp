#include "set_writer.hpp"

#include <algorithm>

namespace ltlpc::compiler {

SetWriter::SetWriter(const solver::Polytope& initial_set, const ResponseLayout& layout)
    : initial_set_(initial_set),
      layout_(layout),
      is_point_(initial_set.is_point()),
      point_(initial_set.farthest(Vector::Zero(layout.states))) {}

Index SetWriter::add_rows(Index count) {
  constants_.resize(constants_.size() + count);
  return rows() - count;
}

void SetWriter::add_weight(Index row, const std::vector<Term>& terms, Index input, Interval lags,
                           double size) {
  for (const auto& [kind, signal, lag, coefficient] : terms) {
    const double weight = coefficient * size;
    const Index first = std::max<Index>(lags.first - lag, 0);
    const Index last = std::min(lags.last - lag, layout_.length - 1);
    if (first > last || weight == 0) continue;
    if (kind == Term::Kind::input && signal == input && first == 0) constants_[row] += weight;
    if (kind == Term::Kind::final && first == 0)
      entries_.emplace_back(row, layout_.gain(signal, input), weight);
    if (kind != Term::Kind::swing) continue;
    entries_.emplace_back(
        row,
        first == last ? layout_.impulse(signal, last, input) : layout_.step(signal, last, input),
        weight);
    if (first > 0 && first < last)
      entries_.emplace_back(row, layout_.step(signal, first - 1, input), -weight);
  }
}

Index SetWriter::add_bound(const Comparison& comparison, Index time) {
  const Index fixed = add_rows(1 + (is_point_ ? 0 : layout_.states));
  constants_[fixed] = -comparison.limit;
  for (const auto& [kind, signal, lag, coefficient] : comparison.terms) {
    if (kind == Term::Kind::offset)
      entries_.emplace_back(fixed, layout_.offset(signal), coefficient);
    if (kind != Term::Kind::swing || time < lag || time - lag >= layout_.length) continue;
    for (Index k = 0; k < layout_.states; ++k) {
      entries_.emplace_back(is_point_ ? fixed : fixed + 1 + k, layout_.free(signal, time - lag, k),
                            coefficient * (is_point_ ? point_[k] : 1));
    }
  }
  return fixed;
}

void SetWriter::finish(solver::SupportSet& set) const {
  if (!is_point_) set.start_set = initial_set_;
  set.rows.resize(rows(), layout_.size());
  set.rows.setFromTriplets(entries_.begin(), entries_.end());
  set.constants = Vector::Map(constants_.data(), rows());
}

std::vector<Term> moving_terms(const Comparison& comparison, int& sign) {
  std::vector<Term> terms = comparison.terms;
  std::erase_if(terms, [](const Term& term) { return term.kind == Term::Kind::offset; });
  sign = !terms.empty() && terms.front().coefficient < 0 ? -1 : 1;
  for (Term& term : terms) term.coefficient *= sign;
  return terms;
}

}  // namespace ltlpc::compiler
