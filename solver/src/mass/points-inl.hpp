// A body's slack at points. Compiled once for each instruction set.
#if defined(LTLPC_POINTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LTLPC_POINTS_INL
#undef LTLPC_POINTS_INL
#else
#define LTLPC_POINTS_INL
#endif

#include "mass/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ltlpc::solver::HWY_NAMESPACE {

/// The least slack and the largest scale for one vector of points, given the rows' products.
inline void evaluate(const Packed<double>& body, const double* products, double* slacks,
                     double* scales) {
  const Tag<double> d;
  const auto value = [&](Index row) HWY_ATTR {
    return hn::Load(d, products + row * lanes<double>) + hn::Set(d, body.constants[row]);
  };
  const auto zero = hn::Zero(d);
  const auto endless = all<double>(std::numeric_limits<double>::infinity());
  auto slack = endless;
  auto scale = endless;
  auto steps = zero;
  auto own = zero;
  for (const Piece& piece : body.pieces) {
    const Index end = piece.first + piece.count;
    auto term = value(piece.first);
    if (piece.kind == Piece::Kind::bound) {
      const auto room = zero - (term + own);
      const auto used = value(piece.first + 1) + steps;
      slack = hn::Min(slack, room - used);
      const auto limit = hn::IfThenElse(used > zero, room / used, endless);
      const auto fails = piece.strict ? room <= zero : room < zero;
      scale = hn::Min(scale, hn::IfThenElse(fails, all<double>(-1), limit));
      own = zero;
      if (piece.last) steps = zero;
      continue;
    }
    if (piece.kind == Piece::Kind::maximum) {
      for (Index row = piece.first + 1; row < end; ++row) term = hn::Max(term, value(row));
    } else {
      term = hn::Abs(term);
      for (Index row = piece.first + 1; row < end; ++row) term = term + hn::Abs(value(row));
    }
    (piece.start ? own : steps) += term;
  }
  hn::StoreU(slack, d, slacks);
  hn::StoreU(scale, d, scales);
}

inline void normal_slacks(const Packed<double>& body, const Stretch& points, double* slacks,
                          double* scales) {
  TileSource source(body.dimension, points.seed);
  Products<double> products(body);
  Eigen::VectorX<double> z(body.dimension * tile);
  for (Index done = 0; done < points.count; done += tile) {
    source.fill(points.first + done, true, z.data());
    products.each(z.data(), [&](Index i, const double* values) HWY_ATTR {
      evaluate(body, values, slacks + done + i, scales + done + i);
    });
  }
}

inline void given_slacks(const Packed<double>& body, const double* points, Index count,
                         double* slacks) {
  Products<double> products(body);
  Eigen::VectorX<double> z(body.dimension * tile);
  std::array<double, tile> found{};
  std::array<double, tile> unused{};
  for (Index done = 0; done < count; done += tile) {
    for (Index i = 0; i < tile; ++i) {
      const double* point = points + std::min(done + i, count - 1) * body.dimension;
      for (Index k = 0; k < body.dimension; ++k) z[k * tile + i] = point[k];
    }
    products.each(z.data(), [&](Index i, const double* values)
                                HWY_ATTR { evaluate(body, values, &found[i], &unused[i]); });
    std::copy_n(found.begin(), std::min(tile, count - done), slacks + done);
  }
}

inline Index count_from(const double* values, Index size, double x) {
  const Tag<double> d;
  std::size_t count = 0;
  Index i = 0;
  for (; i + lanes<double> <= size; i += lanes<double>) {
    count += hn::CountTrue(d, hn::LoadU(d, values + i) >= hn::Set(d, x));
  }
  for (; i < size; ++i) count += values[i] >= x ? 1 : 0;
  return static_cast<Index>(count);
}

inline void fill_points(const Stretch& points, Index dimension, bool normal, double* target) {
  TileSource source(dimension, points.seed);
  Eigen::VectorX<double> z(dimension * tile);
  const Index end = points.first + points.count;
  for (Index first = points.first / tile * tile; first < end; first += tile) {
    source.fill(first, normal, z.data());
    for (Index i = std::max(first, points.first); i < std::min(first + tile, end); ++i) {
      for (Index k = 0; k < dimension; ++k) {
        const double x = z[k * tile + i - first];
        *target++ = normal ? x : (1 + x) / 2;
      }
    }
  }
}

}  // namespace ltlpc::solver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
