// Where lines through the origin cross a body, and the mass there. Compiled once for each
// instruction set.
#if defined(LTLPC_CHORDS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LTLPC_CHORDS_INL
#undef LTLPC_CHORDS_INL
#else
#define LTLPC_CHORDS_INL
#endif

#include "mass/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ltlpc::solver::HWY_NAMESPACE {

/// The points t·direction with low ≤ t ≤ high. There are none if low ≥ high.
template <class T>
struct Chord {
  Vec<T> low, high;
};

/// An affine function of t that lies below a convex one, and touches it at some t.
template <class T>
struct Tangent {
  Vec<T> intercept, slope;

  HWY_INLINE void add(const Tangent& other) {
    intercept += other.intercept;
    slope += other.slope;
  }
  HWY_INLINE void add_absolute(Vec<T> c, Vec<T> a, Vec<T> t) {
    const auto sign = hn::And(hn::MulAdd(a, t, c), hn::SignBit(Tag<T>()));
    add({hn::Xor(c, sign), hn::Xor(a, sign)});
  }
  HWY_INLINE void raise_to(Vec<T> c, Vec<T> a, Vec<T> t) {
    const auto higher = hn::MulAdd(a, t, c) > hn::MulAdd(slope, t, intercept);
    intercept = hn::IfThenElse(higher, c, intercept);
    slope = hn::IfThenElse(higher, a, slope);
  }
  /// Keeps the part of a chord where this is at most 0.
  HWY_INLINE void cut(Chord<T>& chord) const {
    const auto least = all<T>(std::numeric_limits<T>::min());
    const auto rising = slope >= hn::Zero(Tag<T>());
    const auto root = (least - intercept) / hn::IfThenElse(rising, hn::Max(slope, least), slope);
    chord.high = hn::IfThenElse(rising, hn::Min(chord.high, root), chord.high);
    chord.low = hn::IfThenElse(rising, chord.low, hn::Max(chord.low, root));
  }
};

/// One Newton step from each side: cuts the chord by every bound's tangents at the two probes.
template <class T>
HWY_INLINE void tighten(const Packed<T>& body, const T* slopes, const Chord<T> probe,
                        Chord<T>& chord) {
  const Tag<T> d;
  const T* constants = body.constants.data();
  const auto row = [&](Index i) HWY_ATTR {
    return Tangent<T>{hn::Set(d, constants[i]), hn::Load(d, slopes + i * lanes<T>)};
  };
  const Tangent<T> zero{hn::Zero(d), hn::Zero(d)};
  Tangent<T> steps_low = zero, steps_high = zero, own_low = zero, own_high = zero;
  for (const Piece& piece : body.pieces) {
    const Index end = piece.first + piece.count;
    Tangent<T> low = zero, high = zero;
    if (piece.kind == Piece::Kind::absolutes) {
#pragma GCC unroll 2
      for (Index i = piece.first; i < end; ++i) {
        const auto [c, a] = row(i);
        low.add_absolute(c, a, probe.low);
        high.add_absolute(c, a, probe.high);
      }
    } else if (piece.kind == Piece::Kind::maximum) {
      low = high = row(piece.first);
      for (Index i = piece.first + 1; i < end; ++i) {
        const auto [c, a] = row(i);
        low.raise_to(c, a, probe.low);
        high.raise_to(c, a, probe.high);
      }
    } else {
      own_low.add(row(piece.first));
      own_high.add(row(piece.first));
      own_low.add(steps_low);
      own_high.add(steps_high);
      own_low.cut(chord);
      own_high.cut(chord);
      own_low = own_high = zero;
      if (piece.last) steps_low = steps_high = zero;
      continue;
    }
    if (piece.start) {
      own_low.add(low);
      own_high.add(high);
    } else {
      steps_low.add(low);
      steps_high.add(high);
    }
  }
}

