// A dynamic program. The best sum up to t, as a function of v(t), is concave and piecewise linear.
// A step in time puts a flat piece in at its peak, cuts its ends, and adds one slope to all pieces.
#include "scenario/rate_chain.hpp"

#include <algorithm>
#include <vector>

namespace ltlpc::compiler {
namespace {

class Concave {
 public:
  /// It starts as the one point 0.
  explicit Concave(Index steps) : pieces_(2 * steps), right_(2 * steps), end_(right_) {}

  [[nodiscard]] double peak() const { return peak_; }

  /// f(x) becomes the greatest f(x - move) with fall ≤ move ≤ rise, on [low, high] alone.
  void step(double fall, double rise, double low, double high) {
    fall = std::max(fall, low - high_);
    rise = std::min(rise, high - low_);
    const double stay = std::min(std::max(0.0, fall), rise);
    if (stay > fall) pieces_[left_++] = {-tilt_, stay - fall};
    if (rise > stay) pieces_[--right_] = {-tilt_, rise - stay};
    double extra = low - (low_ + fall);
    while (extra > 0 && begin_ < left_) begin_ += cut(pieces_[begin_], extra);
    while (extra > 0 && right_ < end_) right_ += cut(pieces_[right_], extra);
    extra = high_ + rise - high;
    while (extra > 0 && right_ < end_) end_ -= cut(pieces_[end_ - 1], extra);
    while (extra > 0 && begin_ < left_) left_ -= cut(pieces_[left_ - 1], extra);
    low_ = low;
    high_ = high;
    peak_ = std::clamp(peak_ + stay, low, high);
  }

  void tilt(double slope) {
    tilt_ += slope;
    while (right_ < end_ && pieces_[right_].slope + tilt_ > 0) {
      peak_ += pieces_[right_].length;
      pieces_[left_++] = pieces_[right_++];
    }
    while (begin_ < left_ && pieces_[left_ - 1].slope + tilt_ < 0) {
      peak_ -= pieces_[left_ - 1].length;
      pieces_[--right_] = pieces_[--left_];
    }
    if (begin_ == left_) peak_ = low_;
    if (right_ == end_) peak_ = high_;
  }

 private:
  struct Piece {
    /// Less `tilt_`.
    double slope = 0;
    double length = 0;
  };

  /// Takes what it can of `extra` off a piece, and returns 1 if that was all of it.
  static Index cut(Piece& piece, double& extra) {
    const double taken = std::min(piece.length, extra);
    extra -= taken;
    piece.length -= taken;
    return piece.length > 0 ? 0 : 1;
  }

  /// Those from begin_ to left_ lie below the peak, and those from right_ to end_ above it.
  std::vector<Piece> pieces_;
  Index begin_ = 0;
  Index left_ = 0;
  Index right_;
  Index end_;
  double low_ = 0;
  double high_ = 0;
  double peak_ = 0;
  double tilt_ = 0;
};

}  // namespace

void follow_chain(const InputLimits& limits, Index input, const Eigen::Ref<const Vector>& weights,
                  Index time, Interval times, Eigen::Ref<Vector> values) {
  const auto [first, last] = times;
  Concave best(last - first + 1);
  for (Index t = first; t <= last; ++t) {
    const double low = limits.lower(t, input);
    const double high = limits.upper(t, input);
    best.step(t == first ? low : limits.fall(t, input), t == first ? high : limits.rise(t, input),
              low, high);
    best.tilt(t <= time && time - t < weights.size() ? weights[time - t] : 0);
    values[t - first] = std::clamp(best.peak(), low, high);
  }
  for (Index t = last; t > first; --t) {
    const double later = values[t - first];
    double& value = values[t - first - 1];
    value = std::min(std::max(value, later - limits.rise(t, input)), later - limits.fall(t, input));
    value = std::clamp(value, limits.lower(t - 1, input), limits.upper(t - 1, input));
  }
}

}  // namespace ltlpc::compiler
