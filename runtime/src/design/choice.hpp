#pragma once

#include "design/knowledge.hpp"
#include "design/limits.hpp"
#include "design/safety.hpp"

namespace ltlpc::runtime {

/// A long experiment repeats a piece that is long beside the plant's memory and the hold.
[[nodiscard]] Index piece_rows(const WhitenedPosterior& whitened, const DesignOptions& options);

/// The best input that the search finds, within `safety` unless that is null; none if no input
/// tells anything. With free samples, each piece begins with `lead`.
[[nodiscard]] Rows chosen_input(const Questions& questions, const InputLimits& limits,
                                const DesignOptions& options, Rows lead, const Safety* safety);

}  // namespace ltlpc::runtime
