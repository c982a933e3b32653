#include "ltlpc/runtime/survey.hpp"

#include <algorithm>

#include "ltlpc/runtime/files.hpp"
#include "sheet.hpp"

namespace ltlpc::runtime {
namespace reader {
namespace {

using Role = Survey::Series::Role;

/// The role that a heading suggests. What is measured comes first: "heater temp" is no heater.
std::optional<Role> role_by_name(std::string_view heading) {
  const std::vector<std::pair<Role, std::vector<std::string>>> hints{
      {Role::setpoint, {"sp", "set", "setpoint", "target", "ref", "reference"}},
      {Role::disturbance, {"ambient", "ext", "outdoor", "outside", "sol", "solar", "disturbance"}},
      {Role::output, {"y", "pv", "t", "temp", "temperature", "sensor", "encoder", "measured"}},
      {Role::input,
       {"u", "input", "cmd", "command", "drive", "heater", "valve", "pwm", "duty", "op", "mv", "q",
        "control", "controller", "throttle"}},
      {Role::output, {"output", "out", "level", "speed", "position"}}};
  const std::vector<std::string> words = words_of(heading);
  for (const auto& [role, wanted] : hints) {
    if (std::ranges::find_first_of(words, wanted) != words.end()) return role;
  }
  return std::nullopt;
}

/// An input rests between its moves, and they are large; a measured signal creeps or jitters.
Survey::Series describe(std::string name, compiler::Column column, const Vector& values) {
  Survey::Series series{grammar::as_utf8(name), std::move(column)};
  double count = 0;
  double moves = 0;
  double travel = 0;
  double squares = 0;
  double last = NAN;
  for (const double value : values) {
    series.missing += std::isnan(value) ? 1 : 0;
    if (std::isnan(value)) continue;
    const double move = std::abs(value - std::exchange(last, value));
    series.lowest = std::fmin(series.lowest, value);
    series.highest = std::fmax(series.highest, value);
    if (count++ == 0) series.first = value;
    if (!(move > 0)) continue;
    ++moves;
    travel += move;
    squares += move * move;
  }
  const double width = series.highest - series.lowest;
  const bool counts = count > 3 && moves == count - 1 && last - series.first > 0.999 * travel &&
                      squares * moves < 1.001 * travel * travel;
  const bool jumps =
      squares > 0.2 * width * travel && (2 * moves < count || squares > 0.9 * width * travel);
  series.role =
      role_by_name(name).value_or(counts ? Role::counter : (jumps ? Role::input : Role::output));
  if (width == 0) series.role = Role::constant;
  if (2 * count < static_cast<double>(std::min<Index>(values.size(), 6))) series.role = Role::text;
  return series;
}

void list_series(const std::vector<Sheet>& sheets, Survey& survey) {
  Index position = 0;
  survey.series.clear();
  survey.rows = sheets.front().table.rows();
  for (const Sheet& sheet : sheets) {
    const Layout& layout = sheet.layout;
    // A heading serves only if it is the one of its kind, and can stand in quotes.
    const auto column = [&](std::size_t i) -> compiler::Column {
      const std::string heading = i < layout.headings.size() ? layout.headings[i] : "";
      Index alike = 0;
      for (const Sheet& other : sheets)
        alike += std::ranges::count(other.layout.headings, lowered(heading), lowered);
      if (alike == 1 && !heading.empty() && !heading.contains('"') &&
          grammar::printable(heading) == heading)
        return heading;
      return position + static_cast<Index>(i) + 1;
    };
    const auto values = sheet.table.outputs.col(0);
    for (std::size_t i = 0; i < sheet.names.size(); ++i)
      survey.series.push_back(
          describe(sheet.names[i], sheet.names[i], values(sheet.rows_named[i])));
    if (layout.names) {
      survey.settings.names = column(*layout.names);
      survey.settings.values = column(*layout.columns[1][0].position);
    }
    for (std::size_t i = 0; !layout.names && i < layout.most_cells; ++i) {
      Survey::Series& series = survey.series.emplace_back(describe(
          layout.columns[1][i].signal, column(i), sheet.table.outputs.col(static_cast<Index>(i))));
      if (layout.date == i) series = {series.name, series.column, Role::time};
      if (!layout.time || layout.time->position != i) continue;
      series.role = Role::time;
      series.missing = sheet.table.times.array().isNaN().count();
    }
    position += static_cast<Index>(layout.most_cells);
  }
}

/// A plant needs an input and an output, and can be learned for only so many.
void complete_roles(Survey& survey) {
  std::vector<Survey::Series>& all = survey.series;
  const auto count = [&](Role role) {
    return std::ranges::count(all, role, &Survey::Series::role);
  };
  const auto make_input = [&](const auto& test) {
    const auto found = std::ranges::find_if(all, test);
    if (count(Role::input) > 0 || found == all.end()) return;
    survey.settings.start_at_rest = found->role == Role::constant;
    found->role = Role::input;
  };
  const auto is_step = [](const auto& series) {
    return series.role == Role::constant && series.first != 0;
  };
  const bool several = count(Role::output) > 1;
  survey.settings.start_at_rest = false;
  make_input(
      [&](auto& series) { return is_step(series) && role_by_name(series.name) == Role::input; });
  make_input([&](auto& series) {
    return series.role == Role::setpoint || series.role == Role::disturbance;
  });
  make_input([&](auto& series) {
    return several && series.role == Role::output && !role_by_name(series.name);
  });
  make_input(is_step);
  make_input([&](auto& series) { return several && series.role == Role::output; });
  if (count(Role::output) == 0 && count(Role::input) > 1)
    std::ranges::find(all.rbegin(), all.rend(), Role::input, &Survey::Series::role)->role =
        Role::output;
}

Request request_for(const Survey& survey) {
  Request request;
  request.settings = survey.settings;
  for (const std::size_t kind : {0, 1}) {
    for (std::size_t i = 0; i < survey.series.size(); ++i) {
      const auto& [name, column, role, first, lowest, highest, missing] = survey.series[i];
      if (kind == 0 ? role != Role::input && role != Role::disturbance : role != Role::output)
        continue;
      request.signals.push_back(
          {column.index() == 1 ? name : "column " + std::to_string(i + 1), column});
      ++request.counts[kind];
    }
  }
  request.rests = Vector::Zero(static_cast<Index>(request.counts[0]));
  return request;
}

/// Reads every column, and then those that look like signals onto their grid.
Survey survey_of(std::string name, const std::function<std::vector<Sheet>(const Request&)>& read,
                 const ReadOptions& options) {
  Survey result{std::move(name)};
  std::vector<Sheet> sheets = read({});
  const auto guess = [&] {
    list_series(sheets, result);
    complete_roles(result);
    const Request request = request_for(result);
    result.record = {};
    try {
      if (request.counts[0] > 0 && request.counts[1] > 0)
        result.record = assemble(read(request), request, options);
    } catch (const RecordError& fault) {
      result.obstacle = fault.what();
    }
  };
  guess();
  // How the signals move in a part is known only once that part has been found.
  const Record& part = result.record;
  if (options.from.index() + options.to.index() > 0 && part.rows() > 0 && sheets.size() == 1 &&
      sheets[0].names.empty()) {
    const auto [first, last] = std::minmax({part.file_row(0), part.file_row(part.rows() - 1)});
    sheets[0].table.keep(first, last + 1);
    guess();
  }
  return result;
}

}  // namespace
}  // namespace reader

Survey survey(const std::string& file, const solver::Execution& execution,
              const ReadOptions& options) {
  // The file is read twice, which a pipe does not allow.
  const bool piped = file == "-" || std::filesystem::is_fifo(file);
  const std::string text = piped ? read_file(file, std::size_t{1} << 30) : "";
  const std::string name = file == "-" ? "<stdin>" : file;
  const auto read = [&](const reader::Request& request) {
    return piped ? text_sheets(request, text, name, execution)
                 : read_sheets(request, file, execution);
  };
  return reader::survey_of(name, read, options);
}

Survey survey(const Frame& frame, const std::string& name, const solver::Execution& execution,
              const ReadOptions& options) {
  const auto read = [&](const reader::Request& request) {
    return frame_sheets(request, frame, name, execution);
  };
  return reader::survey_of(name, read, options);
}

}  // namespace ltlpc::runtime
