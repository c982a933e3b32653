#include "arguments.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "ltlpc/grammar/source.hpp"
#include "ltlpc/grammar/spelling.hpp"
#include "ltlpc/runtime/files.hpp"

namespace ltlpc::cli {
namespace {

using grammar::ticked;

double to_number(std::string_view text, std::string_view flag) {
  const std::string_view digits = text.substr(text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, fault] =
      fast_float::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (fault != std::errc{} || end != digits.data() + digits.size() || !std::isfinite(value)) {
    throw std::invalid_argument(fmt::format("{}: {} is not a finite number", flag, ticked(text)));
  }
  return value;
}

double to_whole(std::string_view text, std::string_view flag, double least, double most) {
  const double exact = to_number(text, flag);
  if (exact != std::floor(exact) || exact < least || exact > most) {
    throw std::invalid_argument(
        fmt::format("{} takes a whole number from {} to the limit of {}, not {}", flag, least, most,
                    ticked(text)));
  }
  return exact;
}

/// 1,-0.5 or "[1, -0.5]" or "1 -0.5".
std::vector<double> to_numbers(std::string text, std::string_view flag) {
  std::vector<double> numbers;
  std::erase_if(text, [](char byte) { return byte == '[' || byte == ']'; });
  const bool commas = text.contains(',');
  for (const std::string& word : CLI::detail::split(text, commas ? ',' : ' ')) {
    const std::string entry = CLI::detail::trim_copy(word);
    if (commas || !entry.empty()) numbers.push_back(to_number(entry, flag));
  }
  return numbers;
}

Arguments::Limit to_limit(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.find(':', equals);
  if (colon == std::string_view::npos) {
    throw std::invalid_argument(
        fmt::format("--limit takes NAME=LO:HI, such as u=-1:1, not {}", ticked(text)));
  }
  return {std::string(text.substr(0, equals)),
          to_number(text.substr(equals + 1, colon - equals - 1), "--limit"),
          to_number(text.substr(colon + 1), "--limit")};
}

/// None if the word has no unit of time.
std::optional<Arguments::Duration> to_duration(const std::string& word, const std::string& flag) {
  const std::size_t end = word.find_last_of("0123456789.") + 1;
  const grammar::TimeUnit* unit = grammar::time_unit(CLI::detail::trim_copy(word.substr(end)));
  if (unit == nullptr) return std::nullopt;
  return {{unit->in_seconds(to_number(word.substr(0, end), flag)), unit}};
}

/// One command's flags. Numbers are read here, since CLI11 takes 010 for 8 and refuses 1e6.
class Command {
 public:
  Command(CLI::App& program, Arguments& arguments, const std::string& name, const std::string& job,
          const std::string& example)
      : app_(*program.add_subcommand(name, job)), to_(arguments) {
    app_.footer("Example:\n  ltlpc " + example);
    if (name == "inspect") return;
    app_.add_option("SPEC", to_.spec, "The specification; - for standard input")
        ->required()
        ->type_name("FILE");
  }

  CLI::App* operator->() { return &app_; }

  template <typename Read>
  CLI::Option* text(const std::string& flag, const std::string& kind, const std::string& help,
                    Read read) {
    return app_.add_option_function<std::string>(flag, read, help)->type_name(kind);
  }
  template <typename Number>
  CLI::Option* number(const std::string& flag, Number& value, const std::string& help) {
    return text(flag, "NUMBER", help,
                [flag, &value](const std::string& word) { value = to_number(word, flag); });
  }
  template <typename Whole>
  CLI::Option* whole(const std::string& flag, Whole& value, double least, double most,
                     const std::string& help) {
    return text(flag, "N", help, [=, &value](const std::string& word) {
      value = static_cast<Whole>(to_whole(word, flag, least, most));
    });
  }
  /// A number of samples, or a duration.
  template <typename Count>
  CLI::Option* time(const std::string& flag, Count& value, const std::string& help) {
    return text(
        flag, "TIME", help, [flag, &value, &durations = to_.durations](const std::string& word) {
          if (const auto duration = to_duration(word, flag)) {
            durations[flag] = *duration;
          } else {
            value = static_cast<Count>(std::is_integral_v<Count> ? to_whole(word, flag, 1, 1e15)
                                                                 : to_number(word, flag));
          }
        });
  }
  /// A number of seconds, or a duration.
  void seconds(const std::string& flag, std::optional<double>& value, const std::string& help) {
    text(flag, "TIME", help, [flag, &value](const std::string& word) {
      const auto duration = to_duration(word, flag);
      value = duration ? duration->seconds : to_number(word, flag);
    });
  }
  CLI::Option* numbers(const std::string& flag, std::vector<double>& values,
                       const std::string& help) {
    return text(flag, "A,B,...", help,
                [flag, &values](const std::string& word) { values = to_numbers(word, flag); });
  }
  CLI::Option* file(const std::string& flag, std::string& name, const std::string& help) {
    return text(flag, "FILE", help, [flag, &name](const std::string& word) {
      if (word.empty() || word.starts_with("--"))
        throw std::invalid_argument(flag + " needs a file name");
      name = word;
    });
  }
  void choice(const std::string& flag, std::string& value, const std::vector<std::string>& choices,
              const std::string& help) {
    text(flag, fmt::format("{}", fmt::join(choices, "|")), help,
         [=, &value](const std::string& word) {
           if (!std::ranges::contains(choices, word)) {
             throw std::invalid_argument(fmt::format("{} takes {}, not {}", flag,
                                                     grammar::alternatives(choices), ticked(word)));
           }
           value = word;
         });
  }

