#include "serial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "clock.hpp"
#include "fault.hpp"
#include "sample.hpp"

namespace ltlpc::runtime::reader {
namespace {

using Labelled = std::vector<std::pair<std::string_view, std::string_view>>;

/// Takes the time before an arrow, or in brackets, off the line.
std::string_view take_stamp(std::string_view& line) {
  const std::size_t arrow = line.substr(0, 48).find(line.starts_with('[') ? "] " : ">");
  if (arrow == line.npos || arrow == 0) return {};
  std::string_view stamp = trimmed(line.substr(0, arrow - (line[arrow - 1] == '-' ? 1 : 0)));
  if (stamp.starts_with('[')) stamp.remove_prefix(1);
  if (!stamp.contains(':') || !read_clock(stamp)) return {};
  line = trimmed(line.substr(arrow + 1));
  return stamp;
}

/// Those of `u:1.00,y:0.43` or `Heat = 5 W; T = 20.5 C`; none if the line is anything else.
Labelled labelled_values(std::string_view line) {
  constexpr std::string_view between = ",;|\t";
  const auto cut = [&](std::size_t length) {
    const std::string_view part = line.substr(0, length);
    line.remove_prefix(part.size());
    return trimmed(part);
  };
  Labelled found;
  for (cut(line.find_first_not_of(" \t>")); !line.empty(); cut(line.find_first_not_of(",;|\t "))) {
    const std::string_view label = cut(line.find_first_of(":=,;|\t\""));
    if (label.empty() || std::isalpha(static_cast<unsigned char>(label[0])) == 0 ||
        !(line.starts_with(':') || line.starts_with('='))) {
      return {};
    }
    cut(line.find_first_not_of(" \t", 1));
    found.emplace_back(label, cut(line.find_first_of(",;|\t ")));
    const std::string_view unit = line.substr(0, line.find_first_of(between));
    if (unit.find_first_of(":=0123456789") == unit.npos) cut(unit.size());
  }
  return found;
}

}  // namespace

std::optional<SerialMonitor> SerialMonitor::of(std::string_view head) {
  constexpr int tried = 300;
  int lines = 0;
  int stamped = 0;
  int labelled = 0;
  std::string plain;
  std::vector<std::string_view> labels;
  std::map<std::string_view, int> counts;
  for (; !head.empty() && (lines < tried || stamped + labelled > lines / 2);
       head = after_line(head)) {
    std::string_view line = first_line(head);
    if (trimmed(line).empty()) continue;
    ++lines;
    stamped += take_stamp(line).empty() ? 0 : 1;
    plain.append(line) += '\n';
    bool again = false;
    for (const auto& [label, value] : labelled_values(line)) {
      if (counts[label]++ == 0) labels.push_back(label);
      again = again || (counts[label] > 1 && holds_value(value));
    }
    labelled += again ? 1 : 0;
  }
  SerialMonitor monitor;
  monitor.stamped_ = 2 * stamped > lines;
  if (labelled > 0 && 2 * (labelled + 1) > lines) {
    std::erase_if(labels, [&](std::string_view label) { return counts[label] < 2; });
    monitor.labels_.assign(labels.begin(), labels.end());
    monitor.row_.resize(labels.size());
    monitor.table_ =
        fmt::format("{}{}\n", monitor.stamped_ ? "stamp," : "", fmt::join(labels, ","));
    return monitor;
  }
  if (!monitor.stamped_) return std::nullopt;
  const Sample sample(plain);
  monitor.separator_ = sample.separator;
  monitor.width_ = sample.width;
  return monitor;
}

/// Before the values, a line of words may be their header, and the first may be torn. Among them,
/// it is a message, and the stamps show whether a row was lost.
void SerialMonitor::take_plain(std::string_view stamp, std::string_view line) {
  Cells cells;
  split_row(line, separator_, cells);
  const bool whole = filled_width(cells) >= width_;
  const bool values = !stamp.empty() && !cells.empty() &&
                      (holds_value(cells[0]) || (whole && holds_value(cells[width_ - 1])));
  begun_ = begun_ || (values && whole);
  const bool comment = begun_ ? !values : values || !whole;
  table_ += fmt::format("{}{}{}", comment ? "#" : (values ? stamp : "stamp"), separator_, line);
}

void SerialMonitor::take_labelled(std::string_view stamp, std::string_view line) {
  bool any = false;
  for (const auto& [label, value] : labelled_values(line)) {
    const std::size_t column = std::ranges::find(labels_, label) - labels_.begin();
    if (column == labels_.size()) continue;
    if (!any && stamped_) table_.append(stamp) += ',';
    if (!any && !row_[column].empty()) end_row();
    row_[column] = value;
    any = true;
  }
  begun_ = begun_ || any;
  // With no stamps, a garbled line could be a lost row, so the reader has to see it.
  if (!any) table_.append(begun_ && !stamped_ ? "" : "# ").append(line);
  if (any && (stamped_ || !std::ranges::contains(row_, ""))) end_row();
}

void SerialMonitor::end_row() {
  if (!table_.empty() && table_.back() != '\n' && !stamped_) table_ += '\n';
  table_ += fmt::format("{}", fmt::join(row_, ","));
  std::ranges::fill(row_, "");
}

std::string SerialMonitor::rewrite(std::string_view bytes) {
  constexpr std::size_t longest = 4 << 20;
  unread_ += bytes;
  if (unread_.size() > longest) throw Fault{1, "a row passes the limit of 4 MB", {}};
  const std::string_view lines = bytes.empty() ? unread_ : whole_lines(unread_);
  for (std::string_view rest = lines; !rest.empty(); rest = after_line(rest)) {
    std::string_view line = first_line(rest);
    const bool ended = line.size() < rest.size();
    const std::string_view stamp = take_stamp(line);
    is_labelled() ? take_labelled(stamp, line) : take_plain(stamp, line);
    if (ended) table_ += '\n';
  }
  unread_.erase(0, lines.size());
  return std::exchange(table_, {});
}

}  // namespace ltlpc::runtime::reader
