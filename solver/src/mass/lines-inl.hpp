// Integrates along lines of a given law. Compiled once for each instruction set.
#if defined(LTLPC_LINES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef LTLPC_LINES_INL
#undef LTLPC_LINES_INL
#else
#define LTLPC_LINES_INL
#endif

#include "mass/chords-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ltlpc::solver::HWY_NAMESPACE {

template <class T>
class LineIntegrator {
 public:
  LineIntegrator(const LineJob<T>& job, std::uint64_t seed)
      : job_(job),
        n_(job.body.dimension),
        source_(n_, seed),
        products_(job.body),
        chi_(n_),
        directions_(n_ * tile),
        seed_(seed) {
    for (Index k = 0; k < n_; ++k) {
      deviations_.push_back(static_cast<T>(job.law.deviations[k]));
      inverses_.push_back(static_cast<T>(1 / job.law.deviations[k]));
      log_main_ -= std::log(job.law.deviations[k]);
    }
    double main_share = 1;
    for (const auto& spike : job.law.spikes) {
      main_share -= spike.share;
      log_spikes_.push_back(std::log(spike.share / spike.deviation));
    }
    log_main_ += std::log(main_share);
  }

  LineSums run(const Stretch& lines, LineLog log) {
    const Tag<T> d;
    LineSums sums;
    std::array<T, tile> logs{};
    for (Index done = 0; done < lines.count; done += tile) {
      draw(lines.first + done);
      auto sum = hn::Zero(d);
      auto squares = hn::Zero(d);
      products_.each(directions_.data(), [&](Index i, const T* slopes) HWY_ATTR {
        const Chord<T> chord = find_chord(job_.body, slopes, job_.tolerance);
        const auto log_value = chi_.log_mass(chord, job_.inside) - log_density(i, slopes);
        hn::StoreU(log_value, d, &logs[i]);
        const auto scaled = hn::Min(log_value - all<T>(job_.log_unit), all<T>(40));
        const auto value = hn::IfThenElseZero(scaled > all<T>(-40), SignedChi<T>::exp(scaled));
        sum += value;
        squares = hn::MulAdd(value, value, squares);
      });
      sums.sum += hn::GetLane(hn::SumOfLanes(d, sum));
      sums.squares += hn::GetLane(hn::SumOfLanes(d, squares));
      for (Index i = 0; log.values != nullptr && i < tile; ++i) {
        *log.values++ = static_cast<float>(logs[i]);
        for (Index k = 0; k < n_; ++k)
          *log.directions++ = static_cast<float>(directions_[k * tile + i]);
      }
    }
    return sums;
  }

 private:
  /// The spike that a tile is drawn from, if any. The tiles take turns by a golden-ratio sequence.
  [[nodiscard]] const LineLaw::Spike* spike_of(Index first) const {
    const std::uint64_t turn =
        seed_ + static_cast<std::uint64_t>(first / tile) * 0x9e3779b97f4a7c15;
    double uniform = static_cast<double>(turn) * 0x1p-64;
    for (const auto& spike : job_.law.spikes) {
      uniform -= spike.share;
      if (uniform < 0) return &spike;
    }
    return nullptr;
  }

  /// Fills the tile with unit vectors.
  void draw(Index first) {
    const Tag<T> d;
    source_.fill(first, true, directions_.data());
    const LineLaw::Spike* spike = spike_of(first);
    for (T* z = directions_.data(); z < directions_.data() + tile; z += lanes<T>) {
      auto along = hn::Zero(d);
      for (Index k = 0; spike != nullptr && k < n_; ++k) {
        along = hn::MulAdd(hn::Load(d, z + k * tile),
                           all<T>(spike->axis[k] * (spike->deviation - 1)), along);
      }
      auto square = hn::Zero(d);
      for (Index k = 0; k < n_; ++k) {
        auto x = hn::Load(d, z + k * tile);
        x = spike != nullptr ? hn::MulAdd(along, all<T>(spike->axis[k]), x)
                             : x * hn::Set(d, deviations_[k]);
        square = hn::MulAdd(x, x, square);
        hn::Store(x, d, z + k * tile);
      }
      const auto scale = all<T>(1) / hn::Sqrt(square);
      for (Index k = 0; k < n_; ++k) hn::Store(hn::Load(d, z + k * tile) * scale, d, z + k * tile);
    }
  }

  /// The law's density over the uniform one. For covariance S that is (u'S⁻¹u)^(-n/2)/√det S.
  [[nodiscard]] HWY_INLINE Vec<T> log_density(Index i, const T* slopes) const {
    const Tag<T> d;
    const auto power = all<T>(-static_cast<double>(n_) / 2);
    auto form = hn::Zero(d);
    for (Index k = 0; k < n_; ++k) {
      const auto x = hn::Load(d, &directions_[k * tile + i]) * hn::Set(d, inverses_[k]);
      form = hn::MulAdd(x, x, form);
    }
    auto largest = hn::MulAdd(power, hn::Log(d, form), all<T>(log_main_));
    if (log_spikes_.empty()) return largest;
    auto sum = all<T>(1);
    const T* cosines = slopes + (job_.body.pieces.back().first + 1) * lanes<T>;
    for (std::size_t j = 0; j < log_spikes_.size(); ++j) {
      const double deviation = job_.law.spikes[j].deviation;
      const auto cosine = hn::Load(d, cosines + j * lanes<T>);
      form = hn::NegMulAdd(cosine * cosine, all<T>(1 - 1 / (deviation * deviation)), all<T>(1));
      const auto term = hn::MulAdd(power, hn::Log(d, form), all<T>(log_spikes_[j]));
      const auto ratio = SignedChi<T>::exp(hn::Neg(hn::Abs(term - largest)));
      sum = hn::IfThenElse(term > largest, hn::MulAdd(sum, ratio, all<T>(1)), sum + ratio);
      largest = hn::Max(largest, term);
    }
    return largest + hn::Log(d, sum);
  }

  const LineJob<T>& job_;
  Index n_;
  TileSource source_;
  Products<T> products_;
  SignedChi<T> chi_;
  Eigen::VectorX<T> directions_;
  std::uint64_t seed_;
  std::vector<T> deviations_, inverses_;
  double log_main_ = 0;
  std::vector<double> log_spikes_;
};

inline LineSums single_lines(const LineJob<float>& job, const Stretch& lines, LineLog log) {
  return LineIntegrator<float>(job, lines.seed).run(lines, log);
}

inline LineSums double_lines(const LineJob<double>& job, const Stretch& lines, LineLog log) {
  return LineIntegrator<double>(job, lines.seed).run(lines, log);
}

}  // namespace ltlpc::solver::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
