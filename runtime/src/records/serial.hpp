#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ltlpc::runtime::reader {

/// Turns what a serial monitor saves into a table, line for line: rows behind a stamp, as in
/// `08:00:00.100 -> 1.00,0.43`, and values behind labels, as in `u:1.00,y:0.43`.
class SerialMonitor {
 public:
  /// Nothing unless most lines of the file's start are such rows.
  [[nodiscard]] static std::optional<SerialMonitor> of(std::string_view head);

  /// The labels then make a header above the first line.
  [[nodiscard]] bool is_labelled() const { return !labels_.empty(); }
  /// The table's text for the next bytes of the file, or for its end if there are none.
  [[nodiscard]] std::string rewrite(std::string_view bytes);

 private:
  void take_plain(std::string_view stamp, std::string_view line);
  void take_labelled(std::string_view stamp, std::string_view line);
  void end_row();

  bool stamped_ = false;
  std::vector<std::string> labels_;
  /// Of rows without labels.
  char separator_ = ',';
  std::size_t width_ = 0;

  bool begun_ = false;
  /// The values so far of a row that has a line for each.
  std::vector<std::string> row_;
  std::string unread_;
  std::string table_;
};

}  // namespace ltlpc::runtime::reader