  void theta() { numbers("--theta", to_.theta, "The model's theta, if it has any"); }
  CLI::Option* records() {
    part();
    return app_
        .add_option("RECORD", to_.records, "Logs of the plant; a.csv+b.csv for two side by side")
        ->type_name("FILE");
  }
  void part() {
    const auto add = [&](const std::string& flag, runtime::ReadOptions::Place& place,
                         const char* help) {
      text(flag, "TIME", help, [flag, &place](const std::string& word) {
        const auto duration = to_duration(word, flag);
        if (!duration) return void(place = static_cast<Index>(to_whole(word, flag, 1, 1e15)));
        if (duration->seconds < 0)
          throw std::invalid_argument(flag +
                                      " counts from the first row, so it cannot be negative");
        place = duration->seconds;
      });
    };
    add("--from", to_.part.from, "Start each record here: a row from 1, or a duration such as 90s");
    add("--to", to_.part.to, "End each record here");
  }
  /// Records, or a plant that was identified from them.
  void plant() {
    records();
    file("--identified", to_.identified, "A plant that `identify` saved, in place of records")
        ->excludes("RECORD", "--from", "--to");
  }
  void confidence() {
    number("--confidence", to_.confidence, "The probability that a verdict needs (0.95)");
    number("--error", to_.error, "The standard error to reach (1e-4; 2e-3 where plants are drawn)");
  }
  void evidence() {
    file("--witness", to_.witness, "Write an input that breaks a property, as CSV");
    file("--report", to_.report, "Write a report for a reviewer, as HTML");
  }
  CLI::Option* experiment() {
    choice("--criterion", to_.criterion, {"decision", "relaxed", "d-optimal"},
           "What to optimise (decision)");
    choice("--signal", to_.signal, {"free", "multisine"}, "The input's form (free)");
    time("--fundamental", to_.fundamental, "A multisine's period (10)");
    whole("--harmonics", to_.harmonics, 1, 1e6, "A multisine's harmonics (5)");
    app_.add_option_function<std::vector<std::string>>(
            "--limit",
            [&limits = to_.limits](const std::vector<std::string>& words) {
              for (const std::string& word : words) limits.push_back(to_limit(word));
            },
            "A test range other than the declared one")
        ->type_name("NAME=LO:HI")
        ->allow_extra_args(false);
    app_.add_flag("--may-exceed", to_.may_exceed, "Let the outputs pass the properties' bounds");
    time("--hold", to_.hold, "The least time between input changes (1)");
    return time("--length", to_.length, "An experiment's length: rows, or a duration such as 90s");
  }
  void common(const std::vector<std::string>& formats = {"text", "json"}) {
    choice("--format", to_.format, formats, "The form of the result (text)");
    app_.add_option("--property", to_.properties, "Only this property; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    const auto set = [&values = to_.values](const std::string& word) {
      const std::size_t equals = word.find('=');
      if (equals == 0 || equals == std::string::npos || equals + 1 == word.size())
        throw std::invalid_argument("--set takes NAME=VALUE, such as tau=20, not " + ticked(word));
      values.emplace_back(CLI::detail::trim_copy(word.substr(0, equals)), word.substr(equals + 1));
    };
    text("--set", "NAME=VALUE", "A value for a const, parameter or tunable; may be repeated", set)
        ->trigger_on_parse();
    text("--seed", "N", "Seeds all that is random (1)",
         [&seed = to_.seed](const std::string& word) {
           const auto [end, fault] = std::from_chars(word.data(), word.data() + word.size(), seed);
           if (fault != std::errc{} || end != word.data() + word.size()) {
             throw std::invalid_argument("--seed takes a whole number from 0 to 2^64 - 1, not " +
                                         ticked(word));
           }
         });
    whole("--threads", to_.threads, 0, 1e6, "At most this many threads (all cores)");
  }

