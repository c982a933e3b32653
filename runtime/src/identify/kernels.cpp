#include "identify/kernels.hpp"

#include <algorithm>
#include <cmath>

#include "ltlpc/solver/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "identify/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::runtime::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
using Vec = hn::Vec<decltype(d)>;

HWY_INLINE void add_to(double* place, Vec sum) {
  hn::Store(hn::Add(hn::Load(d, place), sum), d, place);
}

/// Four rows of the Gram matrix by one or two vectors, held in registers over all the samples.
template <bool two>
HWY_INLINE void add_tile(const double* left, const double* right, Index count, Index stride,
                         double* gram, Index gram_stride) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  Vec a0 = hn::Zero(d), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
  for (Index t = 0; t < count; ++t, left += stride, right += stride) {
    const Vec a = hn::Load(d, right);
    const Vec b = two ? hn::Load(d, right + lanes) : a;
    const auto step = [&](Index i, Vec& first, Vec& second) HWY_ATTR {
      const Vec x = hn::Set(d, left[i]);
      first = hn::MulAdd(x, a, first);
      if constexpr (two) second = hn::MulAdd(x, b, second);
    };
    step(0, a0, b0);
    step(1, a1, b1);
    step(2, a2, b2);
    step(3, a3, b3);
  }
  const auto finish = [&](Index i, Vec first, Vec second) HWY_ATTR {
    add_to(gram + i * gram_stride, first);
    if constexpr (two) add_to(gram + i * gram_stride + lanes, second);
  };
  finish(0, a0, b0);
  finish(1, a1, b1);
  finish(2, a2, b2);
  finish(3, a3, b3);
}

void gram_kernel(const Rows& rows, Index count, Index columns, Rows& gram) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  // Few enough samples at a time to stay in the first cache.
  constexpr Index batch = 64;
  for (Index t = 0; t < count; t += batch) {
    const double* const x = rows.data() + t * rows.cols();
    const Index samples = std::min(batch, count - t);
    for (Index i = 0; i < columns; i += 4) {
      double* const out = gram.data() + i * gram.cols();
      Index j = i / lanes * lanes;
      for (; j + lanes < columns; j += 2 * lanes) {
        add_tile<true>(x + i, x + j, samples, rows.cols(), out + j, gram.cols());
      }
      if (j < columns) add_tile<false>(x + i, x + j, samples, rows.cols(), out + j, gram.cols());
    }
  }
}

void prediction_kernel(const Vector& ar, const double* in, Index count, Index stride, double* out) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const double* const weights = ar.data();
  const Index order = ar.size();
  for (Index i = count * stride - lanes; i >= 0; i -= lanes) {
    Vec sum = hn::LoadU(d, in + i);
    for (Index k = 1; k <= order; ++k) {
      sum = hn::NegMulAdd(hn::Set(d, weights[k - 1]), hn::LoadU(d, in + i - k * stride), sum);
    }
    hn::StoreU(sum, d, out + i);
  }
}

void level_kernel(double* row, double* level, Index width, double gain, double persistence,
                  double scale) {
  for (Index j = 0; j < width; j += static_cast<Index>(hn::Lanes(d))) {
    const Vec before = hn::Load(d, level + j);
    const Vec error = hn::Sub(hn::Load(d, row + j), before);
    hn::Store(hn::Mul(error, hn::Set(d, scale)), d, row + j);
    hn::Store(hn::Mul(hn::MulAdd(error, hn::Set(d, gain), before), hn::Set(d, persistence)), d,
              level + j);
  }
}

/// row[j] -= Σ_i above[i][k]·above[i][j], for k ≤ j < size.
HWY_INLINE void subtract_rows(const double* above, Index count, Index stride, Index k, Index size,
                              double* row) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  for (Index j = k & -lanes; j < size; j += 2 * lanes) {
    // The last odd vector is done twice, which is cheaper than a second loop.
    const Index other = j + lanes < size ? j + lanes : j;
    Vec left = hn::Load(d, row + j);
    Vec right = hn::Load(d, row + other);
    for (const double* source = above; source != above + count * stride; source += stride) {
      const Vec factor = hn::Set(d, source[k]);
      left = hn::NegMulAdd(factor, hn::Load(d, source + j), left);
      right = hn::NegMulAdd(factor, hn::Load(d, source + other), right);
    }
    hn::Store(left, d, row + j);
    hn::Store(right, d, row + other);
  }
}

Pivots elimination_kernel(Rows& matrix, Index first, Index last) {
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const Index size = matrix.rows();
  const Index stride = matrix.cols();
  double* const data = matrix.data();
  Pivots pivots;
  double product = 1;
  for (Index k = first; k < size; ++k) {
    double* const row = data + k * stride;
    double diagonal = row[k];
    for (Index i = 0; i < first; ++i) diagonal += data[i * stride + k] * data[i * stride + k];
    subtract_rows(data + first * stride, std::min(k, last) - first, stride, k, size, row);
    if (k >= last) continue;
    pivots.rank += row[k] > 1e-11 * diagonal ? 1 : 0;
    const double margin = std::max(rounding(size) * diagonal, 1e-290);
    const bool lost = !(row[k] > -margin / 2) || !(diagonal > 1e-290);
    const double root = std::sqrt(lost ? margin : row[k] + margin);
    const Vec scale = hn::Set(d, lost ? 0 : 1 / root);
    for (Index j = k & -lanes; j < size; j += lanes) {
      hn::Store(hn::Mul(hn::Load(d, row + j), scale), d, row + j);
    }
    row[k] = root;
    product *= root;
    if (product > 1e100 || product < 1e-100) {
      pivots.log_product += 2 * std::log(product);
      product = 1;
    }
  }
  pivots.log_product += 2 * std::log(product);
  return pivots;
}

}  // namespace ltlpc::runtime::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::runtime {

void add_gram(const Rows& rows, Index count, Index columns, Rows& gram) {
  LTLPC_DISPATCH(gram_kernel)(rows, count, columns, gram);
}

void subtract_prediction(const Vector& ar, const double* in, Index count, Index stride,
                         double* out) {
  LTLPC_DISPATCH(prediction_kernel)(ar, in, count, stride, out);
}

void track_level(double* row, double* level, Index width, double gain, double persistence,
                 double scale) {
  LTLPC_DISPATCH(level_kernel)(row, level, width, gain, persistence, scale);
}

Pivots eliminate(Rows& matrix, Index first, Index last) {
  return LTLPC_DISPATCH(elimination_kernel)(matrix, first, last);
}

Vector back_substitute(const Rows& matrix, Index first, Index last) {
  const Index size = last - first;
  return matrix.block(first, first, size, size)
      .triangularView<Eigen::Upper>()
      .solve(matrix.col(matrix.rows() - 1).segment(first, size));
}

Matrix inverse_factor(const Rows& matrix, Index first, Index last) {
  const Index size = last - first;
  Matrix inverse = Matrix::Identity(size, size);
  for (Index k = 0; k < size; ++k) {
    matrix.block(first, first, k + 1, k + 1)
        .triangularView<Eigen::Upper>()
        .solveInPlace(inverse.col(k).head(k + 1));
  }
  return inverse;
}

}  // namespace ltlpc::runtime
#endif
