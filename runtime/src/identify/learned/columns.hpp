#pragma once

#include "identify/learned/observations.hpp"

/// What each effect adds to an output, for weights of 1. Columns come in pairs, over the rows of
/// all spans.
namespace ltlpc::runtime::learned {

/// The number of groups that have a gain of their own: the runs, or else stretches of the one.
[[nodiscard]] Index gain_groups(const Observations& seen);

[[nodiscard]] Index pair_count(const Observations& seen, const Effect& effect);
[[nodiscard]] Columns columns(const Observations& seen, const Effect& effect, Index pair);

/// A branch's responses to any signal.
[[nodiscard]] Columns forced(const Observations& seen, const Branch& branch, const Signal& signal);

/// Whether a mode grows so fast that only a controller can have kept it in bounds. Its state then
/// follows from the inputs to come, and is unknown at the end of each span.
[[nodiscard]] bool runs_backwards(const Observations& seen, const Branch& branch);

/// Whether a branch has free responses in a span.
[[nodiscard]] bool starts_unknown(const Observations& seen, const Branch& branch, const Span& span);

/// A branch's free responses, each as large as the unrecorded inputs may have left it. They are
/// written for the first `reach` rows of each span that starts unknown.
[[nodiscard]] Columns free_responses(const Observations& seen, const Branch& branch, Index reach);

}  // namespace ltlpc::runtime::learned
