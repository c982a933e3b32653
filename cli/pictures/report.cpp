#include "pictures/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/runtime/loop_wording.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "pictures/loop_charts.hpp"
#include "pictures/markup.hpp"
#include "pictures/set_charts.hpp"
#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #1A1A1A; background: white;
  max-width: 760px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.2em; border-bottom: 1px solid #BBB; margin-top: 1.8em }
h3 { font-size: 1.15em; margin: 0 } h2, h3, h2 + p { break-after: avoid }
ul { margin: 0.4em 0; padding-left: 1.2em }
.verdict { border-left: 6px solid; padding: 0.5em 1em; margin: 1em 0; background: #F6F6F6; break-inside: avoid }
.verdict p { margin: 0.3em 0 }
.holds { border-color: #0072B2 } .violated { border-color: #D55E00 }
.undecided { border-color: #E69F00 } .misfit { border-color: #CC79A7 }
figure { margin: 0.5em 0; break-inside: avoid } figure > svg { width: 100%; height: auto }
figure.half { display: inline-block; width: 50% }
table { border-collapse: collapse; width: 100% } tr { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: 0.25em 0.8em 0.25em 0; border-bottom: 1px solid #DDD }
th, .word { white-space: nowrap }
pre { white-space: pre-wrap; background: #F6F6F6; padding: 0.7em; font-size: 13px }
@media print { body { margin: 0 auto; font-size: 11pt } * { print-color-adjust: exact } }
)";

/// A word as a POSIX shell would need it.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("-_./=,:+").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted(1, '\'');
  for (const char byte : word) quoted += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return quoted + '\'';
}

class Page {
 public:
  Page(const Job& job, const Outcome& outcome)
      : job_(job), spec_(job.spec), outcome_(outcome), result_(outcome.verification) {}

  std::string write() && {
    html_ = fmt::format(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
        "<title>ltlpc: {0}</title><style>{1}</style></head><body>\n<h1>Verification of {0}</h1>\n",
        escaped(std::filesystem::path(spec_.source.name).filename().string()), style);
    if (outcome_.tuning) tuning();
    for (std::size_t i = 0; i < spec_.properties.size(); ++i) verdict(i);
    list(wording::concerns(result_.checks));
    list(wording::assumptions(spec_, result_.posterior));
    some_of(spec_.properties.size(), 8, "property", "--property",
            [&](std::size_t i) { evidence(i); });
    if (result_.loop) loop();
    if (!outcome_.records().empty()) fits();
    steps();
    if (spec_.model)
      some_of(spec_.properties.size(), 4, "property", "--property",
              [&](std::size_t i) { parameters(i); });
    if (!result_.checks.empty()) checks();
    if (!outcome_.history.empty()) history();
    provenance();
    return std::move(html_) + "</body></html>\n";
  }

 private:
  void element(std::string_view tag, std::string_view text) {
    html_ += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
  }

  void list(const std::vector<std::string>& lines) {
    if (lines.empty()) return;
    html_ += "<ul>";
    for (const std::string& line : lines) element("li", line);
    html_ += "</ul>\n";
  }

  void figures(std::span<const Chart> charts) {
    for (const Chart& chart : charts) {
      html_ += fmt::format("<figure{}>{}</figure>", chart.width() < 500 ? " class=\"half\"" : "",
                           chart.svg());
    }
  }
  void figure(const Chart& chart) { figures({&chart, 1}); }

  /// Draws the first `most` of a kind, and says so if there are more.
  template <typename Draw>
  void some_of(std::size_t count, std::size_t most, std::string_view kind, std::string_view flag,
               Draw draw) {
    for (std::size_t i = 0; i < std::min(count, most); ++i) draw(i);
    if (count <= most) return;
    element("p", fmt::format("Only the first {} of {} are drawn, one for each {}{}.", most, count,
                             kind, flag.empty() ? "" : fmt::format("; {} chooses others", flag)));
  }

  void verdict(std::size_t index) {
    const runtime::Assessment& assessment = result_.properties[index];
    html_ += fmt::format("<section class=\"verdict {}\">", to_string(assessment.verdict));
    element("h3", fmt::format("{}: {}", assessment.name, to_string(assessment.verdict)));
    element("code", spec_.source.excerpt(spec_.properties[index].definition));
    element("p", wording::meaning(assessment.verdict));
    list(wording::explanation(spec_, spec_.properties[index], result_.posterior, assessment,
                              job_.arguments.confidence));
    html_ += "</section>\n";
  }

  /// Where the numbers are withheld, margins and worst cases would mislead.
  void evidence(std::size_t index) {
    const compiler::Property& property = spec_.properties[index];
    const runtime::Assessment& assessment = result_.properties[index];
    if (!assessment.supported()) return;
    if (assessment.loop) {
      const std::vector<Chart> charts =
          loop_property_charts(job_, property, result_.posterior, assessment);
      if (!charts.empty())
        element("h2", fmt::format("How close {} comes to failing", property.name));
      return some_of(charts.size(), 8, "signal", "", [&](std::size_t i) { figure(charts[i]); });
    }
    const auto stress =
        runtime::stress(spec_, property, result_.posterior, assessment, job_.execution);
    if (!assessment.margin && !stress) return;
    element("h2", fmt::format("How close {} comes to failing", property.name));
    if (assessment.margin && std::isfinite(assessment.margin->front())) {
      figure(
          margin_chart(runtime::sampled_margins(spec_, property, result_.posterior, job_.execution),
                       *assessment.margin));
    }
    if (!stress) return;
    element("p", property.is_convex()
                     ? "The input below is the worst for the mean plant. Each plant has its own "
                       "worst input, so "
                       "the margins above can be smaller than this band suggests."
                     : "The input below breaks the requirement for one probable plant.");
    const std::vector<Chart> inputs =
        input_charts(spec_, stress->witness.inputs,
                     property.is_convex() ? "Worst-case input" : "Breaking input", property.clock);
    some_of(inputs.size(), 4, "input", "", [&](std::size_t i) { figure(inputs[i]); });
    figure(stress_chart(*stress));
  }

  void tuning() {
    std::string lines;
    for (const std::string& line : wording::tuned_lines(*outcome_.tuning)) lines += line + '\n';
    element("p", "The values that were chosen, in place of the `tunable` lines:");
    element("pre", lines);
    list(wording::outlook(*outcome_.tuning));
  }

  void loop() {
    element("h2", "The loop");
    list(wording::stability(*result_.loop));
    some_of(spec_.seen().inputs.size(), 4, "free signal", "", [&](std::size_t free) {
      figures(loop_step_charts(job_, static_cast<Index>(free), result_.posterior));
    });
    figures(open_loop_charts(job_, result_));
  }

  void fits() {
    element("h2", "How the model fits the records");
    list(wording::lessons(spec_, result_.posterior));
    const std::size_t outputs = spec_.outputs.size();
    runtime::FittedRecord fitted;
    some_of(outcome_.records().size() * outputs, 12, "record and output", "", [&](std::size_t i) {
      const runtime::Record& record = outcome_.records()[i / outputs];
      if (i % outputs == 0) fitted = runtime::fitted_record(spec_, result_.posterior, record);
      figures(fit_charts(spec_.outputs[i % outputs].name, record, fitted,
                         static_cast<Index>(i % outputs)));
    });
  }

  /// Long enough to see each path settle.
  [[nodiscard]] Index step_length(Index output, Index input) const {
    Index length = 0;
    if (!result_.summary.outputs.empty())
      length = 2 * result_.summary.outputs[output].paths[input].settling_time.value_or(0);
    if (length == 0)
      length = std::ranges::max(spec_.properties, {}, &compiler::Property::horizon).horizon;
    return std::clamp<Index>(length, 20, 5000) + 1;
  }

  void steps() {
    element("h2", "Step response");
    const std::size_t inputs = spec_.inputs.size();
    some_of(spec_.outputs.size() * inputs, 16, "input and output", "", [&](std::size_t path) {
      const auto output = static_cast<Index>(path / inputs);
      const auto input = static_cast<Index>(path % inputs);
      figure(step_chart(
          spec_.inputs[input].name, spec_.outputs[output].name,
          runtime::step_response(result_.posterior, output, input, step_length(output, input)),
          job_.clock));
    });
  }

  void parameters(std::size_t index) {
    const compiler::Property& property = spec_.properties[index];
    if (!result_.properties[index].supported() || result_.properties[index].loop ||
        !support_set(spec_, property, result_.posterior.layout(spec_, property)))
      return;
    element("h2", fmt::format("The parameters for which {} holds", property.name));
    element("p", fmt::format("The dot is the posterior's mean, and the contours hold 50% and 99% "
                             "of its probability.{}",
                             spec_.model->parameters() > 2
                                 ? " In each slice the other parameters are held at their means."
                                 : ""));
    figures(posterior_charts(spec_, property, result_.posterior.parameters()));
  }

  void checks() {
    element("h2", "Checks of the records against the model");
    html_ += "<table><tr><th>Check</th><th>Result</th><th>Finding</th></tr>\n";
    for (const auto& [name, status, detail] : result_.checks) {
      html_ += fmt::format(
          "<tr><td class=\"word\">{0}</td><td "
          "class=\"word\"><{3}>{1}</{3}></td><td>{2}</td></tr>\n",
          escaped(name), wording::code(status), escaped(detail),
          status == runtime::Check::Status::ok ? "span" : "strong");
    }
    html_ += "</table>\n";
  }

  void history() {
    element("h2", "The experiments");
    Rows rounds(outcome_.history.size(), 1 + spec_.properties.size());
    for (Index i = 0; i < rounds.rows(); ++i) {
      const RoundSummary& round = outcome_.history[i];
      rounds.row(i) << static_cast<double>(round.experiments),
          to_vector(round.confidences).transpose();
    }
    figure(history_chart(spec_, rounds, job_.arguments.confidence));
  }

  void provenance() {
    const Arguments& arguments = job_.arguments;
    element("h2", "To repeat this");
    element("p", fmt::format("ltlpc {}, seed {}, level {}, error {}.", LTLPC_VERSION,
                             arguments.seed, arguments.confidence,
                             arguments.error ? fmt::format("{}", *arguments.error) : "by default"));
    std::string command = "ltlpc";
    for (const std::string& word : arguments.words) command.append(" ").append(shell_word(word));
    element("pre", command);
    if (!outcome_.records().empty()) {
      html_ += "<table><tr><th>Record</th><th>Rows</th><th>Bytes</th></tr>\n";
      for (const runtime::Record& record : outcome_.records()) {
        std::error_code no_file;
        const std::uintmax_t bytes = std::filesystem::file_size(record.name, no_file);
        html_ += fmt::format(
            "<tr><td>{}</td><td class=\"word\">{}</td><td class=\"word\">{}</td></tr>\n",
            escaped(record.name), record.rows(), no_file ? "" : std::to_string(bytes));
      }
      html_ += "</table>\n";
    }
    element("p", spec_.source.name + ":");
    element("pre", spec_.source.text);
  }

  const Job& job_;
  const compiler::Specification& spec_;
  const Outcome& outcome_;
  const runtime::Verification& result_;
  std::string html_;
};

}  // namespace

std::string report(const Job& job, const Outcome& outcome) { return Page(job, outcome).write(); }

}  // namespace ltlpc::cli