/// The chords of one vector of lines.
template <class T>
HWY_INLINE Chord<T> find_chord(const Packed<T>& body, const T* slopes, double tolerance) {
  const double typical = std::sqrt(static_cast<double>(body.dimension));
  Chord<T> chord{all<T>(-typical - 40), all<T>(typical + 40)};
  Chord<T> probe{all<T>(-typical - 1), all<T>(typical + 1)};
  // The ends only move inwards, and each pass leaves a linear piece behind for good.
  for (int pass = 0; pass < 200; ++pass) {
    tighten(body, slopes, probe, chord);
    const auto length = chord.high - chord.low;
    const auto moved = [&](Vec<T> to, Vec<T> from) HWY_ATTR {
      return hn::Abs(to - from) > all<T>(tolerance) * hn::Min(length, hn::Abs(to));
    };
    const auto open = hn::Or(moved(chord.low, probe.low), moved(chord.high, probe.high));
    if (hn::AllFalse(Tag<T>(), hn::And(open, chord.low < chord.high))) break;
    probe = chord;
  }
  return chord;
}

/// The law of t along a line in an even dimension 2m: a chi variable with a random sign.
///
/// With x = t²/2, both tails of |t| are e^-x·x^m/m! times a series in min(x/m, m/x) with positive
/// terms, so the smaller tail keeps its digits however small it is.
template <class T>
class SignedChi {
 public:
  explicit SignedChi(Index dimension) : m_(static_cast<double>(dimension) / 2) {
    log_peak_ = -m_;
    for (double k = 1; k <= m_; ++k) log_peak_ += std::log(m_ / k);
    double below = 1;
    double above = 1;
    for (double i = 1; below > 1e-8; ++i) {
      series_.push_back({static_cast<T>(below), static_cast<T>(i == 1 ? 0 : above)});
      below *= m_ / (m_ + i);
      if (i > 1) above *= std::max(m_ - i + 1, 0.0) / m_;
    }
    std::ranges::reverse(series_);
  }

  /// The logarithm of the mass in a chord, or out of it.
  [[nodiscard]] HWY_INLINE Vec<T> log_mass(const Chord<T>& chord, bool inside) const {
    const Tag<T> d;
    const auto hit = chord.low < chord.high;
    const Value low = below(hn::IfThenElseZero(hit, chord.low));
    const Value high = below(hn::IfThenElseZero(hit, chord.high));
    const auto base = inside ? high.base - low.base : all<T>(1) - high.base + low.base;
    const auto shift =
        hn::IfThenElseZero(base == hn::Zero(d), hn::Max(low.exponent, high.exponent));
    const auto rest =
        high.factor * exp(high.exponent - shift) - low.factor * exp(low.exponent - shift);
    const auto mass = inside ? base + rest : base - rest;
    return hn::IfThenElse(mass > all<T>(1e-30), hn::Log(d, mass) + shift, all<T>(log_of_nothing));
  }

  static HWY_INLINE Vec<T> exp(Vec<T> x) { return hn::Exp(Tag<T>(), hn::Max(x, all<T>(-80))); }

 private:
  /// base + factor·e^exponent, with a base of 0, 1/2 or 1.
  struct Value {
    Vec<T> base, factor, exponent;
  };

  [[nodiscard]] HWY_INLINE Value below(Vec<T> t) const {
    const Tag<T> d;
    const auto ratio = hn::Max(t * t * all<T>(0.5 / m_), all<T>(1e-36));
    const auto far = ratio > all<T>(1);
    const auto y = hn::IfThenElse(far, all<T>(1) / ratio, ratio);
    auto sum = hn::Zero(d);
    for (const auto& [near_term, far_term] : series_) {
      sum = hn::MulAdd(sum, y, hn::IfThenElse(far, hn::Set(d, far_term), hn::Set(d, near_term)));
    }
    const auto half = hn::CopySign(all<T>(0.5), t);
    return {all<T>(0.5) + hn::IfThenElseZero(far, half),
            hn::IfThenElse(far, hn::Neg(half), half) * sum,
            hn::MulAdd(all<T>(m_), hn::Log(d, ratio) + (all<T>(1) - ratio), all<T>(log_peak_))};
  }

  double m_;
  double log_peak_;
  std::vector<std::array<T, 2>> series_;
};

}  // namespace ltlpc::solver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
