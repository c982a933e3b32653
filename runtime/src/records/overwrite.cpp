#include <algorithm>

#include "bytes.hpp"
#include "layout.hpp"
#include "ltlpc/runtime/files.hpp"
#include "sample.hpp"

namespace ltlpc::runtime {

bool holds_measurements(const compiler::Specification& spec, const std::filesystem::path& file,
                        Index spare_columns) {
  if (!std::filesystem::is_regular_file(file)) return false;
  std::string text(1 << 20, ' ');
  text.resize(InputFile(file).read(text));
  if (text.starts_with("<!DOCTYPE html") || text.starts_with("<svg")) return false;
  // A spreadsheet, or a logger's own format.
  if (text.contains('\0')) return true;
  try {
    // As a table, if it is a serial monitor's.
    const std::string bytes = text;
    text.resize(reader::open_text(bytes).read(text));
    const reader::Sample sample(text);
    const auto is_table_row = [&](const reader::Sample::Row& row) {
      return row.values >= std::min<std::size_t>(sample.width, 2);
    };
    if (static_cast<Index>(sample.width) <= spare_columns) return false;
    // The log of another plant counts too, so a table needs none of this one's columns.
    if (2 * std::ranges::count_if(sample.rows, is_table_row) >= std::ssize(sample.rows))
      return true;
    std::ignore = reader::find_layout({spec, Content::inputs_and_outputs}, text);
    return true;
  } catch (const reader::Fault&) {
    return false;
  }
}

}  // namespace ltlpc::runtime
