#include "ltlpc/runtime/saved_plant.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "ltlpc/compiler/plant.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "saved/checksum.hpp"
#include "saved/consistency.hpp"
#include "saved/json_forms.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::Specification;
using nlohmann::json;

constexpr std::string_view format_name = "ltlpc plant";

/// Names with their columns, where those are said.
json signals_of(const auto& signals) {
  json list = json::array();
  for (const compiler::Signal& signal : signals) {
    json& entry = list.emplace_back(json{{"name", signal.name}});
    if (const auto* heading = std::get_if<std::string>(&signal.column)) entry["from"] = *heading;
    if (const auto* place = std::get_if<Index>(&signal.column)) entry["from"] = *place;
  }
  return list;
}

/// A declared member is the specification's model, for all of its outputs or for one.
Member member_of(const Specification& spec, const json& form, std::size_t block,
                 std::size_t blocks) {
  if (form.is_object()) return form.get<learned::Plant>();
  if (spec.physical) return PhysicalPlant{spec.physical, form.get<Vector>()};
  if (!spec.model || (blocks > 1 && blocks != spec.outputs.size()))
    throw std::invalid_argument("it has a model that is not declared");
  return blocks > 1 ? spec.model->for_output(static_cast<Index>(block)) : *spec.model;
}

/// A checksum of all that identification reads of a specification. A model is known by one plant of
/// its family, at parameters with no simple ratio.
unsigned long declarations_of(const Specification& spec) {
  json all{spec.linear,
           spec.coloured_noise,
           spec.records.start_at_rest,
           spec.records.loop,
           spec.prior,
           spec.noise.has_value(),
           spec.noise.value_or(compiler::WhiteNoise{}).variance};
  for (const compiler::Input& input : spec.inputs)
    all.push_back({input.name, input.lower, input.upper, input.rest, input.role});
  for (const compiler::Signal& output : spec.outputs) all.push_back(output.name);
  const auto uneven = [](Index k) { return std::fmod(std::sqrt(static_cast<double>(k) + 0.1), 1); };
  Vector values(spec.parameters.size());
  for (Index k = 0; k < values.size(); ++k) {
    const compiler::Parameter& own = spec.parameters[k];
    all.push_back({own.name, own.lower, own.upper});
    values[k] = std::lerp(own.lower, own.upper, uneven(k));
  }
  if (spec.declares_dynamics()) {
    const Member member = member_of(spec, values, 0, 1);
    const compiler::Plant plant = member.plant(Vector::NullaryExpr(member.parameters(), uneven));
    all.push_back(plant.offset);
    for (const compiler::Plant::Part& part : plant.parts)
      all.push_back({part.A, part.B, part.C, part.D, part.delay});
  }
  return Checksum(all, true).value();
}

json posterior_form(const Identified& plant) {
  json form{{"noise", plant.noise}, {"findings", plant.findings}, {"summary", plant.summary}};
  for (const Identified::Block& block : plant.blocks) {
    json& own = form["blocks"].emplace_back(
        json{{"components", block.components}, {"tries", block.tries}, {"stream", block.stream}});
    for (const Member& member : block.members) {
      own["members"].push_back(member.learned() != nullptr    ? json(*member.learned())
                               : member.physical() != nullptr ? json(member.physical()->values)
                                                              : json("declared"));
    }
  }
  if (plant.rival) form["rival"] = posterior_form(*plant.rival);
  return form;
}

Identified posterior_of(const Specification& spec, const json& form,
                        const std::shared_ptr<const std::vector<Record>>& records) {
  Identified plant{.noise = form.at("noise"),
                   .findings = form.at("findings"),
                   .summary = form.at("summary"),
                   .records = records};
  const json& blocks = form.at("blocks");
  for (const json& own : blocks) {
    Identified::Block block{{}, own.at("components"), own.at("tries"), own.at("stream")};
    for (const json& member : own.at("members"))
      block.members.push_back(member_of(spec, member, plant.blocks.size(), blocks.size()));
    plant.blocks.push_back(std::move(block));
  }
  require_consistent(spec, plant);
  if (form.contains("rival"))
    plant.rival = std::make_shared<Identified>(posterior_of(spec, form["rival"], records));
  return plant;
}

[[noreturn]] void refuse(const std::string& name, const std::string& why) {
  throw RecordError(fmt::format("{}: error: {}", grammar::printable(name), why));
}

/// For each of the specification's signals, its place among the saved ones.
std::vector<Index> places_among(const json& saved, const json& wanted, std::string_view kind,
                                const std::string& name) {
  const auto names = [](const json& list) {
    std::vector<std::string> words;
    for (const json& signal : list) {
      words.push_back(grammar::ticked(signal.at("name").get<std::string>()));
      if (signal.contains("from"))
        words.back() += " from " + grammar::printable(signal["from"].dump());
    }
    return fmt::format("{}", fmt::join(words, ", "));
  };
  std::vector<Index> places;
  for (const json& signal : wanted) {
    const auto match = std::find_if(saved.begin(), saved.end(), [&](const json& own) {
      return own.at("name") == signal["name"] &&
             (!own.contains("from") || !signal.contains("from") || own["from"] == signal["from"]);
    });
    if (match != saved.end()) places.push_back(match - saved.begin());
  }
  if (places.size() == wanted.size() && places.size() == saved.size()) return places;
  refuse(name, fmt::format("this plant's {} are {}, but the specification's are {}; declare the "
                           "same signals, or identify the plant again",
                           kind, names(saved), names(wanted)));
}

