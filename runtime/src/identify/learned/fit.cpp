#include "identify/learned/fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "identify/kernels.hpp"
#include "identify/learned/columns.hpp"

namespace ltlpc::runtime::learned {
namespace {

bool same_columns(const Effect& a, const Effect& b) {
  return a.is_like(b) &&
         std::equal(a.shape.begin(), a.shape.begin() + a.size_axis(), b.shape.begin());
}

double weight_deviation(const Observations& seen, const Effect& effect, double size) {
  if (is_driven(effect.kind)) return size * std::exp(-effect.shape[effect.size_axis()]);
  if (!is_departure(effect.kind)) return seen.deviation;
  if (effect.kind == Kind::gains) return std::exp(effect.shape[0]);
  return effect.kind == Kind::levels ? std::exp(effect.shape[0]) * seen.deviation : 1;
}

/// A pair of columns, and its place in a similar fit's products, or -1.
struct Source {
  const Pair* pair;
  Index before;
};

}  // namespace

bool same_noise(const Hypothesis& a, const Hypothesis& b) {
  const auto colour = [](const Hypothesis& all) {
    return std::span(all.begin(), std::ranges::find(all, Kind::size, &Effect::kind));
  };
  return std::ranges::equal(colour(a), colour(b), same_columns);
}

Fit::Fit(const Observations& seen, Hypothesis hypothesis, const Fit* similar)
    : seen_(&seen), hypothesis_(std::move(hypothesis)), slots_(hypothesis_.size()) {
  if (similar != nullptr && !same_noise(hypothesis_, similar->hypothesis_)) similar = nullptr;
  base_ = similar != nullptr ? similar->base_ : base();
  std::vector<Index> sources(hypothesis_.size(), -1);
  for (std::size_t e = 0; e < hypothesis_.size(); ++e) {
    if (!has_weights(hypothesis_[e].kind)) continue;
    for (std::size_t k = 0; similar != nullptr && k < similar->slots_.size(); ++k) {
      if (same_columns(hypothesis_[e], similar->hypothesis_[k])) sources[e] = static_cast<Index>(k);
    }
    slots_[e].panel = sources[e] >= 0 ? similar->slots_[sources[e]].panel : panel(hypothesis_[e]);
  }
  multiply(similar, sources);
  solve();

  // In passes over the rows: a pair that is made is whitened, and multiplied by every other.
  const auto stages = static_cast<double>(
      std::ranges::count_if(hypothesis_, std::not_fn(has_weights), &Effect::kind) - 1);
  double made = similar != nullptr ? 0 : 2;
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    if (!slots_[e].panel || sources[e] >= 0) continue;
    const Panel& own = *slots_[e].panel;
    made += static_cast<double>(own.pairs.size()) +
            std::min(1.0, static_cast<double>(own.reach * std::ssize(seen.spans)) /
                              static_cast<double>(seen.rows()));
  }
  const auto size = static_cast<double>(work_.rows());
  effort_ = made * static_cast<double>(seen.rows()) *
                (1.6 + 0.6 * (std::min(stages, 3.0) + filter().unsettled()) + size / 24) +
            (600 + 6 * size * size) * (1 + static_cast<double>(seen.spans.size()) / 2);
}

std::shared_ptr<const Fit::Base> Fit::base() const {
  NoiseFilter filter(*seen_, hypothesis_);
  Columns raw(seen_->rows(), 2);
  for (Index t = 0; t < raw.rows(); ++t) raw.row(t) << 1, seen_->values[t];
  Pair pair = filter.whitened(std::move(raw));
  return std::make_shared<Base>(std::move(filter), std::move(pair));
}

std::shared_ptr<const Fit::Panel> Fit::panel(const Effect& effect) const {
  const Index rows = seen_->rows();
  auto result = std::make_shared<Panel>();
  result->means.resize(2 * pair_count(*seen_, effect));
  for (Index column = 0; column < result->means.size(); column += 2) {
    Columns raw = columns(*seen_, effect, column / 2);
    // The constant takes up any error in a branch's mean, so a few rows will do.
    const Index step = is_driven(effect.kind) ? 1 + rows / 64 : 1;
    Eigen::Vector2d mean = Eigen::Vector2d::Zero();
    for (Index t = 0; t < rows; t += step) mean += raw.row(t);
    mean /= std::ceil(static_cast<double>(rows) / static_cast<double>(step));
    result->means.segment<2>(column) = mean;
    result->pairs.push_back(filter().whitened(std::move(raw), mean));
  }
  if (!is_driven(effect.kind)) return result;
  const Branch& branch = result->branch = seen_->prior.branch(effect);
  const auto unknown = [&](const Span& span) { return starts_unknown(*seen_, branch, span); };
  if (std::ranges::none_of(seen_->spans, unknown)) return result;
  result->reach =
      branch.settles() ? padded(std::max(branch.memory(1e-5), filter().memory())) : rows;
  Columns raw = free_responses(*seen_, branch, result->reach);
  result->start.resize(rows, 2);
  for (const Span& span : seen_->spans) {
    if (!unknown(span)) continue;
    filter().whiten(raw, {0, 0}, span, std::min(result->reach, span.length), result->start);
  }
  return result;
}

