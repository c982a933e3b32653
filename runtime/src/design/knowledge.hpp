#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "design/region.hpp"
#include "identify/information/fisher_information.hpp"
#include "ltlpc/runtime/design.hpp"

namespace ltlpc::runtime {

/// What records and a specification tell so far.
struct Knowledge {
  /// Absent when they tell nothing yet.
  std::optional<Verification> verification;
  /// Why the records could not be used; empty if they were, or if there are none.
  std::string obstacle;
  /// With no record, a property is violated only in that the prior is wide: nearly all of a vague
  /// prior lies outside any bounded set. That is no reason to do without an experiment.
  bool vague = false;
  /// With no record, a physical model takes an output to rest at 0, and a property depends on that.
  bool level_unknown = false;

  [[nodiscard]] bool misfit() const;
  /// Whether there is a posterior to design against.
  [[nodiscard]] bool usable() const { return verification && !misfit(); }
};

/// Like verify(), except that records too poor to learn from are no error: more are what they need.
/// `saved` is what identify() made of them, if that is at hand.
[[nodiscard]] Knowledge learn(const compiler::Specification& spec, std::span<const Record> records,
                              const VerifyOptions& options, const Identified* saved = nullptr);

/// Whether a comparison depends on where an output rests.
[[nodiscard]] bool reads_level(const compiler::Comparison& comparison);

/// A posterior with the properties that an experiment should be about.
struct Questions {
  struct Open {
    /// The property's place in the specification.
    std::size_t place = 0;
    /// Of a wrong decision now, but at least a small positive number.
    double chance = 0;
    Region region;
  };

  /// Both must outlive it. Properties far surer than the others are left out.
  Questions(const compiler::Specification& declared, const Verification& verification,
            std::uint64_t seed);

  /// For inputs like `typical`.
  [[nodiscard]] FisherInformation fisher(const Rows& typical, bool differentiable) const {
    return {spec, whitened, typical, differentiable, feed};
  }
  [[nodiscard]] BlockMatrix information(const Rows& inputs) const {
    return fisher(inputs, false).information(inputs);
  }

  const compiler::Specification& spec;
  WhitenedPosterior whitened;
  Feed feed;
  std::vector<Open> open;
};

}  // namespace ltlpc::runtime
