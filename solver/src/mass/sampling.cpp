#include "ltlpc/solver/sampling.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "exact/residue.hpp"
#include "ltlpc/solver/statistics.hpp"
#include "mass/kernel.hpp"
#include "mass/parts.hpp"

namespace ltlpc::solver {

std::uint64_t subseed(std::uint64_t seed, std::uint64_t task) {
  return exact::scramble(exact::scramble(seed - exact::golden) + task * exact::golden);
}

Matrix Sobol::uniforms(Index first, Index count) const {
  return sobol_points({seed_, first, count}, dimension_, false);
}

Matrix Sobol::normals(Index first, Index count) const {
  return sobol_points({seed_, first, count}, dimension_, true);
}

Vector Draw::point(const Distribution& distribution) const {
  Vector result;
  for (std::size_t b = 0; b < distribution.size(); ++b) {
    const Vector part = (*distribution[b].components[components[b]].map)(parameters[b]);
    result.conservativeResize(result.size() + part.size());
    result.tail(part.size()) = part;
  }
  return result;
}

std::vector<Draw> draw(const Distribution& distribution, std::uint64_t seed, Index first,
                       Index count) {
  std::vector<std::vector<double>> cumulative;
  std::vector<Index> offsets{static_cast<Index>(distribution.size())};
  for (const GaussianMixture& mixture : distribution) {
    auto& sums = cumulative.emplace_back();
    Index widest = 0;
    for (const auto& component : mixture.components) {
      sums.push_back(component.weight + (sums.empty() ? 0 : sums.back()));
      widest = std::max(widest, component.gaussian.factor.cols());
    }
    offsets.push_back(offsets.back() + widest);
  }
  const Matrix uniforms = Sobol(offsets.front(), seed).uniforms(first, count);
  const Matrix normals = Sobol(offsets.back(), seed).normals(first, count);
  std::vector<Draw> result(count);
  for (Index i = 0; i < count; ++i) {
    for (std::size_t b = 0; b < distribution.size(); ++b) {
      const std::size_t k = pick(cumulative[b], uniforms(static_cast<Index>(b), i));
      const Gaussian& gaussian = distribution[b].components[k].gaussian;
      result[i].components.push_back(k);
      const Vector& z = result[i].normals.emplace_back(
          normals.col(i).segment(offsets[b], gaussian.factor.cols()));
      result[i].parameters.emplace_back(gaussian.mean + gaussian.factor * z);
    }
  }
  return result;
}

struct LeastSlack::Prepared {
  Index dimension;
  std::vector<Packed<double>> parts;
};

LeastSlack::LeastSlack(const SupportSet& set) {
  const Index n = set.dimension();
  const Gaussian unit{Vector::Zero(n), Matrix::Identity(n, n)};
  const Distribution identity{
      {{{1, unit, std::make_shared<const AffineMap>(AffineMap{unit.factor, unit.mean})}}}};
  auto prepared = std::make_shared<Prepared>(Prepared{n});
  for (const Part& part : independent_parts(set, identity)) {
    const Body body = part.body({1, {0}}, Keep::slacks);
    prepared->parts.emplace_back(body.rows(), body.pieces());
  }
  prepared_ = std::move(prepared);
}

Vector LeastSlack::operator()(const Matrix& points) const {
  if (points.rows() != prepared_->dimension) {
    throw std::invalid_argument("the points and the set differ in dimension");
  }
  if (prepared_->parts.empty()) {
    return Vector::Constant(points.cols(), std::numeric_limits<double>::infinity());
  }
  return slacks_at(prepared_->parts.front(), points);
}

}  // namespace ltlpc::solver
