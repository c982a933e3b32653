#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "job.hpp"
#include "json.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/record_wording.hpp"
#include "ltlpc/runtime/survey.hpp"

namespace ltlpc::cli {
namespace {

using runtime::Survey;
using Role = Survey::Series::Role;

constexpr std::array role_names{"input", "disturbance", "setpoint", "output",
                                "time",  "counter",     "constant", "text"};

const char* name_of(Role role) { return role_names.at(static_cast<std::size_t>(role)); }

std::string label_of(const Survey::Series& series) {
  return series.name.empty() ? fmt::format("column {}", std::get<Index>(series.column))
                             : series.name;
}

/// Whatever the text holds, it stays within comments.
std::string commented(std::string_view text) {
  std::string lines;
  for (std::size_t end = 0; end != text.npos; text.remove_prefix(std::min(end + 1, text.size()))) {
    end = text.find('\n');
    lines += fmt::format("# {}\n", grammar::printable(text.substr(0, end)));
  }
  return lines;
}

/// As `from` takes it; empty for a name that no quotes can hold.
std::string spelt(const compiler::Column& column) {
  const auto* name = std::get_if<std::string>(&column);
  if (name == nullptr) return std::to_string(std::get<Index>(column));
  const char quote = name->find('"') == name->npos ? '"' : '\'';
  const bool fits = name->find(quote) == name->npos && grammar::printable(*name) == *name;
  return fits && !name->empty() ? quote + *name + quote : "";
}

std::string contents(const Survey& survey) {
  std::string text = commented(
      fmt::format("{}: {}", grammar::printable(survey.name), grammar::counted(survey.rows, "row")));
  for (const std::string& line : wording::reading(survey.record)) text += commented("  " + line);
  if (!survey.obstacle.empty()) text += commented(survey.obstacle);
  std::size_t width = 0;
  for (const auto& series : survey.series)
    width = std::clamp(label_of(series).size(), width, std::size_t{40});
  const auto row = [&](const auto&... cells) {
    return fmt::format("#   {0:<{5}}  {1:>12}  {2:>12}  {3:>7}  {4}\n", cells..., width);
  };
  const auto number = [](double value) {
    return std::isnan(value) ? "" : fmt::format("{:.6g}", value);
  };
  text += "#\n" + row("", "lowest", "highest", "missing", "looks like");
  for (const Survey::Series& series : survey.series) {
    text +=
        row(grammar::printable(label_of(series)), number(series.lowest), number(series.highest),
            series.role == Role::text ? "" : std::to_string(series.missing), name_of(series.role));
  }
  return text + '\n';
}

/// A name of the language, from a heading.
std::string identifier(const Survey::Series& series, std::set<std::string>& taken) {
  std::string stem;
  for (const unsigned char byte :
       series.name.substr(0, std::min(series.name.find_first_of("(["), std::size_t{32}))) {
    if (std::isalnum(byte) != 0 || !(stem.empty() || stem.ends_with('_')))
      stem += std::isalnum(byte) != 0 ? static_cast<char>(byte) : '_';
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty() || std::isdigit(stem[0]) != 0)
    stem.insert(0, series.role == Role::output ? "y" : "u");
  for (int number = 1;; ++number) {
    const std::string name = number == 1 ? stem : fmt::format("{}_{}", stem, number);
    try {
      std::ignore = compiler::parse_specification("input _ in [0, 1] output " + name);
      if (taken.insert(name).second) return name;
    } catch (const grammar::SourceError&) {
      stem = series.role == Role::output ? "y" : "u";
      number = 0;
    }
  }
}

/// The range that all records tested, rounded outwards, and the first value as the rest.
std::string tested(const Survey::Series& series, const std::vector<Survey>& surveys) {
  const double rest = surveys[0].settings.start_at_rest ? 0 : series.first;
  double lowest = rest;
  double highest = rest;
  for (const Survey& survey : surveys) {
    const auto same = std::ranges::find(survey.series, series.column, &Survey::Series::column);
    if (same == survey.series.end()) continue;
    lowest = std::fmin(lowest, same->lowest);
    highest = std::fmax(highest, same->highest);
  }
  const double unit = std::pow(10, std::floor(std::log10(highest - lowest)) - 3);
  const auto text = [&](double units) { return fmt::format("{:.15g}", units * unit + 0.0); };
  return fmt::format(" in [{}, {}] rest {}", text(std::floor(lowest / unit + 1e-6)),
                     text(std::ceil(highest / unit - 1e-6)), text(std::round(rest / unit)));
}

std::string records_statement(const std::vector<Survey>& surveys) {
  const compiler::RecordSettings& settings = surveys[0].settings;
  std::string text;
  std::vector<std::string> arguments;
  if (settings.start_at_rest) {
    text = "# The input never moves, so this looks like a step from rest at 0 in the first row.\n";
    arguments.emplace_back("start = rest");
  }
  if (settings.names.index() != 0)
    arguments.push_back(
        fmt::format("names = {}, values = {}", spelt(settings.names), spelt(settings.values)));
  std::set<double> periods;
  for (const Survey& survey : surveys) {
    if (survey.record.period) periods.insert(*survey.record.period);
  }
  if (!periods.empty() && !runtime::same_period(*periods.begin(), *periods.rbegin()))
    arguments.push_back(fmt::format("resample = {:.6g} s", *periods.rbegin()));
  return arguments.empty() ? "" : fmt::format("{}records({})\n", text, fmt::join(arguments, ", "));
}

/// The signals are the first record's. Those past what is quick to learn are left as comments.
std::string first_specification(const std::vector<Survey>& surveys) {
  constexpr int most = 8;
  std::string text;
  for (const Survey& survey : surveys) text += contents(survey);
  const auto has = [&](Role role) {
    return std::ranges::contains(surveys[0].series, role, &Survey::Series::role);
  };
  if (!has(Role::input) || !has(Role::output))
    return text + "# A plant needs an input and an output that move, and no two such were found.\n";
  text += "# The roles are guesses, and each range is the one that was tested. Check both.\n";
  std::set<std::string> taken;
  std::string output;
  int count = 0;
  for (const Role role : {Role::input, Role::disturbance, Role::setpoint, Role::output}) {
    count = role == Role::output ? 0 : count;
    for (const Survey::Series& series : surveys[0].series) {
      if (series.role != role || spelt(series.column).empty() || taken.size() > 100) continue;
      const std::string name = identifier(series, taken);
      if (role == Role::output && output.empty()) output = name;
      // A setpoint needs a controller.
      text +=
          fmt::format("{}{} {}{} from {}\n", role == Role::setpoint || ++count > most ? "# " : "",
                      name_of(role), name, role == Role::output ? "" : tested(series, surveys),
                      spelt(series.column));
    }
  }
  return fmt::format(
      "{}{}\n# For `ltlpc verify`, add a requirement such as:\n# property safe = G abs({} - "
      "rest({})) <= 1\n",
      text, records_statement(surveys), output, output);
}

Json json_survey(const Survey& survey) {
  Json entry{{"file", survey.name},
             {"rows", survey.rows},
             {"period", json_number(survey.record.period)},
             {"columns", Json::array()},
             {"samples", survey.record.rows()},
             {"splits", survey.record.breaks.size()},
             {"notes", wording::reading(survey.record)},
             {"error", survey.obstacle.empty() ? Json() : Json(survey.obstacle)}};
  for (const Survey::Series& series : survey.series) {
    entry["columns"].push_back({{"name", label_of(series)},
                                {"lowest", series.lowest},
                                {"highest", series.highest},
                                {"missing", series.missing},
                                {"role", name_of(series.role)}});
  }
  return entry;
}

}  // namespace

int inspect_command(Job& job) {
  const Arguments& arguments = job.arguments;
  if (std::ranges::count(arguments.records, "-") > 1)
    throw std::invalid_argument(
        "standard input can be read only once; name a file for the other `-`");
  std::vector<Survey> surveys;
  for (const std::string& file : arguments.records) {
    const auto held = job.host.frames.find(file);
    surveys.push_back(held != job.host.frames.end()
                          ? runtime::survey(held->second, file, job.execution, arguments.part)
                          : runtime::survey(file, job.execution, arguments.part));
  }
  Json document{{"records", Json::array()}, {"specification", first_specification(surveys)}};
  for (const Survey& survey : surveys) document["records"].push_back(json_survey(survey));
  job.result.json = [document] { return document; };
  job.result.text = [document](std::ostream& out) {
    out << document["specification"].get<std::string>();
  };
  job.emit_result();
  return 0;
}

}  // namespace ltlpc::cli
