// Tiles of Sobol points, and their products with rows. Compiled once for each instruction set.
#if defined(LTLPC_TILES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LTLPC_TILES_INL
#undef LTLPC_TILES_INL
#else
#define LTLPC_TILES_INL
#endif

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace ltlpc::solver::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A tile holds coordinate k of its point i at [k·tile + i]. Two vectors never exceed it.
template <class T>
using Tag = hn::CappedTag<T, tile / 2>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr Index lanes = static_cast<Index>(hn::MaxLanes(Tag<T>()));

template <class T>
HWY_INLINE Vec<T> all(double x) {
  return hn::Set(Tag<T>(), static_cast<T>(x));
}

template <std::size_t N>
HWY_INLINE Vec<float> polynomial(Vec<float> x, const std::array<double, N>& highest_first) {
  auto sum = all<float>(highest_first[0]);
  for (std::size_t i = 1; i < N; ++i) sum = hn::MulAdd(sum, x, all<float>(highest_first[i]));
  return sum;
}

/// The normal quantile of (1 + x)/2, by Giles's approximation of the inverse error function.
HWY_INLINE Vec<float> normal_quantile(Vec<float> x) {
  const Tag<float> d;
  const auto w = hn::Neg(hn::Log(d, (all<float>(1) - x) * (all<float>(1) + x)));
  auto ratio = polynomial<9>(w - all<float>(2.5), {2.81022636e-08, 3.43273939e-07, -3.5233877e-06,
                                                   -4.39150654e-06, 0.00021858087, -0.00125372503,
                                                   -0.00417768164, 0.246640727, 1.50140941});
  if (const auto far = w > all<float>(5); !hn::AllFalse(d, far)) {
    const auto tail =
        polynomial<9>(hn::Sqrt(w) - all<float>(3),
                      {-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844,
                       0.00573950773, -0.0076224613, 0.00943887047, 1.00167406, 2.83297682});
    ratio = hn::IfThenElse(far, tail, ratio);
  }
  return ratio * x * all<float>(std::numbers::sqrt2);
}

/// Makes the tiles of one scrambled Sobol sequence.
class TileSource {
  using Bits = Vec<std::uint32_t>;
  static_assert(SobolAxis::listed == tile);

 public:
  TileSource(Index dimension, std::uint64_t seed) : keys_(dimension), single_(dimension * tile) {
    for (Index k = 0; k < dimension; ++k) keys_[k] = subseed(seed, k);
  }

  /// The tile from point `first` on: standard normal, or else uniform on (-1, 1).
  template <class T>
  void fill(Index first, bool normal, T* HWY_RESTRICT target) {
    const Tag<float> d;
    const auto size = static_cast<Index>(keys_.size()) * tile;
    for (std::size_t k = 0; k < keys_.size(); ++k) uniforms(k, first, &single_[k * tile]);
    for (Index i = 0; normal && i < size; i += lanes<float>) {
      hn::Store(normal_quantile(hn::Load(d, &single_[i])), d, &single_[i]);
    }
    const float* HWY_RESTRICT source = single_.data();
    for (Index i = 0; i < size; ++i) target[i] = source[i];
  }

 private:
  static HWY_INLINE Bits bits(std::uint64_t x) {
    return hn::Set(Tag<std::uint32_t>(), static_cast<std::uint32_t>(x));
  }

  template <int Shift>
  static HWY_INLINE Bits swap(Bits x, std::uint32_t mask) {
    return (hn::ShiftRight<Shift>(x) & bits(mask)) | hn::ShiftLeft<Shift>(x & bits(mask));
  }

  /// Owen's scrambling as a hash, after Laine and Karras: each bit is flipped or not by the key and
  /// the bits below it, which are the leading digits until the number is turned round.
  static HWY_INLINE Bits scramble(Bits x, std::uint64_t key) {
    x = x ^ (x * bits(0x3d20adea));
    x = (x + bits(key)) * bits((key >> 32) | 1);
    x = x ^ (x * bits(0x05526c56));
    x = x ^ (x * bits(0x53a22864));
    x = swap<4>(swap<2>(swap<1>(x, 0x55555555), 0x33333333), 0x0f0f0f0f);
    return hn::RotateRight<16>(swap<8>(x, 0x00ff00ff));
  }

