#include "job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "json.hpp"
#include "ltlpc/grammar/syntax_tree.hpp"
#include "ltlpc/runtime/files.hpp"
#include "ltlpc/runtime/free_signals.hpp"
#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/record_wording.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/wording.hpp"

namespace ltlpc::cli {
namespace {

namespace fs = std::filesystem;
using compiler::Verdict;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  if (fs::exists(a, absent)) return fs::is_regular_file(a) && fs::equivalent(a, b, absent);
  return fs::weakly_canonical(fs::absolute(a), absent) ==
         fs::weakly_canonical(fs::absolute(b), absent);
}

void check_files(const Arguments& arguments) {
  if (const auto saved = std::ranges::find_if(arguments.records, runtime::is_saved_plant);
      saved != arguments.records.end()) {
    throw std::invalid_argument(fmt::format(
        "{} is a saved plant, and no record; give it with --identified", grammar::ticked(*saved)));
  }
  std::vector<std::string> inputs = arguments.records;
  inputs.push_back(arguments.spec);
  inputs.append_range(arguments.unused_records);
  if (!arguments.evaluate.empty()) inputs.push_back(arguments.evaluate);
  if (!arguments.identified.empty()) inputs.push_back(arguments.identified);
  for (const std::string& record : std::exchange(inputs, {}))
    inputs.append_range(runtime::files_of(record));
  if (std::ranges::count(inputs, "-") > 1) {
    throw std::invalid_argument(
        "standard input can be read only once; name a file for the other `-`");
  }
  std::ranges::replace(inputs, std::string("-"), std::string("/dev/stdin"));
  std::vector<std::string> outputs;
  for (const std::string& output :
       {arguments.output, arguments.plot, arguments.witness, arguments.report, arguments.save}) {
    if (output.empty() || output == "-") continue;
    const auto is_output = [&](const std::string& other) { return same_file(output, other); };
    if (std::ranges::any_of(inputs, is_output) || std::ranges::any_of(outputs, is_output)) {
      throw std::invalid_argument(fmt::format(
          "{} is also {}, and would be overwritten; choose another name", grammar::ticked(output),
          std::ranges::any_of(inputs, is_output) ? "an input" : "another output"));
    }
    // A run makes its own folder.
    if (arguments.dir.empty() ||
        !same_file(fs::absolute(output).parent_path() / "", fs::path(arguments.dir) / "")) {
      runtime::check_writable(output);
    }
    outputs.push_back(output);
  }
}

/// A loop may have as many free signals as a record has columns. Then only its header tells an
/// earlier witness from a record.
Index spare_for_witness(const compiler::Specification& spec, const std::string& file) {
  const Index free = std::ssize(spec.seen().inputs);
  if (free <= std::ssize(spec.inputs) || !fs::is_regular_file(file)) return free;
  const std::string header = runtime::to_csv(spec.seen(), Rows(0, free));
  std::string start(header.size(), ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == header ? free : std::ssize(spec.inputs);
}

/// A shell turns `--report log*.csv` into a report over the first log. A file of inputs alone may
/// be replaced by another, since that is what an earlier witness or design is.
void protect_records(const Arguments& arguments, const compiler::Specification& spec) {
  protect_record(spec, arguments.report);
  protect_record(spec, arguments.plot);
  if (!runtime::is_saved_plant(arguments.save)) protect_record(spec, arguments.save);
  protect_record(spec, arguments.witness, spare_for_witness(spec, arguments.witness));
  if (arguments.command == "design")
    protect_record(spec, arguments.output, std::ssize(runtime::designed_signals(spec)));
}

}  // namespace

void protect_record(const compiler::Specification& spec, const std::string& file,
                    Index spare_columns) {
  if (file == "-" || runtime::is_open_stream(file)) return;
  if (!runtime::holds_measurements(spec, file, spare_columns)) return;
  throw std::invalid_argument(fmt::format(
      "{} looks like a record, and would be overwritten; choose another name, or remove it first",
      grammar::ticked(file)));
}

Job::Job(Arguments given, Host& within)
    : host(within),
      arguments(std::move(given)),
      execution{arguments.seed, arguments.threads, host.progress, &host.stop} {
  execution.report("working", 0);
  if (arguments.command != "inspect") open();
}

void Job::open() {
  check_files(arguments);
  verify_options().validate();
  try {
    spec = compiler::parse_specification(
        read_text(arguments.spec, grammar::max_source_bytes),
        arguments.spec == "-" ? "<stdin>" : arguments.spec,
        {arguments.values, fs::path(arguments.spec).parent_path().string()});
  } catch (const std::runtime_error&) {
    reject_record(arguments.spec);
    throw;
  }
  if (spec.properties.empty() && arguments.command != "identify" &&
      arguments.command != "simulate") {
    const std::size_t end = spec.source.text.find_last_not_of(" \t\r\n") + 1;
    throw grammar::SourceError(spec.source, {end, end},
                               "the specification has no property; add one, such as `property safe "
                               "= G[0,100] abs(y) <= 1`");
  }
  if (!arguments.witness.empty() && spec.seen().inputs.empty()) {
    throw std::invalid_argument(
        "--witness writes an input, and there is none; `check` prints the worst initial state");
  }
  protect_records(arguments, spec);
  // An experiment keeps the bounds of every property, whichever it is to decide.
  const bool experiments = arguments.command == "design" || arguments.command == "run";
  if (!arguments.properties.empty() && !experiments) spec.keep_properties(arguments.properties);
  if (arguments.command == "identify") spec.properties.clear();
  if (!arguments.identified.empty()) open_saved_plant();
  count_durations();
  if (arguments.properties.empty() || !experiments) return;
  all_properties = spec.properties;
  spec.keep_properties(arguments.properties);
}

std::string Job::read_text(const std::string& file, std::size_t limit) const {
  const auto held = host.texts.find(file);
  return held != host.texts.end() ? held->second : runtime::read_file(file, limit);
}

runtime::Record Job::read(const compiler::Specification& signals, const std::string& file,
                          runtime::Content content, const runtime::ReadOptions& part) const {
  const auto held = host.frames.find(file);
  return held != host.frames.end()
             ? frame_record(signals, held->second, file, content, execution, part)
             : read_record(signals, file, content, execution, part);
}

void Job::open_saved_plant() {
  const std::string& file = arguments.identified;
  runtime::OpenedPlant opened =
      runtime::open_plant(spec, read_text(file, runtime::max_saved_bytes), file, execution);
  if (opened.identified_again) host.tell(wording::identified_again(file));
  saved_ = std::move(opened.plant);
}

runtime::Identified Job::identified() const {
  if (saved_) return std::move(*saved_);
  runtime::Identified plant = runtime::identify(spec, read_records(), execution);
  for (const runtime::Repeat& repeat : plant.repeats) host.tell(wording::repeated(repeat));
  return plant;
}

std::vector<runtime::Record> Job::read_unused_records() const {
  std::vector<runtime::Record> records;
  for (const std::string& file : arguments.unused_records) {
    records.push_back(read(spec, file, runtime::Content::inputs_and_outputs, {}));
  }
  return records;
}

void Job::count_durations() {
  std::optional<double> period = saved_ ? saved_->summary.period : spec.records.sample_period();
  if (!period && (spec.needs_period() || !arguments.durations.empty())) {
    read_ahead_ = read_records();
    period = runtime::common_period(read_ahead_, period);
    for (const runtime::Record& record : read_ahead_) {
      if (period) break;
      // The error below asks for the period. These say why the record gave none.
      for (const std::string& line : wording::reading(record))
        host.tell(grammar::printable(record.name) + ": " + line);
    }
  }
  spec.set_period(period);
  const auto timed = std::ranges::find_if(
      spec.properties, [](const auto& property) { return !property.clock.unit.empty(); });
  if (timed != spec.properties.end()) clock = timed->clock;
  for (const auto& [flag, duration] : arguments.durations) {
    if (!period) {
      throw std::invalid_argument(
          fmt::format("{} as a duration needs the sampling period; declare it, as in "
                      "`records(period = 0.1 s)`, or give records with a time column",
                      flag));
    }
    const double samples = compiler::nearest_sample(duration.seconds, *period);
    if (!(samples >= 1 && samples <= 1e15)) {
      throw std::invalid_argument(fmt::format(
          "{} must be at least one sample, which is {:g} s, and at most 1e15", flag, *period));
    }
    if (flag == "--fundamental") arguments.fundamental = duration.seconds / *period;
    if (flag != "--fundamental")
      (flag == "--hold" ? arguments.hold : arguments.length) = static_cast<std::int64_t>(samples);
    clock = {*period / duration.unit->in_seconds(1), std::string(duration.unit->name)};
  }
}

std::vector<runtime::Record> Job::read_records() const {
  if (!read_ahead_.empty()) return std::exchange(read_ahead_, {});
  if (arguments.command == "simulate") return {read_free_signals(arguments.records.front())};
  std::vector<runtime::Record> records;
  for (const std::string& file : arguments.records)
    records.push_back(read(spec, file, runtime::Content::inputs_and_outputs, arguments.part));
  return records;
}

runtime::Record Job::read_free_signals(const std::string& file) const {
  return arguments.command == "design"
             ? read(runtime::for_designed_signals(spec), file, runtime::Content::inputs, {})
             : read(runtime::for_free_signals(spec), file, runtime::Content::inputs,
                    arguments.part);
}

Rows Job::read_inputs(const std::string& file) const {
  runtime::Record record =
      arguments.command == "simulate" ? std::move(read_records().front()) : read_free_signals(file);
  if (!record.breaks.empty()) {
    throw std::invalid_argument(fmt::format(
        "{} has a gap in time after {} rows, where the input is not known; fill or cut it",
        grammar::ticked(record.name), record.breaks.front()));
  }
  if (arguments.command == "design") return std::move(record.inputs);
  return runtime::free_signals(spec, std::move(record));
}

runtime::VerifyOptions Job::verify_options() const {
  runtime::VerifyOptions options;
  options.confidence = arguments.confidence;
  options.error = arguments.error;
  // A report draws a property that is not convex by its counterexample.
  options.counterexamples = !arguments.witness.empty() ||
                            (!arguments.report.empty() &&
                             !std::ranges::all_of(spec.properties, &compiler::Property::is_convex));
  options.execution = execution;
  return options;
}

void Job::emit(const std::string& file, const Writer& write) const {
  if (file.empty() || file == "-" || file == "/dev/stdout") return host.print(write);
  // The file may be the terminal, with a line of progress on it.
  host.relay("");
  runtime::write_file(file, write);
}

void Job::emit(const std::string& file, std::string_view text) const {
  emit(file, [&](std::ostream& stream) { stream << text; });
}

void Job::emit_result(const std::string& file) const {
  if (!arguments.json()) return emit(file, result.text);
  emit(file, [&](std::ostream& out) { write_json(out, result.json(), execution); });
}

Vector to_vector(const std::vector<double>& values) {
  return Vector::Map(values.data(), std::ssize(values));
}

int exit_code(std::span<const Verdict> verdicts) {
  for (const auto& [verdict, code] :
       {std::pair{Verdict::misfit, 4}, {Verdict::violated, 1}, {Verdict::undecided, 3}}) {
    if (std::ranges::contains(verdicts, verdict)) return code;
  }
  return 0;
}

}  // namespace ltlpc::cli
