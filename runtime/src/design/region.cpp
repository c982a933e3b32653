#include "design/region.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "design/loop_boundary.hpp"
#include "identify/information/cholesky.hpp"
#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/compiler/margins.hpp"

namespace ltlpc::runtime {
namespace {

constexpr Index boundary_points = 64;
constexpr Index candidates = 16 * boundary_points;
constexpr Index blur_pairs = 16;
constexpr Index most_guides = 4;
constexpr Index tangents = 256;
/// For one plant, where the property is not convex.
constexpr std::uint64_t search_budget = 200'000'000;

/// Those of the points whose slack is nearest to 0.
Matrix nearest_to_boundary(const Matrix& points, const Vector& slacks) {
  std::vector<Index> order(points.cols());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](Index i) { return std::abs(slacks[i]); });
  order.resize(boundary_points);
  return points(Eigen::indexing::all, order);
}

/// Nearly the same set, for inputs that are held over a 64th of their lag. Slow tails are long.
solver::SupportSet in_blocks(solver::SupportSet set) {
  const Index width = set.step_set.dimension();
  std::vector<Eigen::Triplet<double, Index>> sums;
  Index rows = 0;
  const auto add = [&](Index first, Index count) {
    for (Index k = 0; k < count; ++k) sums.emplace_back(rows + k, first + k, 1);
  };
  for (solver::SupportSet::Chain& chain : set.chains) {
    const Index first = std::exchange(chain.first_row, rows);
    Index lag = 0;
    for (solver::SupportSet::Bound& bound : chain.bounds) {
      for (; lag < bound.length; rows += width) {
        for (const Index end = std::min(lag + 1 + lag / 64, bound.length); lag < end; ++lag)
          add(first + lag * width, width);
      }
      bound.length = (rows - chain.first_row) / width;
    }
    for (solver::SupportSet::Bound& bound : chain.bounds) {
      add(std::exchange(bound.fixed, rows), 1 + set.start_set.dimension());
      rows += 1 + set.start_set.dimension();
    }
  }
  solver::SupportSet::SparseRows merge(rows, set.rows.rows());
  merge.setFromTriplets(sums.begin(), sums.end());
  set.rows = solver::SupportSet::SparseRows(merge * set.rows);
  set.constants = Vector(merge * set.constants);
  return set;
}

/// Where slopes·x + constants ≤ 0.
solver::SupportSet half_spaces(const Rows& slopes, Vector constants) {
  solver::SupportSet set{.step_set = solver::Polytope::box(Vector::Zero(1), Vector::Ones(1)),
                         .chains = {{}},
                         .rows = slopes.sparseView(0, 0),
                         .constants = std::move(constants)};
  for (Index k = 0; k < slopes.rows(); ++k) set.chains.front().bounds.push_back({.fixed = k});
  return set;
}

/// For a scenario with no support set: the half-spaces that the worst inputs of these points give.
/// Near those points it is the feasible set, which is enough to choose an experiment by.
std::optional<solver::SupportSet> tangent_set(const compiler::Specification& spec,
                                              const compiler::Property& property,
                                              const compiler::ResponseLayout& layout,
                                              const solver::AffineMap& response,
                                              const Matrix& points) {
  const compiler::Margins margins(spec, property, layout);
  Vector constants(points.cols());
  Rows slopes(points.cols(), points.rows());
  for (Index k = 0; k < points.cols(); ++k) {
    const auto witness = margins.worst_case(response(points.col(k)));
    const solver::Polyhedron broken =
        witness ? compiler::responses_broken_by(spec, property, layout, *witness)
                : solver::Polyhedron{};
    if (broken.b.size() == 0) return std::nullopt;
    slopes.row(k) = -broken.H.row(0) * response.linear;
    constants[k] = broken.b[0] - broken.H.row(0).dot(response.shift);
  }
  return half_spaces(slopes, constants);
}

}  // namespace

Region::Judge::Judge(const Region& region) : region_(region) {
  if (!region.is_convex()) decider_.emplace(*region.spec_, *region.property_, region.layout_);
}

Vector Region::Judge::inside(const Matrix& points) {
  points_ += static_cast<double>(points.cols());
  if (!decider_) return ((*region_.slack_)(points).array() >= 0).cast<double>();
  Vector result = Vector::Constant(points.cols(), std::numeric_limits<double>::quiet_NaN());
  for (Index i = 0; i < points.cols(); ++i) {
    const compiler::Verdict verdict =
        decider_->verdict(region_.response_(points.col(i)), search_budget);
    if (verdict == compiler::Verdict::undecided) break;
    result[i] = verdict == compiler::Verdict::holds ? 1 : 0;
  }
  return result;
}