  void uniforms(std::size_t k, Index first, float* HWY_RESTRICT target) const {
    const Tag<std::uint32_t> du;
    const SobolAxis& axis = table_[k % sobol_axes];
    std::uint32_t base = 0;
    for (auto rest = static_cast<std::uint32_t>(first); rest != 0; rest &= rest - 1) {
      base ^= axis.directions[std::countr_zero(rest)];
    }
    std::array<std::uint32_t, tile> random;
    for (Index i = 0; k >= sobol_axes && i < tile; ++i) {
      random[i] = static_cast<std::uint32_t>(subseed(keys_[k], first + i));
    }
    const std::uint32_t* points = k < sobol_axes ? axis.first_points.data() : random.data();
    for (Index i = 0; i < tile; i += lanes<float>) {
      const Bits x = scramble(hn::LoadU(du, points + i) ^ bits(base), keys_[k]);
      // The middle of one of 2^24 cells, which a float holds exactly.
      const auto odd =
          hn::BitCast(Tag<std::int32_t>(), (hn::ShiftRight<7>(x) | bits(1)) - bits(1 << 24));
      hn::Store(hn::ConvertTo(Tag<float>(), odd) * all<float>(0x1p-24), Tag<float>(), target + i);
    }
  }

  const std::array<SobolAxis, sobol_axes>& table_ = sobol_table();
  std::vector<std::uint64_t> keys_;
  Eigen::VectorX<float> single_;
};

/// The slopes of all rows times two vectors of a tile's points. Each result has one vector a row.
template <class T>
void multiply(const Packed<T>& body, const T* HWY_RESTRICT points, T* HWY_RESTRICT left,
              T* HWY_RESTRICT right) {
  const Tag<T> d;
  constexpr Index panel = Packed<T>::panel;
  const T* slope = body.slopes.data();
  for (Index row = 0; row < static_cast<Index>(body.constants.size()); row += panel) {
    Vec<T> sums[2 * panel];
#pragma GCC unroll 12
    for (auto& sum : sums) sum = hn::Zero(d);
    for (Index k = 0; k < body.dimension; ++k, slope += panel) {
      const auto a = hn::Load(d, points + k * tile);
      const auto b = hn::Load(d, points + k * tile + lanes<T>);
#pragma GCC unroll 6
      for (Index i = 0; i < panel; ++i) {
        const auto factor = hn::Set(d, slope[i]);
        sums[2 * i] = hn::MulAdd(factor, a, sums[2 * i]);
        sums[2 * i + 1] = hn::MulAdd(factor, b, sums[2 * i + 1]);
      }
    }
#pragma GCC unroll 6
    for (Index i = 0; i < panel; ++i) {
      hn::Store(sums[2 * i], d, left + (row + i) * lanes<T>);
      hn::Store(sums[2 * i + 1], d, right + (row + i) * lanes<T>);
    }
  }
}

/// Multiplies tiles with a body's rows.
template <class T>
class Products {
 public:
  explicit Products(const Packed<T>& body)
      : body_(body),
        size_(static_cast<Index>(body.constants.size()) * lanes<T>),
        values_(2 * size_) {}

  /// Calls use(i, products) for the vector of points from each i on.
  template <class Use>
  HWY_INLINE void each(const T* points, Use use) {
    for (Index i = 0; i < tile; i += 2 * lanes<T>) {
      multiply(body_, points + i, values_.data(), values_.data() + size_);
      for (Index half = 0; half < 2; ++half)
        use(i + half * lanes<T>, values_.data() + half * size_);
    }
  }

 private:
  const Packed<T>& body_;
  Index size_;
  Eigen::VectorX<T> values_;
};

}  // namespace ltlpc::solver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