void Fit::multiply(const Fit* similar, const std::vector<Index>& sources) {
  std::vector<Source> shared;
  std::vector<std::pair<const Panel*, Index>> free;
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    Slot& slot = slots_[e];
    if (!slot.panel) continue;
    const Slot* const before = sources[e] >= 0 ? &similar->slots_[sources[e]] : nullptr;
    slot.column = 2 * std::ssize(shared);
    slot.start = 2 * std::ssize(free);
    for (const Pair& pair : slot.panel->pairs) {
      const Index own = 2 * std::ssize(shared) - slot.column;
      shared.push_back({&pair, before != nullptr ? before->column + own : -1});
    }
    if (slot.panel->reach == 0) continue;
    free.emplace_back(slot.panel.get(), before != nullptr ? before->start : -1);
    every_span_ = every_span_ || runs_backwards(*seen_, slot.panel->branch);
  }
  shared.push_back({&base_->pair, similar != nullptr ? similar->gram_.shared.rows() - 2 : -1});

  const Index rows = seen_->rows();
  const Index size = 2 * std::ssize(shared);
  gram_.shared.setZero(size, size);
  std::vector<Product> products;
  products.reserve(4 * shared.size());
  for (Index i = 0; i < size; i += 2) {
    for (Index j = 0; j < size; j += 2) {
      const auto [left, a] = shared[i / 2];
      const auto [right, b] = shared[j / 2];
      // Only the upper triangle is kept, and the order of effects may have changed.
      if (a >= 0 && b >= 0 && i <= j) {
        auto block = gram_.shared.block<2, 2>(i, j);
        block = similar->gram_.shared.block<2, 2>(std::min(a, b), std::max(a, b));
        if (b < a) block.transposeInPlace();
      } else if (a < 0 && i <= j) {
        products.push_back({left->data(), right->data(), rows, &gram_.shared(i, j), size, 1});
      } else if (a < 0 && b >= 0) {
        products.push_back({left->data(), right->data(), rows, &gram_.shared(j, i), 1, size});
      }
    }
  }
  add_products(products, rows);

  const Index corner = 2 * std::ssize(free);
  const auto listed = [&](const Span& span) { return every_span_ || !span.segment.at_rest; };
  gram_.starts.setZero(corner * std::ranges::count_if(seen_->spans, listed), corner + size);
  const bool lends = similar != nullptr && similar->every_span_ == every_span_;
  const Index old_corner = lends ? similar->gram_.corner() : 0;
  Index start = 0;
  for (const Span& span : seen_->spans) {
    if (!listed(span)) continue;
    products.clear();
    for (Index i = 0; i < corner; i += 2) {
      const auto [own, a] = free[i / 2];
      if (!starts_unknown(*seen_, own->branch, span)) continue;
      const auto put = [&](Index column, const Pair& other, Index reach, Index b) {
        auto block = gram_.starts.block<2, 2>(start * corner + i, column);
        if (lends && a >= 0 && b >= 0) {
          block = similar->gram_.starts.block<2, 2>(start * old_corner + a, b);
        } else {
          products.push_back({&own->start(span.begin, 0), &other(span.begin, 0),
                              std::min({own->reach, reach, span.length}), block.data(),
                              corner + size, 1});
        }
      };
      for (Index j = i; j < corner; j += 2) {
        const auto [other, b] = free[j / 2];
        if (starts_unknown(*seen_, other->branch, span))
          put(j, other->start, other->reach, b < a ? -1 : b);
      }
      for (Index j = 0; j < size; j += 2) {
        const auto [other, b] = shared[j / 2];
        put(corner + j, *other, rows, b < 0 ? -1 : old_corner + b);
      }
    }
    add_products(products, rows);
    ++start;
  }
}

