#pragma once

#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

#include "ltlpc/runtime/identified.hpp"

namespace ltlpc::runtime {

inline constexpr std::size_t max_saved_bytes = 1'000'000'000;

/// Writes all that was identified under this specification, its records included, as JSON.
void save_plant(std::ostream& out, const compiler::Specification& spec, const Identified& plant);

/// Whether this is a regular file that begins as a saved plant does.
[[nodiscard]] bool is_saved_plant(const std::filesystem::path& file);

struct OpenedPlant {
  Identified plant;
  /// The specification declares something else of the plant than the one that it was saved under,
  /// such as a range or a model, so it was identified again from the saved records.
  bool identified_again = false;
};

/// Reads what save_plant wrote; `name` is for messages. Throws RecordError if the text is cut
/// short, changed, foreign or from a later version, or if the specification has other signals.
[[nodiscard]] OpenedPlant open_plant(const compiler::Specification& spec, std::string_view text,
                                     const std::string& name,
                                     const solver::Execution& execution = {});

}  // namespace ltlpc::runtime
