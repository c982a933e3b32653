#include <doctest/doctest.h>

#include <string>

#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::testing {
namespace {

/// A plant on the boundary, so that three experiments leave it undecided.
class Rig : public Workspace {
 public:
  Rig() {
    write("gain.ltl",
          "model fir(1) input u in [-1, 1] output y noise white(1) records(start = rest) "
          "prior normal(1, 1) property p = X y <= 1");
    write("plant",
          "echo $LTLPC_EXPERIMENT >> calls; ltlpc simulate gain.ltl - --theta 1 --seed "
          "$LTLPC_EXPERIMENT");
  }

  [[nodiscard]] static std::string command(const std::string& plant,
                                           const std::string& more = "--length 20") {
    return "ltlpc run gain.ltl --dir run --confidence 0.999999 --max-experiments 3 --format json "
           "--plant '" +
           plant + "' " + more;
  }
  [[nodiscard]] Result loop(const std::string& plant,
                            const std::string& more = "--length 20") const {
    return run(command(plant, more));
  }
};

const std::string good = "sh plant";
/// Does `then` in experiment 2, and is the good plant otherwise.
std::string second(const std::string& then) {
  return "if [ $LTLPC_EXPERIMENT = 2 ]; then " + then + "; else sh plant; fi";
}

TEST_CASE("a run that is killed midway resumes with nothing lost") {
  const Workspace::Result whole = Rig().loop(good);
  REQUIRE(whole.exit == 3);
  CHECK(contains(whole.out, "\"experiments\": 3"));

  const Rig rig;
  std::string calls;
  SUBCASE("when the plant has printed half its record") {
    CHECK(rig.loop(second("sh plant | head -n 9; kill -9 $PPID")).out.empty());
    calls = "1\n2\n2\n3\n";
  }
  SUBCASE("when the plant outlives it, and finishes") {
    CHECK(rig.loop(second("kill -9 $PPID; sleep 0.3; sh plant")).out.empty());
    calls = "1\n2\n3\n";
  }
  SUBCASE("by a signal that it can catch") {
    CHECK(contains(rig.loop(second("kill -TERM $PPID")).err, "resumes"));
    calls = "1\n2\n3\n";
  }
  const std::string before = rig.read("run/record-001.csv") + rig.read("run/input-002.csv");
  CHECK(rig.loop(good).out == whole.out);
  CHECK(rig.read("run/record-001.csv") + rig.read("run/input-002.csv") == before);
  CHECK(rig.read("calls") == calls);
  CHECK(rig.has("run/failed-002-1.txt") == (calls.size() > 6));
  // Nothing is left to do, and the folder's own records are not counted twice.
  CHECK(rig.loop("exit 1", "--length 20 run/record-*.csv").out == whole.out);
}

TEST_CASE("what a failing plant printed is kept, each time") {
  const Rig rig;
  const auto result = rig.loop("echo half; echo too hot >&2; exit 7");
  CHECK((result.exit == 2 && contains(result.err, "exit status 7") &&
         contains(result.err, "too hot")));
  CHECK(rig.loop("sh plant; exit 1").exit == 2);
  CHECK(contains(rig.loop("sh plant | head -n 5").err, "4 rows for an input of 20 rows"));
  CHECK(rig.loop("echo nonsense").exit == 2);
  CHECK(rig.loop("true").exit == 2);
  CHECK(rig.read("run/failed-001-1.txt") == "half\n");
  CHECK(rig.read("run/stderr-001-1.txt") == "too hot\n");
  CHECK(rig.read("run/failed-001-4.txt") == "nonsense\n");
  CHECK(!rig.has("run/record-001.csv"));

  // The input that tripped the rig is not applied again under a narrower range.
  CHECK(rig.loop(good, "--length 20 --limit u=-0.5:0.5").exit == 3);
  CHECK(rig.has("run/unused-001-1.csv"));
  CHECK(!contains(rig.read("run/input-001.csv"), "1\n"));
}

TEST_CASE("banners pass, and the inputs that the plant reports are the ones used") {
  const Rig rig;
  const auto result =
      rig.loop("echo Rig 2.1 ready; (echo u; yes 0.5 | head -n 20) | sh plant; echo Done.");
  CHECK((result.exit == 3 && contains(result.err, "differs")));
  CHECK(contains(rig.read("run/record-001.csv"), "Done."));
  const std::string verified = rig.run("ltlpc verify gain.ltl run/record-*.csv --format json").out;
  const std::size_t length = verified.find("\"records\"");
  CHECK(result.out.substr(0, length) == verified.substr(0, length));
}

TEST_CASE("a large input does not deadlock, read or not") {
  const Rig rig;
  CHECK(contains(rig.loop("exit 5", "--length 100000").err, "exit status 5"));
  CHECK(rig.loop("sed \"s/u/u,y/; s/1$/1,0/\"", "--length 100000").exit == 0);
}

TEST_CASE("a folder serves one run, of one specification") {
  const Rig rig;
  rig.write("rival", Rig::command(good) + " 2> rival.err");
  CHECK(rig.loop(second("sh rival; sh plant")).exit == 3);
  CHECK(contains(rig.read("rival.err"), "another run"));
  CHECK(contains(rig.loop(good, "--length 20 --witness run/record-001.csv").err, "choose another"));
  rig.write("gain.ltl", rig.read("gain.ltl") + " property q = X y <= 2");
  CHECK(contains(rig.loop(good).err, "another specification"));
}

TEST_CASE("the simulated oven is found safe") {
  const Workspace here;
  const auto result = here.run(
      "ltlpc run examples/rig/oven.ltl --plant examples/rig/oven.sh --dir run --length 200");
  CHECK(result.exit == 0);
  CHECK(contains(result.out, "Experiment 1: safe"));
}

TEST_CASE("design writes its input to a file or to standard output, and scores it again") {
  const Rig rig;
  const auto written = rig.run("ltlpc design gain.ltl --length 9 -o input.csv --format json");
  CHECK(written.out == rig.run("ltlpc design gain.ltl --evaluate input.csv --format json").out);
  CHECK(rig.read("input.csv") == rig.run("ltlpc design gain.ltl --length 9").out);
  CHECK(contains(rig.run("ltlpc design gain.ltl").err, "--length"));
}

}  // namespace
}  // namespace ltlpc::testing
