#include "physical/product.hpp"

#include <algorithm>

#include "ltlpc/solver/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "physical/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::compiler::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 8> d;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(d));
/// A tile of the product is three vectors wide, and as tall as the registers allow.
constexpr Index tall = lanes == 8 ? 8 : 4;

std::pair<Index, Index> tile_shape() { return {tall, 3 * lanes}; }

void multiply_strips(const Eigen::Ref<const Rows>& left, const Rows& strips, Rows& product) {
  // So many rows of `left` stay in the second cache beside a strip.
  constexpr Index band = 64;
  const Index depth = left.cols();
  for (Index top = 0; top < left.rows(); top += band) {
    for (Index column = 0; column < product.cols(); column += 3 * lanes) {
      for (Index row = top; row < std::min(top + band, left.rows()); row += tall) {
        const double* sources[tall];
        hn::Vec<decltype(d)> sums[tall][3];
        for (Index i = 0; i < tall; ++i) {
          sources[i] = left.row(std::min(row + i, left.rows() - 1)).data();
          sums[i][0] = sums[i][1] = sums[i][2] = hn::Zero(d);
        }
        const double* strip = strips.data() + column * depth;
        for (Index k = 0; k < depth; ++k, strip += 3 * lanes) {
#pragma GCC unroll 8
          for (Index i = 0; i < tall; ++i) {
            const auto x = hn::Set(d, sources[i][k]);
            sums[i][0] = hn::MulAdd(x, hn::Load(d, strip), sums[i][0]);
            sums[i][1] = hn::MulAdd(x, hn::Load(d, strip + lanes), sums[i][1]);
            sums[i][2] = hn::MulAdd(x, hn::Load(d, strip + 2 * lanes), sums[i][2]);
          }
        }
        const Index height = std::min(tall, left.rows() - row);
        const Index breadth = std::min(3 * lanes, product.cols() - column);
        const bool is_whole = height == tall && breadth == 3 * lanes;
        HWY_ALIGN double edge[tall * 3 * lanes];
        double* const tile = is_whole ? &product(row, column) : edge;
        const Index stride = is_whole ? product.cols() : 3 * lanes;
#pragma GCC unroll 24
        for (Index k = 0; k < 3 * tall; ++k) {
          const auto sum = sums[k / 3][k % 3];
          hn::StoreU(hn::IfThenZeroElse(hn::Lt(hn::Abs(sum), hn::Set(d, 1e-150)), sum), d,
                     tile + k / 3 * stride + k % 3 * lanes);
        }
        for (Index i = 0; !is_whole && i < height; ++i)
          std::copy_n(edge + i * stride, breadth, &product(row + i, column));
      }
    }
  }
}

}  // namespace ltlpc::compiler::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ltlpc::compiler {

Multiplier::Multiplier(const Eigen::Ref<const Rows>& right) : columns_(right.cols()) {
  const Index width = LTLPC_DISPATCH(tile_shape)().second;
  strips_.resize((columns_ + width - 1) / width * right.rows(), width);
  if (columns_ % width != 0) strips_.bottomRows(right.rows()).setZero();
  for (Index first = 0; first < columns_; first += width) {
    const Index count = std::min(width, columns_ - first);
    strips_.block(first / width * right.rows(), 0, right.rows(), count) =
        right.middleCols(first, count);
  }
}

Index Multiplier::fewest_rows() { return LTLPC_DISPATCH(tile_shape)().first; }

Rows product(const Rows& left, const Rows& right) {
  // Laying out so few numbers would take longer than multiplying them.
  return right.size() <= 36 ? Rows(left.lazyProduct(right)) : Multiplier(right)(left);
}

Rows Multiplier::operator()(const Eigen::Ref<const Rows>& left) const {
  Rows product(left.rows(), columns_);
  LTLPC_DISPATCH(multiply_strips)(left, strips_, product);
  return product;
}

}  // namespace ltlpc::compiler
#endif