/// The saved records, with their signals in the specification's order.
std::vector<Record> records_of(const Specification& spec, const json& body,
                               const std::string& name) {
  const auto inputs = places_among(body.at("inputs"), signals_of(spec.inputs), "inputs", name);
  const auto outputs = places_among(body.at("outputs"), signals_of(spec.outputs), "outputs", name);
  const bool same_setpoints = body.at("setpoints") == signals_of(spec.setpoints);
  std::vector<Record> records = body.at("records");
  if (records.empty()) throw std::invalid_argument("it has no record");
  for (Record& record : records) {
    validate(spec, record);
    record.inputs = record.inputs(Eigen::indexing::all, inputs).eval();
    record.outputs = record.outputs(Eigen::indexing::all, outputs).eval();
    if (!same_setpoints) record.setpoints.resize(0, 0);
  }
  return records;
}

/// The saved records lie on their grid already, and a count of samples means a time on it.
void require_same_grid(const compiler::RecordSettings& settings, const json& body,
                       std::span<const Record> records, const std::string& name) {
  using Seconds = std::optional<double>;
  const auto require = [&](bool same, std::string_view word, Seconds saved, Seconds wanted) {
    const auto spelt = [&](Seconds seconds) {
      return seconds ? fmt::format("`{} = {:g} s`", word, *seconds) : fmt::format("no `{}`", word);
    };
    if (same) return;
    refuse(name, fmt::format("this plant has {}, but the specification has {}; declare the same, "
                             "or identify the plant again",
                             spelt(saved), spelt(wanted)));
  };
  const auto resample = body.at("resample").get<Seconds>();
  require(resample == settings.resample, "resample", resample, settings.resample);
  const auto declared = body.at("period").get<Seconds>();
  const Seconds own = declared || resample ? declared : common_period(records, {});
  if (!settings.period || (!own && !resample)) return;
  require(own && same_period(*own, *settings.period), "period", own, settings.period);
}

bool begins_as_saved(std::string_view text) {
  return text.substr(0, 64).find(fmt::format("\"{}\"", format_name)) != std::string_view::npos;
}

json checked_body(std::string_view text, const std::string& name) {
  json form = json::parse(text, nullptr, false);
  if (form.is_discarded() && begins_as_saved(text))
    refuse(name, "this saved plant is cut short or damaged; save it again");
  if (!form.is_object() || form["format"] != format_name)
    refuse(name, "this is no saved plant; `ltlpc identify SPEC RECORD --save FILE` writes one");
  if (const int version = form.at("version"); version != format_version) {
    refuse(name, fmt::format("this plant has version {} of the format, and this ltlpc reads up to "
                             "{}; use a later ltlpc",
                             version, format_version));
  }
  if (form.at("checksum") != Checksum(form.at("plant"), false).value())
    throw std::invalid_argument("its numbers were changed");
  return std::move(form["plant"]);
}

}  // namespace

void save_plant(std::ostream& out, const Specification& spec, const Identified& plant) {
  if (spec.needs_period()) return save_plant(out, timed(spec, *plant.records), plant);
  if (plant.records->empty()) throw std::invalid_argument("a plant with no record is not saved");
  json body{{"inputs", signals_of(spec.inputs)},
            {"outputs", signals_of(spec.outputs)},
            {"setpoints", signals_of(spec.setpoints)},
            {"declarations", declarations_of(spec)},
            {"period", spec.records.period},
            {"resample", spec.records.resample},
            {"repeats", plant.repeats}};
  // A file's name need not be UTF-8, and has to be summed as it will be read.
  const auto as_read = [](json& text) {
    text = json::parse(text.dump(-1, ' ', false, json::error_handler_t::replace));
  };
  body["records"] = *plant.records;
  for (json& record : body["records"]) as_read(record["name"]), as_read(record["treatments"]);
  as_read(body["repeats"]);
  body["posterior"] = posterior_form(plant);
  const unsigned long checksum = Checksum(body, true).value();
  out << fmt::format(R"({{"format":"{}","version":{},"checksum":{},"plant":)", format_name,
                     format_version, checksum)
      << body << "}\n";
}

bool is_saved_plant(const std::filesystem::path& file) {
  std::string start(64, ' ');
  if (std::error_code unreadable; std::filesystem::is_regular_file(file, unreadable))
    std::ifstream(file).read(start.data(), std::ssize(start));
  return begins_as_saved(start);
}

OpenedPlant open_plant(const Specification& spec, std::string_view text, const std::string& name,
                       const solver::Execution& execution) {
  std::vector<Record> records;
  try {
    const json body = checked_body(text, name);
    records = records_of(spec, body, name);
    require_same_grid(spec.records, body, records, name);
    const Specification counted = timed(spec, records);
    if (body.at("declarations") == declarations_of(counted)) {
      Identified plant = posterior_of(counted, body.at("posterior"),
                                      std::make_shared<std::vector<Record>>(std::move(records)));
      plant.repeats = body.at("repeats");
      if (counted.physical) {
        // The file has no peaks and colours to draw from, so they are found again.
        plant.blocks.front().redraw = [counted, held = plant.records, seed = execution.seed](
                                          Index draws, const solver::Execution& later) {
          solver::Execution first = later;
          first.seed = seed;
          return identify(counted, *held, first).blocks.front().redraw(draws, later);
        };
      }
      if (const auto period = spec.records.sample_period()) plant.summary.period = period;
      return {std::move(plant)};
    }
  } catch (const json::exception&) {
    refuse(name, "this saved plant is damaged: a part is missing or of the wrong kind");
  } catch (const std::invalid_argument& fault) {
    refuse(name, fmt::format("this saved plant is damaged: {}", fault.what()));
  }
  return {identify(spec, std::move(records), execution), true};
}

}  // namespace ltlpc::runtime
