#include "pictures/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "ltlpc/compiler/loop.hpp"
#include "ltlpc/compiler/lowering.hpp"
#include "ltlpc/runtime/loop_wording.hpp"
#include "ltlpc/runtime/wording.hpp"
#include "pictures/loop_charts.hpp"
#include "pictures/markup.hpp"
#include "pictures/plant_sections.hpp"
#include "pictures/record_charts.hpp"
#include "pictures/set_charts.hpp"
#include "pictures/signal_charts.hpp"

namespace ltlpc::cli {
namespace {

/// A word as a POSIX shell would need it.
std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("-_./=,:+").contains(static_cast<char>(byte));
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted(1, '\'');
  for (const char byte : word) quoted += byte == '\'' ? std::string("'\\''") : std::string(1, byte);
  return quoted + '\'';
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

class Page : Html {
 public:
  Page(const Job& job, const Outcome& outcome)
      : Html(file_name(job.spec.source.name)),
        job_(job),
        spec_(job.spec),
        outcome_(outcome),
        result_(outcome.verification) {}

  std::string write() && {
    const bool identifies = spec_.properties.empty();
    element("h1",
            (identifies ? "The plant of " : "Verification of ") + file_name(spec_.source.name));
    if (identifies) plant();
    if (outcome_.tuning) tuning();
    for (std::size_t i = 0; i < spec_.properties.size(); ++i) verdict(i);
    list(wording::concerns(result_.checks));
    if (!identifies) {
      element("h2", "What this rests on");
      if (!outcome_.records().empty()) list(wording::lessons(spec_, result_.posterior));
      list(wording::assumptions(spec_, result_.posterior));
    }
    some_of(spec_.properties.size(), 8, "property", "--property",
            [&](std::size_t i) { evidence(i); });
    if (result_.loop) loop();
    if (!outcome_.records().empty()) add_records(*this, job_, outcome_);
    add_responses(*this, job_, outcome_);
    if (spec_.model)
      some_of(spec_.properties.size(), 4, "property", "--property",
              [&](std::size_t i) { parameters(i); });
    if (!result_.checks.empty()) checks();
    if (!outcome_.history.empty()) history();
    provenance();
    return finish();
  }

 private:
  /// Ends a verdict's box with what should shake a reader's trust in it, or not.
  void reservations() {
    constexpr double poor_fit = 0.6;
    std::string items;
    bool doubt = false;
    const auto item = [&](bool doubtful, const std::string& text) {
      doubt = doubt || doubtful;
      items += fmt::format("<li><{0}>{1}</{0}></li>", doubtful ? "strong" : "span", escaped(text));
    };
    const auto fit = [&](const std::string& of, double value) {
      item(!(value >= poor_fit),
           std::isnan(value)
               ? "No fit of " + of
               : fmt::format("{} of {}: {:.0f}%", value >= poor_fit ? "Fit" : "Poor fit", of,
                             std::floor(100 * value)));
    };
    for (std::size_t o = 0; o < result_.summary.outputs.size(); ++o) {
      fit(spec_.outputs[o].name, result_.summary.outputs[o].fit);
      for (const runtime::Validation& own : outcome_.validations)
        fit(spec_.outputs[o].name + " in " + file_name(own.record.name),
            own.fits[static_cast<Index>(o)]);
    }
    if (outcome_.records().empty()) item(true, "None: the prior alone decides");
    const auto passed =
        std::ranges::count(result_.checks, runtime::Status::ok, &runtime::Check::status);
    if (!result_.checks.empty())
      item(false, fmt::format("{} of {} checks pass", passed, result_.checks.size()));
    std::set<std::string> failed;
    for (const auto& [name, status, detail] : result_.checks) {
      if (status != runtime::Status::ok)
        failed.insert(fmt::format("{}: {}", wording::code(status), name));
    }
    for (const std::string& line : failed) item(true, line);
    html_ += fmt::format("</div><aside{}><h4>Records</h4><ul>{}</ul></aside></section>\n",
                         doubt ? " class=\"doubt\"" : "", items);
  }

  void plant() {
    const bool misfit =
        std::ranges::contains(result_.checks, runtime::Status::misfit, &runtime::Check::status);
    html_ += fmt::format("<section class=\"verdict {}\"><div>", misfit ? "misfit" : "");
    element("h3", misfit ? "The records misfit this model" : "What the records show");
    list(wording::lessons(spec_, result_.posterior, true));
    reservations();
  }

  void verdict(std::size_t index) {
    const runtime::Assessment& assessment = result_.properties[index];
    html_ += fmt::format("<section class=\"verdict {}\"><div>", to_string(assessment.verdict));
    element("h3", fmt::format("{}: {}", assessment.name, to_string(assessment.verdict)));
    element("code", spec_.source.excerpt(spec_.properties[index].definition));
    element("p", wording::meaning(assessment.verdict));
    list(wording::explanation(spec_, spec_.properties[index], result_.posterior, assessment,
                              job_.arguments.confidence));
    reservations();
  }

  void measured_limits(const compiler::Property& property, const runtime::Assessment& assessment) {
    constexpr std::size_t most = 6;
    const auto found = runtime::measured_quantities(spec_, property, result_.posterior, assessment,
                                                    most + 1, job_.execution.seed);
    if (found.empty()) return;
    element("h2", fmt::format("The limits of {} over the records", property.name));
    element("p",
            "Each limit is drawn along the whole record. It binds the output without its "
            "noise, and only at the times and under the inputs that the requirement speaks of.");
    for (const runtime::MeasuredQuantity& own :
         std::span(found).first(std::min(most, found.size()))) {
      figure(RecordCharts(outcome_.records()[own.record], result_.summary.period)
                 .limits(own, property, assessment.refutation));
    }
    if (found.size() > most)
      element("p", fmt::format("Only the first {} pictures are drawn.", most));
  }

  /// Where the numbers are withheld, margins and worst cases would mislead.
  void evidence(std::size_t index) {
    const compiler::Property& property = spec_.properties[index];
    const runtime::Assessment& assessment = result_.properties[index];
    measured_limits(property, assessment);
    if (!assessment.supported()) return;
    if (assessment.loop) {
      const std::vector<Chart> charts =
          loop_property_charts(job_, property, result_.posterior, assessment);
      if (!charts.empty())
        element("h2", fmt::format("How close {} comes to failing", property.name));
      return some_of(charts.size(), 8, "signal", "", [&](std::size_t i) { figure(charts[i]); });
    }
    auto stress = runtime::stress(spec_, property, result_.posterior, assessment, job_.execution);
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
    const compiler::Clock clock = stress->witness.clock =
        clock_for(result_.summary.period, stress->band.rows(), property.clock);
    const std::vector<Chart> inputs =
        input_charts(spec_, stress->witness.inputs,
                     property.is_convex() ? "Worst-case input" : "Breaking input", clock);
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
};

}  // namespace

std::string report(const Job& job, const Outcome& outcome) { return Page(job, outcome).write(); }

}  // namespace ltlpc::cli