 private:
  CLI::App& app_;
  Arguments& to_;
};

void add_commands(CLI::App& app, Arguments& to) {
  Command inspect(app, to, "inspect", "Show what is in a log, and print a first specification",
                  "inspect examples/heater.csv > heater.ltl");
  inspect.records()->required();
  inspect.common();

  Command compile(app, to, "compile",
                  "Print the parameters that satisfy each property (the default)",
                  "compile examples/paper.ltl --vertices --plot set.svg");
  compile->add_flag("--vertices", to.vertices, "Also give vertices, rays and lines");
  compile->add_flag("--raw", to.raw, "Multiply Lemma 4 out, and remove no row");
  compile.whole("--max-facets", to.max_facets, 1, 1e15, "Refuse a larger set (1000000)");
  compile.number("--tolerance", to.tolerance,
                 "For G with no end: how far inside the true set (1e-4)");
  compile.file("--plot", to.plot, "Draw the set, as SVG");
  compile.file("-o,--output", to.output, "Write the result here");
  compile.common({"text", "json", "ine", "ext"});

  Command check(app, to, "check", "Decide the properties for one known model",
                "check examples/paper.ltl --theta 1.5,1.5 --witness worst.csv");
  check.theta();
  check.file("--witness", to.witness, "Write the breaking or worst-case input, as CSV");
  check.common();

  Command identify(app, to, "identify", "Show the plant that records tell of, test it, and save it",
                   "identify examples/heater.ltl examples/heater.csv --save heater.json");
  identify.records()->required();
  identify->add_option("--validate", to.unused_records, "Predict this record; may be repeated")
      ->type_name("RECORD")
      ->allow_extra_args(false);
  identify.file("--save", to.save, "Write the plant, for --identified");
  identify.file("--report", to.report, "Write a report for a reviewer, as HTML");
  identify.common();

  Command verify(app, to, "verify", "Say whether each property holds, and how surely, from records",
                 "verify examples/heater.ltl examples/heater.csv --report heater.html");
  verify.plant();
  verify.confidence();
  verify.evidence();
  verify.common();

  Command tune(app, to, "tune", "Choose a controller's tunables so that the properties hold",
               "tune examples/exchanger.ltl examples/exchanger.csv");
  tune.plant();
  tune.confidence();
  tune.evidence();
  tune.common();

  Command design(app, to, "design", "Choose the next experiment, or score a given one",
                 "design examples/paper.ltl --length 101 -o input.csv --plot input.svg");
  design.plant();
  CLI::Option* length = design.experiment();
  CLI::Option* output = design.file("-o,--output", to.output, "Write the input here, as CSV");
  design.file("--evaluate", to.evaluate, "Score this input")->excludes(length)->excludes(output);
  design.file("--plot", to.plot, "Draw the input, as SVG");
  design.confidence();
  design.common();

  Command simulate(app, to, "simulate", "Make a record from a known model and an input",
                   "simulate examples/paper.ltl input.csv --theta 1,0.5 -o record.csv");
  simulate->add_option("INPUT", to.records, "The input; - for standard input")
      ->required()
      ->expected(1)
      ->allow_extra_args(false)
      ->type_name("FILE");
  simulate.part();
  simulate.theta();
  simulate.numbers("--initial-state", to.initial_state, "The state at t = 0 (at rest)");
  simulate->add_flag("--no-noise", to.no_noise, "Leave the declared noise out");
  simulate.file("-o,--output", to.output, "Write the record here, as CSV");
  simulate.common();

  Command run(app, to, "run", "Design, measure, infer and check until every property is decided",
              "run examples/rig/oven.ltl --plant examples/rig/oven.sh --dir trial --length 200");
  run.records();
  run->add_option("--plant", to.plant, "A shell command: input CSV in, record CSV out")
      ->required()
      ->type_name("COMMAND");
  run->add_option("--dir", to.dir, "The folder that keeps every input and record")
      ->required()
      ->type_name("FOLDER");
  run.experiment()->required();
  run.whole("--max-experiments", to.max_experiments, 0, 1e15,
            "Stop undecided after this many (20)");
  run.seconds("--timeout", to.timeout, "Stop an experiment after this: seconds, or such as 20min");
  run.seconds("--grace", to.grace, "The time that a stopped plant has to shut the rig down (5s)");
  run.confidence();
  run.evidence();
  run.common();
}

/// Puts the command first; with none, it is `compile`.
void lead_with_command(std::vector<std::string>& words) {
  const std::vector<std::string> commands{"inspect", "compile", "identify", "check", "verify",
                                          "tune",    "design",  "simulate", "run"};
  const std::string first = words.front();
  if (first == "help") words.front() = "--help";
  if (first == "-h" || first == "--help" || first == "help" || first == "--version") {
    std::ranges::reverse(words);
    return;
  }
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool after_flag =
        word != words.begin() && word[-1].starts_with('-') && !word[-1].contains('=');
    if (!after_flag && std::ranges::contains(commands, *word)) {
      std::rotate(words.begin(), word, word + 1);
      return;
    }
  }
  std::error_code unreadable;
  const std::string hint = grammar::suggest(first, commands, "");
  if (!hint.empty() && !std::filesystem::exists(first, unreadable)) {
    throw std::invalid_argument(fmt::format("{} is no command or file; {}", ticked(first), hint));
  }
  words.insert(words.begin(), "compile");
}

[[noreturn]] void reject_extra(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) flags.push_back(option->get_name());
  const std::string word = command.remaining().front();
  throw std::invalid_argument(
      fmt::format("`{}` does not take {}; {}", command.get_name(), ticked(word),
                  grammar::suggest(word.substr(0, word.find('=')), flags,
                                   fmt::format("see `ltlpc {} --help`", command.get_name()))));
}

}  // namespace

