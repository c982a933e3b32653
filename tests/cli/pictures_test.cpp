#include <doctest/doctest.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <optional>
#include <vector>

#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

const std::string gain =
    "model fir(1) input u in [-1, 1] output y records(start = rest) "
    "property p = X abs(y) <= 2";

/// y(t) = u(t - 1) with a ripple, and `spike` added to one row.
std::string log_of(int rows, double spike, const std::string& header = "u,y") {
  const auto input = [](int t) { return t < 0 ? 0 : (std::sin(0.01 * t * t) > 0 ? 1 : -1); };
  std::string text = header + '\n';
  for (int t = 0; t < rows; ++t) {
    text +=
        fmt::format("{},{:.3f}\n", input(t),
                    input(t - 1) + 0.1 * std::sin(1e-3 * t * t * t) + (t == rows / 3 ? spike : 0));
  }
  return text;
}

/// The document as a browser has built it, or nothing if there is no browser.
std::optional<std::string> in_browser(const Workspace& here, const std::string& file) {
  if (here.run("command -v chromium").exit != 0) return std::nullopt;
  return here
      .run(fmt::format("chromium --headless {} --disable-gpu --disable-quic --no-first-run "
                       "--disable-background-networking --disable-component-update --disable-sync "
                       "--user-data-dir=profile --dump-dom \"file://$PWD/{}\"",
                       ::geteuid() == 0 ? "--no-sandbox" : "", file))
      .out;
}

TEST_CASE("a report leads with its verdict, and names from users stay text in a browser") {
  const Workspace here;
  here.write("s.ltl",
             "model fir(1) input u in [-1, 1] from '<i>u' output y property p = X abs(y) <= 2 "
             "# </pre><script>document.title = 6 * 7</script> \xE9\x01");
  here.write("<b>&.csv", log_of(300, 0, "<i>u,y"));
  REQUIRE(here.run("ltlpc verify s.ltl '<b>&.csv' --seed 77 --report r.html").exit == 0);
  const std::string html = here.read("r.html");
  CHECK(html.find("p: holds") < html.find("<svg"));
  for (const std::string part :
       {"zero margin", "Worst-case input", "measured", "Residuals", "unit step", "Logged input",
        "y as measured", "Phase from u to y", "against u", "99%", "Checks", "seed 77"}) {
    CHECK_MESSAGE(contains(html, part), part);
  }
  for (const std::string part : {"<script", "<b>", "<i>", "http", "nan ", "src="})
    CHECK_FALSE_MESSAGE(contains(html, part), part);

  const std::optional<std::string> document = in_browser(here, "r.html");
  WARN_MESSAGE(document.has_value(), "chromium is not on the path, so the page was not loaded");
  if (!document) return;
  CHECK(contains(*document, "<title>ltlpc: s.ltl</title>"));
  CHECK(contains(*document, "<td>&lt;b&gt;&amp;.csv</td>"));
  CHECK(contains(*document, "&lt;/pre&gt;&lt;script&gt;"));
  CHECK(contains(*document, "</svg></svg>\n</figure>"));
}

TEST_CASE("a million rows give a small report that keeps their one peak") {
  const Workspace here;
  here.write("s.ltl", gain + " noise white(0.01)");
  here.write("log.csv", log_of(1'000'000, 50));
  std::ignore = here.run("ltlpc verify s.ltl log.csv --report r.html");
  const std::string html = here.read("r.html");
  CHECK(html.size() < 2'000'000);
  // The axis ends 7% of the range above the peak, which puts that at 176 · 0.07 / 1.14 pixels.
  CHECK(contains(html, " 10.8L"));
  CHECK(contains(html, ">50</text>"));
}

TEST_CASE("a misfit's report promises nothing") {
  const Workspace here;
  here.write("s.ltl", gain + " noise white(1e-9)");
  here.write("log.csv", log_of(300, 0));
  REQUIRE(here.run("ltlpc verify s.ltl log.csv --report r.html").exit == 4);
  CHECK_FALSE(contains(here.read("r.html"), "promised"));
  CHECK(contains(here.read("r.html"), "Residuals"));
}

TEST_CASE("a plant's report needs no property, and has a poor fit in its first box") {
  const Workspace here;
  here.write("s.ltl", "model fir(1) input u in [-1, 1] output y records(period = 2 s)");
  here.write("log.csv", log_of(300, 0));
  here.write("other.csv", log_of(200, 30));
  REQUIRE(here.run("ltlpc identify s.ltl log.csv --validate other.csv --report r.html").exit != 2);
  const std::string html = here.read("r.html");
  CHECK(html.find("Poor fit of y in other.csv") < html.find("</section>"));
  for (const std::string part : {"Measured and predicted", "time (s)", "rad/s"})
    CHECK_MESSAGE(contains(html, part), part);
}

TEST_CASE("compile draws every kind of set") {
  const Workspace here;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fir(2) property p = X[2] abs(y) <= 1", ">holds<"},
      {"fir(2) property p = X abs(y) <= 1", "(unbounded)"},
      {"fir(1) property p = y >= 1", "Empty"},
      {"fir(2, offset = true) property p = X[2] y in [1000, 1001]", "offset = 1000.5"},
  };
  for (const auto& [text, wanted] : cases) {
    here.write("s.ltl", "input u in [-1, 1] output y model " + text);
    REQUIRE(here.run("ltlpc s.ltl --plot set.svg").exit == 0);
    CHECK_MESSAGE(contains(here.read("set.svg"), wanted), text);
  }
  CHECK_FALSE(contains(in_browser(here, "set.svg").value_or(""), "parsererror"));
}

TEST_CASE("design draws its input, and run its confidence") {
  const Workspace here;
  REQUIRE(here.run("ltlpc design examples/paper.ltl --length 30 -o u.csv --plot u.svg").exit == 0);
  CHECK(contains(here.read("u.svg"), "time (samples)"));
  std::ignore = here.run(
      "ltlpc run examples/paper.ltl --dir d --length 50 --max-experiments 2 --confidence 0.9999 "
      "--report d/r.html --plant 'ltlpc simulate examples/paper.ltl - --theta 1,1 --seed "
      "$LTLPC_EXPERIMENT'");
  CHECK(contains(here.read("d/r.html"), "Confidence by experiment"));
}

}  // namespace
}  // namespace ltlpc::testing
