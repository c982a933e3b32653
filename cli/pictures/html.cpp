#include "pictures/html.hpp"

#include <fmt/format.h>

#include "pictures/markup.hpp"

namespace ltlpc::cli {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #1A1A1A; background: white;
  max-width: 760px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.2em; border-bottom: 1px solid #BBB; margin-top: 1.8em }
h3 { font-size: 1.15em; margin: 1em 0 0 } h2, h3, h2 + p { break-after: avoid }
ul { margin: 0.4em 0; padding-left: 1.2em }
.verdict { border-left: 6px solid; padding: 0.5em 1em; margin: 1em 0; background: #F6F6F6; break-inside: avoid }
.verdict { display: flex; flex-wrap: wrap; gap: 0.5em 1.2em } .verdict > div { flex: 5 1 24em }
.verdict aside { flex: 2 1 11em; padding: 0.4em 0.8em; background: white; border: 1px solid #DDD }
.verdict aside.doubt { background: #FFF4DC; border: 2px solid #E69F00 }
.verdict h3, aside h4 { margin: 0 } .verdict aside ul { padding: 0; list-style: none }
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

}  // namespace

Html::Html(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">"
                        "<title>ltlpc: {}</title><style>{}</style></head><body>\n",
                        escaped(title), style)) {}

void Html::element(std::string_view tag, std::string_view text) {
  html_ += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

void Html::list(const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  html_ += "<ul>";
  for (const std::string& line : lines) element("li", line);
  html_ += "</ul>\n";
}

void Html::figures(std::span<const Chart> charts) {
  for (const Chart& chart : charts) {
    html_ += fmt::format("<figure{}>{}</figure>", chart.width() < 500 ? " class=\"half\"" : "",
                         chart.svg());
  }
}

void Html::left_out(std::size_t count, std::size_t most, std::string_view kind,
                    std::string_view flag) {
  element("p", fmt::format("Only the first {} of {} are drawn, one for each {}{}.", most, count,
                           kind, flag.empty() ? "" : fmt::format("; {} chooses others", flag)));
}

}  // namespace ltlpc::cli
