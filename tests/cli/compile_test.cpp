#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

using Table = std::vector<std::vector<double>>;

const std::string plant = "model fir(2) input u in [-1, 1] output y ";

/// The rows between `begin` and `end` in a file of cddlib or lrs, each divided by its first entry.
Table read_table(const std::string& text) {
  std::istringstream lines(text.substr(text.rfind("begin")));
  Table rows;
  for (std::string line; std::getline(lines, line) && !line.starts_with("end");) {
    if (line.starts_with("begin") || line.starts_with('*') || contains(line, "rational") ||
        contains(line, " real"))
      continue;
    std::istringstream words(line);
    std::vector<double> row;
    for (std::string word; words >> word;) {
      const std::size_t slash = word.find('/');
      row.push_back(std::stod(word) /
                    (slash == std::string::npos ? 1 : std::stod(word.substr(slash + 1))));
    }
    if (row.empty()) continue;
    const double first = row[0] == 0 ? 1 : row[0];
    for (double& x : row) x /= first;
    rows.push_back(row);
  }
  return rows;
}

/// What cddlib's program and lrs make of a file.
std::vector<std::string> converted(const Workspace& here, const std::string& format) {
  const std::string file = "set." + format;
  REQUIRE(here.run("ltlpc set.ltl --format " + format + " -o " + file).exit == 0);
  const std::string other = format == "ine" ? "set.ext" : "set.ine";
  const auto by_cdd =
      here.run("rm -f " + other + " && scdd_gmp " + file + " >/dev/null && cat " + other);
  const auto by_lrs = here.run("lrs " + file);
  REQUIRE(by_cdd.exit == 0);
  REQUIRE(by_lrs.exit == 0);
  return {by_cdd.out, by_lrs.out};
}

bool same_rows(const Table& got, const Table& wanted) {
  const auto near = [](double a, double b) { return std::abs(a - b) < 1e-12; };
  return got.size() == wanted.size() && std::ranges::all_of(wanted, [&](const auto& row) {
           return std::ranges::any_of(
               got, [&](const auto& other) { return std::ranges::equal(row, other, near); });
         });
}

TEST_CASE("cddlib and lrs turn each of our two files into the other") {
  const Workspace here;
  here.write(
      "set.ltl",
      "model laguerre(2, 0.4) input u in [-0.2, 0.2] output y property p = G[1,4] abs(y) <= 0.5");
  for (const auto& [from, to] : {std::pair{"ine", "ext"}, {"ext", "ine"}}) {
    const Table wanted = read_table(here.run(std::string("ltlpc set.ltl --format ") + to).out);
    CHECK(wanted.size() == 8);
    for (const std::string& text : converted(here, from))
      CHECK(same_rows(read_table(text), wanted));
  }
}

TEST_CASE("cddlib's floating-point program reads the same set, however small its numbers") {
  const Workspace here;
  here.write("set.ltl",
             "model laguerre(2, 0.4) input u in [-0.2, 0.2] output y "
             "property p = G[1,4] abs(y) <= 1 / 3000");
  const Table wanted = read_table(here.run("ltlpc set.ltl --format ext").out);
  REQUIRE(wanted.size() == 8);
  const std::string text = here.run("ltlpc set.ltl --format ine | cddexec --rep").out;
  CHECK(same_rows(read_table(text), wanted));
  for (const std::string& exact : converted(here, "ine"))
    CHECK(same_rows(read_table(exact), wanted));
  here.write("set.ltl", plant + "property p = X y <= 1e30");
  CHECK(contains(here.run("ltlpc set.ltl --format ine").err, "limit of 2^62"));
}

TEST_CASE("cddlib and lrs read lines, and the whole space") {
  const Workspace here;
  here.write("set.ltl", plant + "property p = X abs(y) <= 0.25");
  for (const std::string& text : converted(here, "ext"))
    CHECK(same_rows(read_table(text), {{1, 4, 0}, {1, -4, 0}}));
  here.write("set.ltl", plant + "property p = true");
  CHECK(here.run("ltlpc set.ltl --format ine").out ==
        "H-representation\nbegin\n 1 3 rational\n 1 0 0\nend\n");
  for (const std::string& text : converted(here, "ine")) CHECK(contains(text, "linearity 2"));
}

TEST_CASE("text reads as a person would write it") {
  const Workspace here;
  here.write("set.ltl",
             plant +
                 "initial point([1, 2]) property flat = y == 1 & X y <= 4 "
                 "property band = X[2] abs(2 * y) <= 3 property none = false property all = true");
  CHECK(here.run("ltlpc set.ltl").out ==
        "flat: bounded, 2 facets and 1 equation\n"
        "  theta1 + 2 theta2 = 1\n"
        "  theta2 <= 1.66666667\n"
        "  theta2 >= -3\n"
        "band: bounded, 4 facets\n"
        "  -3 <= 2 theta1 + 2 theta2 <= 3\n"
        "  -3 <= 2 theta1 - 2 theta2 <= 3\n"
        "none: no parameters satisfy it\n"
        "all: all parameters satisfy it\n");
  const auto several = here.run("ltlpc set.ltl --format ine");
  CHECK(several.exit == 2);
  CHECK(contains(several.err, "--property"));
}

TEST_CASE("JSON holds the raw matrices, the generators and long lists whole") {
  const Workspace here;
  here.write("set.ltl",
             "model fir(1, feedthrough = true) input u in [0, 2] output y property p = X y <= 1 "
             "property q = true");
  const auto raw =
      nlohmann::json::parse(here.run("ltlpc set.ltl --raw --vertices --format json").out);
  const auto& lemma = raw["properties"][0]["lemma4"];
  CHECK(lemma["K"].get<Table>() == Table{{0}, {0}, {2}, {2}});
  CHECK(lemma["D"].get<Table>() == Table{{0}, {2}, {0}, {2}});
  CHECK(raw["properties"][0]["vertices"].get<Table>() == Table{{0, 0.5}, {0.5, 0}});
  CHECK(raw["properties"][1]["lines"].size() == 2);

  here.write("set.ltl", "model fir(15) input u in [-1, 1] output y property p = X[15] y <= 1");
  const std::string text = here.run("ltlpc set.ltl --format json --threads 1").out;
  CHECK(nlohmann::json::parse(text)["properties"][0]["H"].size() == 32768);
  CHECK((text == here.run("ltlpc set.ltl --format json --threads 2").out));
}

TEST_CASE("a set past the limit is refused with its size, and nothing is written") {
  const Workspace here;
  here.write("set.ltl", plant + "property p = G[1,30] y <= 1");
  for (const char* flags : {"--max-facets 3", "--raw"}) {
    const auto result = here.run(std::string("ltlpc set.ltl -o out.txt ") + flags);
    CHECK(result.exit == 2);
    CHECK(contains(result.err, flags[2] == 'm' ? "4 facets" : "2147483646 rows"));
    CHECK(contains(result.err, "ltlpc verify"));
    CHECK(!here.has("out.txt"));
  }
}

}  // namespace
}  // namespace ltlpc::testing