void reject_record(const std::string& spec) {
  const std::filesystem::path file = runtime::files_of(spec).front();
  // A large matrix reads as a table, so a slip near one must not make its file a record.
  if (file.extension() == ".ltl" || !runtime::holds_measurements({}, file, 0)) return;
  try {
    std::ignore = grammar::parse({file, runtime::read_file(file, grammar::max_source_bytes)});
  } catch (const std::runtime_error& fault) {
    const std::string_view cause = fault.what();
    throw std::invalid_argument(fmt::format(
        "{} is a record, where a specification belongs; {} shows what is in it, and prints one\n"
        "Read as a specification, it gives: {}",
        ticked(spec), ticked("ltlpc inspect " + spec), cause.substr(0, cause.find('\n'))));
  }
}

std::optional<Arguments> parse_arguments(std::vector<std::string> words) {
  if (words.empty())
    throw std::invalid_argument("name a specification or a command; see `ltlpc --help`");
  Arguments arguments;
  arguments.words = words;
  CLI::App app(
      "Decides whether a plant meets a temporal requirement for every admissible input, "
      "from noisy records.",
      "ltlpc");
  app.set_version_flag("--version", "ltlpc " LTLPC_VERSION);
  app.require_subcommand(1)->allow_extras();
  add_commands(app, arguments);
  app.footer(
      "Example:\n  ltlpc verify examples/heater.ltl examples/heater.csv\n\n"
      "Exit: 0 holds or done, 1 violated, 2 error, 3 undecided, 4 the records misfit the model.");
  // CLI11 takes [a,b] for a list of two.
  for (std::string& word : words) {
    if (std::error_code absent; word.starts_with('[') && std::filesystem::exists(word, absent))
      word.insert(0, "./");
  }
  lead_with_command(words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& fault) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    if (!chosen.empty() && chosen.front()->remaining_size() > 0) reject_extra(*chosen.front());
    throw std::invalid_argument(
        fmt::format("{}; see `ltlpc {}--help`", grammar::printable(fault.what()),
                    chosen.empty() ? "" : chosen.front()->get_name() + " "));
  }
  const CLI::App& command = *app.get_subcommands().front();
  if (command.remaining_size() > 0) {
    reject_record(arguments.spec);
    reject_extra(command);
  }
  if (app.remaining_size() > 0)
    throw std::invalid_argument("too many arguments; see `ltlpc --help`");
  arguments.command = command.get_name();
  return arguments;
}

}  // namespace ltlpc::cli
