#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

/// y(1) = theta·u(0), so |y| ≤ 2 holds for |theta| ≤ 2.
const std::string gain =
    "model fir(1) input u in [-1, 1] output y noise white(1) records(start = rest) "
    "prior normal(0, 1) property p = X abs(y) <= 2";

TEST_CASE("verify gives the closed form of one parameter") {
  const Workspace here;
  here.write("gain.ltl", gain);
  here.write("log.csv", "u,y\n1,0\n1,0.5\n1,1.5\n0,1\n");
  const auto result = here.run("ltlpc verify gain.ltl - --format=json < log.csv");
  REQUIRE(result.exit == 0);
  const auto json = nlohmann::json::parse(result.out);
  // Three measurements and the prior: mean 3/4, variance 1/4.
  CHECK(json["posterior"]["mean"][0].get<double>() == doctest::Approx(0.75));
  const double risk = (std::erfc(2.5 / std::sqrt(2)) + std::erfc(5.5 / std::sqrt(2))) / 2;
  CHECK(json["properties"][0]["risk"].get<double>() == doctest::Approx(risk).epsilon(1e-12));
  CHECK(json["records"][0]["rows"] == 4);
  const std::string text = here.run("ltlpc verify gain.ltl log.csv").out;
  CHECK(text.starts_with("p: holds\n  Confidence 99.38% (risk 0.00621)"));
  // 0.75 + 1.645 / 2 is 1.573.
  CHECK(contains(text, "-1.58 <= y <= 1.58 at t = 1"));
  // A copy of a record is no more evidence, and a pipe is a fine output.
  CHECK(here.run("cp log.csv copy.csv; ltlpc verify gain.ltl log.csv copy.csv").out == text);
  CHECK(contains(here.run("ltlpc gain.ltl -o /dev/fd/3 3>&1 >/dev/null | cat").out, "2 facets"));
}

TEST_CASE("the exit code is that of the worst verdict") {
  const Workspace here;
  here.write("s.ltl", gain + " property open = X y <= 0.7 property bad = X y <= 0.001");
  CHECK(here.run("ltlpc verify s.ltl --property p").exit == 0);
  CHECK(here.run("ltlpc verify --property p --property open s.ltl").exit == 3);
  CHECK(here.run("ltlpc verify s.ltl").exit == 1);
  CHECK(here.run("ltlpc --threads 1 check s.ltl --theta -.0005").exit == 0);
}

TEST_CASE("a witness replays through simulate") {
  const Workspace here;
  here.write("gain.ltl", gain);
  REQUIRE(here.run("ltlpc check gain.ltl --theta 3 --witness w.csv").exit == 1);
  const auto json = nlohmann::json::parse(
      here.run("ltlpc simulate gain.ltl w.csv --theta 3 --no-noise --format json").out);
  CHECK(std::abs(json["outputs"][1][0].get<double>()) == 3);
}

TEST_CASE("every command's help has an example") {
  const Workspace here;
  for (const std::string command : {"compile", "check", "verify", "design", "simulate", "run"}) {
    const auto help = here.run(fmt::format("ltlpc {} --help", command));
    CHECK(help.exit == 0);
    CHECK(contains(help.out, "Example:\n  ltlpc " + command));
  }
  CHECK(here.run("ltlpc --version").out.starts_with("ltlpc 0."));
}

TEST_CASE("colour appears only on a terminal, and not under NO_COLOR") {
  const Workspace here;
  const std::string command = "ltlpc verify examples/paper.ltl";
  const auto on_terminal = [&](const std::string& settings) {
    return here.run(fmt::format("TERM=xterm {} script -qec '{}' /dev/null", settings, command)).out;
  };
  CHECK_FALSE(contains(here.run(command).out, "\x1b"));
  CHECK(contains(on_terminal("NO_COLOR="), "\x1b[1;32mholds"));
  CHECK(on_terminal("NO_COLOR=1").starts_with("bounded: holds"));
}

TEST_CASE("a specification that opens with a large matrix is not taken for a record") {
  const Workspace here;
  std::string text = "const table = [\n";
  while (text.size() < 1'100'000) text += "0.12345678901234567, 0.76543210987654321;\n";
  here.write("s.ltl",
             text + "0, 0]\nmodel fir(1) input u in [-1, 1] output y property p = X y <= 2");
  CHECK(contains(here.run("ltlpc check s.ltl --theta 1").out, "holds, margin 1"));
  here.write("s.txt",
             text + "0, 0]\nmodel fir(1) input u in [-1, 1] output y property p = X w <= 2");
  here.write("s.ltl", text + "0, 0");
  for (const char* file : {"s.txt", "s.ltl"})
    CHECK(here.run(fmt::format("ltlpc check {} --theta 1", file)).err.starts_with(file));
}

TEST_CASE("where a duration needs the period, a record says why it gives none") {
  const Workspace here;
  here.write("s.ltl", "input u in [-1, 1] output y property p = G[0, 120 s] y <= 2");
  here.write("log.csv", "time,u,y\n0.5,1,2\n0.50069444,0,3\n0.50138889,1,4\n");
  const auto result = here.run("ltlpc verify s.ltl log.csv");
  CHECK((result.exit == 2 && contains(result.err, "log.csv: Those times look like days")));
}

TEST_CASE("a record in the specification's place is named, whatever words it holds") {
  const Workspace here;
  here.write("log.csv", "# initial test, const flow\nu,property\n1,2\n3,4\n5,6\n");
  for (const char* command : {"ltlpc verify log.csv", "ltlpc log.csv log.csv"})
    CHECK(contains(here.run(command).err, "`log.csv` is a record, where a specification belongs"));
}

