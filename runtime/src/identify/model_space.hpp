#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "identify/structure.hpp"

namespace ltlpc::runtime {

/// The poles of a basis, on a lattice that gets finer towards the unit circle.
struct Poles {
  /// Higher is slower.
  int level = 0;
  /// The step round the circle for a Kautz basis; `real` for a Laguerre basis.
  int angle = real;
  static constexpr int real = -1;

  [[nodiscard]] bool is_real() const { return angle == real; }
  friend auto operator<=>(const Poles&, const Poles&) = default;
};

/// How one input acts.
struct Channel {
  Poles poles;
  /// -1 is no delay, with feed-through.
  int delay = 0;
  int order = 10;
  /// A short second basis, for a slow tail or a resonance that the first would need many terms for.
  std::optional<Poles> side;
  /// A quiet lag has a small part of the gain. A quiet resonance has almost none, so only its free
  /// response is left: a steady tone, such as mains hum.
  bool quiet = true;

  friend auto operator<=>(const Channel&, const Channel&) = default;
};

/// A member of the model space: a channel for each input, or none for the declared model.
using Candidate = std::vector<Channel>;

/// The models that may explain one output, with their prior weights and their neighbourhoods.
class ModelSpace {
 public:
  /// The dataset must outlive it.
  ModelSpace(const Dataset& data, Index output);

  [[nodiscard]] Candidate origin() const;
  [[nodiscard]] Structure structure(const Candidate& candidate) const;
  /// The time constant of its slowest pole, in samples; 0 for the declared model.
  [[nodiscard]] static double slowness(const Candidate& candidate);
  [[nodiscard]] double log_prior(const Candidate& candidate) const;

  /// The ways to change a candidate: all channels together, then each alone if there are several.
  [[nodiscard]] std::size_t ways() const;
  /// A coarse cover of the real poles and the delays, or of the complex poles, put in that way.
  [[nodiscard]] std::vector<Candidate> cover(const Candidate& base, std::size_t way,
                                             bool complex) const;
  /// The base with a resonance at this angle, beside its poles or in their place.
  [[nodiscard]] std::vector<Candidate> resonances(const Candidate& base, double angle) const;
  /// The next points of the lattice; or with `strides`, farther delays and other orders.
  [[nodiscard]] std::vector<Candidate> neighbours(const Candidate& candidate, std::size_t way,
                                                  bool strides) const;

 private:
  [[nodiscard]] bool contains(const Poles& poles) const;
  [[nodiscard]] bool contains(const Candidate& candidate) const;
  [[nodiscard]] std::vector<Candidate> inside(std::vector<Candidate> candidates) const;
  [[nodiscard]] double prior(const Poles& poles, int real_step) const;

  const Dataset& data_;
  std::optional<Structure> declared_;
  int real_levels_ = 0;
  int complex_levels_ = 0;
};

}  // namespace ltlpc::runtime