void Fit::solve() {
  const auto& sizes = std::ranges::find(hypothesis_, Kind::size, &Effect::kind)->shape;
  const double size = std::exp(sizes[0]);
  const double start = std::exp(sizes[1]);
  const auto count = static_cast<double>(seen_->count);
  const Index corner = gram_.corner();
  start_deviations_.resize(corner);
  Vector precisions(gram_.shared.rows() - 2);
  double log_determinant = filter().log_determinant();
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    if (!slots_[e].panel) continue;
    const Panel& own = *slots_[e].panel;
    const double deviation = weight_deviation(*seen_, hypothesis_[e], size) / seen_->noise;
    precisions.segment(slots_[e].column, own.means.size()).fill(1 / (deviation * deviation));
    if (own.reach > 0) start_deviations_.segment<2>(slots_[e].start).fill(deviation * start);
    log_determinant += 2 * static_cast<double>(own.means.size()) * std::log(deviation);
    if (!runs_backwards(*seen_, own.branch)) continue;
    // By Bode's integral, a loop amplifies its noise by the product of the poles that it tames.
    log_determinant += (own.branch.period < never ? 4 : 2) * count / own.branch.time_constant;
  }
  log_determinant += gram_.integrate_starts(start_deviations_, work_);
  work_.diagonal().segment(corner, precisions.size()) += precisions;
  const Index last = work_.rows() - 1;
  log_determinant += eliminate(work_, corner, last).log_product;
  const double squares =
      std::max(0.0, work_(last, last)) + count * filter().white_gain() * seen_->least_variance;
  variance_ = std::max(squares / (count - 1), seen_->declared_variance);
  log_evidence_ = -(log_determinant + (count - 1) * std::log(variance_) + squares / variance_) / 2;
  if (!std::isfinite(log_evidence_)) log_evidence_ = -never;
}

Vector Fit::weights() const { return back_substitute(work_, gram_.corner(), work_.rows() - 1); }

Matrix Fit::weight_factor() const {
  return inverse_factor(work_, gram_.corner(), work_.rows() - 1);
}

Vector Fit::offset_row() const {
  Vector row = Vector::Unit(gram_.shared.rows() - 1, gram_.shared.rows() - 2);
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    // Disturbances count about their mean.
    if (!is_driven(hypothesis_[e].kind) && !is_departure(hypothesis_[e].kind)) continue;
    row.segment(slots_[e].column, slots_[e].panel->means.size()) = -slots_[e].panel->means;
  }
  return row;
}

void Fit::for_each_start(const Vector& weights, const auto& visit) const {
  const Rows starts = gram_.best_starts(start_deviations_, weights);
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    if (!slots_[e].panel || slots_[e].panel->reach == 0) continue;
    const Panel& own = *slots_[e].panel;
    const auto add = visit(hypothesis_[e], own);
    Index row = 0;
    for (const Span& span : seen_->spans) {
      if (!every_span_ && span.segment.at_rest) continue;
      const Eigen::Vector2d start = starts.row(row++).segment<2>(slots_[e].start);
      if (starts_unknown(*seen_, own.branch, span))
        add(span.begin, std::min(own.reach, span.length), start);
    }
  }
}

Eigen::VectorXf Fit::innovations() const {
  const Vector all = weights();
  Eigen::VectorXf errors =
      base_->pair.col(1) - static_cast<float>(all[all.size() - 1]) * base_->pair.col(0);
  const auto take = [&](const Pair& pair, Index first, Index count, const Eigen::Vector2d& own) {
    errors.segment(first, count) -= static_cast<float>(own[0]) * pair.col(0).segment(first, count) +
                                    static_cast<float>(own[1]) * pair.col(1).segment(first, count);
  };
  for (const Slot& slot : slots_) {
    for (Index k = 0; slot.panel && k < std::ssize(slot.panel->pairs); ++k) {
      take(slot.panel->pairs[k], 0, errors.size(), all.segment<2>(slot.column + 2 * k));
    }
  }
  for_each_start(all, [&](const Effect&, const Panel& own) {
    return [&](Index first, Index count, const Eigen::Vector2d& start) {
      take(own.start, first, count, start);
    };
  });
  return errors;
}

Vector Fit::contribution(Kind first, Kind last) const {
  const Vector all = weights();
  const auto wanted = [&](const Effect& effect) {
    return first <= effect.kind && effect.kind <= last;
  };
  Vector sum = Vector::Zero(seen_->rows());
  for (std::size_t e = 0; e < slots_.size(); ++e) {
    const Effect& effect = hypothesis_[e];
    for (Index k = 0; wanted(effect) && k < pair_count(*seen_, effect); ++k) {
      const Eigen::Vector2d own = all.segment<2>(slots_[e].column + 2 * k);
      sum += columns(*seen_, effect, k).lazyProduct(own);
      if (is_driven(effect.kind) || is_departure(effect.kind)) continue;
      sum.array() -= slots_[e].panel->means.dot(own);
    }
  }
  for_each_start(all, [&](const Effect& effect, const Panel& own) {
    Columns raw = wanted(effect) ? free_responses(*seen_, own.branch, own.reach) : Columns();
    return [&sum, raw = std::move(raw)](Index from, Index count, const Eigen::Vector2d& start) {
      if (raw.size() > 0)
        sum.segment(from, count) += raw.middleRows(from, count).lazyProduct(start);
    };
  });
  return sum;
}

}  // namespace ltlpc::runtime::learned