TEST_CASE("bad usage and bad files end with exit 2 and their cause") {
  const Workspace here;
  here.write("s.ltl", gain);
  here.write("bare.ltl", "input u in [0, 1] output y property p = true");
  here.write("wild.ltl",
             "model state_space(9, 1) input u in [0, 1] output y prior normal(0, 1) property p = "
             "X[999] y < 1");
  here.write("in.csv", "u\n1\n");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "--help"},
      {"verfy s.ltl", "did you mean `verify`?"},
      {"verify s.ltl --confidnce 0.9", "did you mean `--confidence`?"},
      {"verify s.ltl --confidence 95", "0.95"},
      {"verify s.ltl --error nan", "finite"},
      {"verify s.ltl --format ine", "`json`"},
      {"verify s.ltl --property q", "`p`"},
      {"verify s.ltl --seed -1", "whole number"},
      {"verify s.ltl absent.csv", "No such file"},
      {"verify s.ltl examples", "directory"},
      {"verify examples", "directory"},
      {"verify - -", "only once"},
      {"verify /dev/zero", "limit"},
      {"verify s.ltl /dev/zero", "binary"},
      {"verify bare.ltl", "record"},
      {"verify wild.ltl", "overflows"},
      {"check s.ltl", "--theta"},
      {"check s.ltl --theta 1,2", "1 parameter"},
      {"check s.ltl --theta 1,,2", "number"},
      {"check bare.ltl --theta 1", "no `model`"},
      {"simulate s.ltl in.csv --theta 1 -o ./in.csv", "also an input"},
      {"simulate s.ltl - --theta 1 -o in.csv < in.csv", "also an input"},
      {"verify s.ltl --witness a --report ./a", "another output"},
      {"verify s.ltl --report absent/r.html", "cannot write"},
      {"verify s.ltl --report examples", "directory"},
      {"verify s.ltl > /dev/full", "No space"},
  };
  for (const auto& [words, cause] : cases) {
    const auto result = here.run("ltlpc " + words);
    CHECK_MESSAGE((result.exit == 2 && result.out.empty() && contains(result.err, cause)), words,
                  ": ", result.err);
  }
  CHECK(here.read("in.csv") == "u\n1\n");
}

TEST_CASE("no output replaces a record, and each replaces its own earlier one") {
  const Workspace here;
  here.write("s.ltl", gain + " property bad = X y <= 0.001");
  const std::vector<std::string> logs{"u,y\n1,0\n1,0.5\n",
                                      "1 0\n1 0.5\n",
                                      "Bench 4\nvolts;rpm\n1,5;300\n2,5;410\n",
                                      "u,y\n1,0\n1,oops\n1,2\n",
                                      repeated("a long title\n", 9) + "u,y\n1,0\n1,0.5\n",
                                      std::string("MATLAB\0\1", 8)};
  for (const std::string command :
       {"verify s.ltl --report", "verify s.ltl --witness", "check s.ltl --theta 3 --witness",
        "compile s.ltl --plot", "design s.ltl --length 5 --may-exceed -o",
        "design s.ltl --length 5 --may-exceed --plot",
        "run s.ltl --plant false --dir d --length 5 --report"}) {
    CAPTURE(command);
    for (const std::string& log : logs) {
      here.write("log.csv", log);
      const auto result = here.run(fmt::format("ltlpc {} log.csv", command));
      CHECK((result.exit == 2 && contains(result.err, "`log.csv` looks like a record")));
      CHECK(here.read("log.csv") == log);
    }
    if (command.starts_with("run")) continue;
    here.write("own", "notes of 2 May\nnothing here\nor here\n");
    CHECK(here.run(fmt::format("ltlpc {0} own; ltlpc {0} own", command)).exit < 2);
    CHECK_FALSE(contains(here.read("own"), "nothing here"));
  }
  here.write("[a,b]", logs[0]);
  CHECK(contains(here.run("ltlpc inspect '[a,b]'").out, "[a,b]: "));
  here.write("messages", "earlier\n");
  CHECK(here.run("ltlpc check s.ltl --theta 3 --witness /dev/stderr 2>>messages").exit == 1);
  CHECK(here.read("messages").starts_with("earlier\nu\n"));
}

TEST_CASE("an answer says what fails, what each side can promise, and why no input is safe") {
  const Workspace here;
  // A heater: y(1) = 20 + theta·u(0), with theta ~ N(40, 1) and u in [0, 1].
  here.write("s.ltl",
             "model fir(1, offset = 20) input u in [0, 1] output y prior normal(40, 1) "
             "property band = X y in [10, 55] property cold = X y <= 15");
  const std::string text = here.run("ltlpc verify s.ltl").out;
  CHECK(text.starts_with(
      "band: violated\n  Chance of failing above 99.99% (chance of holding 2.87e-07"));
  CHECK(contains(text, "20 <= y <= 61.7 at t = 1"));
  CHECK(contains(text, "at rest, y is about 20, already past its limit of 15."));
}

TEST_CASE("a write that fails leaves the old file and no part of the new") {
  const Workspace here;
  here.write("s.ltl", gain);
  here.write("in.csv", "u\n" + repeated("1\n", 50'000));
  here.write("out.csv", "old");
  CHECK(here.run("ulimit -f 16; ltlpc simulate s.ltl in.csv --theta 1 -o out.csv").exit == 2);
  CHECK(here.read("out.csv") == "old");
  CHECK_FALSE(contains(here.run("ls -A").out, ".part"));
  CHECK(here.run("{ ltlpc simulate s.ltl in.csv --theta 1; echo $? >&2; } | true")
            .err.ends_with("Broken pipe\n2\n"));
}

}  // namespace
}  // namespace ltlpc::testing