double Region::Judge::work() const {
  if (!decider_) return points_ * region_.cost_;
  return static_cast<double>(decider_->work()) +
         points_ * (200 + static_cast<double>(region_.response_.linear.size()) / 3);
}

std::optional<solver::SupportSet> Region::feasible_set(const WhitenedPosterior& whitened,
                                                       const Matrix& points, std::uint64_t seed) {
  if (compiler::needs_loop(*spec_, *property_)) {
    const auto [slopes, constants, explained] = loop_boundary(*spec_, *property_, whitened, seed);
    explained_ = explained;
    return half_spaces(slopes, constants);
  }
  layout_ = whitened.layout(*spec_, *property_);
  response_ = whitened.response(layout_);
  if (const auto set = compiler::support_set(*spec_, *property_, layout_)) {
    const bool is_long = whitened.is_sample() && property_->is_plain();
    return solver::preimage(is_long ? in_blocks(*set) : *set, response_);
  }
  if (!property_->is_convex()) return std::nullopt;
  return tangent_set(*spec_, *property_, layout_, response_, points.leftCols(tangents));
}

Region::Region(const compiler::Specification& spec, const compiler::Property& property,
               const WhitenedPosterior& whitened, std::uint64_t seed)
    : spec_(&spec), property_(&property) {
  const Matrix points = whitened.points(candidates, seed);
  std::optional<solver::SupportSet> set = feasible_set(whitened, points, seed);
  if (!set) {
    Judge judge(*this);
    Vector inside = Vector::Zero(tangents);
    Index count = 0;
    for (; count < tangents && judge.work() < 1e8; count += 8) {
      inside.segment(count, 8) = judge.inside(points.middleCols(count, 8));
    }
    cost_ = judge.work() / static_cast<double>(count);
    if (inside.allFinite())
      guides_ = (points.leftCols(tangents) * (inside.array() - inside.mean()).matrix()).transpose();
    return;
  }
  set_ = std::move(*set);
  slack_.emplace(set_);
  cost_ = 10 + static_cast<double>((set_.rows.rows() + 30) * (set_.dimension() + 2)) / 25;
  normals_ = gradients(nearest_to_boundary(points, (*slack_)(points)));
  // What a fit leaves out may lie in any direction.
  if (explained_) {
    normals_ = std::sqrt(*explained_) * normals_ +
               std::sqrt((1 - *explained_) / static_cast<double>(points.rows())) *
                   solver::Sobol(points.rows(), seed).normals(0, boundary_points);
  }
  const Matrix axes =
      principal_rows(normals_ * normals_.transpose(), 1e-6 * normals_.squaredNorm());
  guides_ = axes.topRows(std::min(axes.rows(), most_guides));
}

Matrix Region::gradients(const Matrix& points) const {
  Matrix result = Matrix::Zero(points.rows(), points.cols());
  for (Index k = 0; k < points.cols(); ++k) {
    const solver::Tightest worst = solver::tightest(set_, points.col(k));
    if (worst.bound != nullptr)
      result.col(k) = -(set_.rows.transpose() * solver::tangent(set_, worst, points.col(k)));
  }
  return result.array().isFinite().select(result, 0);
}

Matrix Region::blurred_normals(const Matrix& factor, std::uint64_t seed) const {
  const Index size = factor.rows();
  const Matrix spread =
      principal_rows(Matrix::Identity(size, size) - factor * factor.transpose(), 1e-12);
  if (spread.rows() == 0) return normals_;
  const Matrix means =
      spread.transpose() * solver::Sobol(spread.rows(), seed).normals(0, candidates);
  Matrix moves(size, 2 * blur_pairs);
  moves.leftCols(blur_pairs) =
      factor * solver::Sobol(size, solver::subseed(seed, 0)).normals(0, blur_pairs);
  moves.rightCols(blur_pairs) = -moves.leftCols(blur_pairs);
  Vector slacks = Vector::Zero(means.cols());
  for (const auto move : moves.colwise()) slacks += (*slack_)(means.colwise() + move);
  const Matrix close_calls = nearest_to_boundary(means, slacks);
  Matrix sum = Matrix::Zero(size, close_calls.cols());
  for (const auto move : moves.colwise()) sum += gradients(close_calls.colwise() + move);
  return sum / static_cast<double>(moves.cols());
}

Rows Region::worst_input() const {
  if (explained_) return {};
  const compiler::Decision decision =
      compiler::decide(*spec_, *property_, layout_, response_.shift);
  if (!decision.witness) return {};
  return decision.witness->inputs.rowwise() - spec_->rest().transpose();
}

}  // namespace ltlpc::runtime
