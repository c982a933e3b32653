#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>

#include "ltlpc/runtime/files.hpp"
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
    // A test that runs in the background finds SIGINT ignored.
    write("noted", "echo $$ > ltlpc.pid; exec env --default-signal \"$@\"");
    write("plant",
          "echo $LTLPC_EXPERIMENT >> calls; ltlpc simulate gain.ltl - --theta 1 --seed "
          "$LTLPC_EXPERIMENT");
  }

  [[nodiscard]] static std::string command(const std::string& plant,
                                           const std::string& more = "--length 20",
                                           int experiments = 3) {
    return fmt::format(
        "sh noted ltlpc run gain.ltl --dir run --confidence 0.999999 --format json "
        "--max-experiments {} --plant '{}' {}",
        experiments, plant, more);
  }
  [[nodiscard]] Result loop(const std::string& plant,
                            const std::string& more = "--length 20") const {
    return run(command(plant, more));
  }
};

const std::string good = "sh plant";
/// A command that sends ltlpc this signal.
std::string signal(const std::string& name) { return "kill -" + name + " $(cat ltlpc.pid)"; }
/// Does `then` in experiment 2, and is the good plant otherwise.
std::string second(const std::string& then) {
  return "if [ $LTLPC_EXPERIMENT = 2 ]; then " + then + "; else sh plant; fi";
}

TEST_CASE("a run that is killed midway resumes with nothing lost") {
  const Workspace::Result whole = Rig().loop(good);
  REQUIRE(whole.exit == 3);
  CHECK(contains(whole.out, "\"experiments\": 3"));

  const Rig rig;
  std::string calls = "1\n2\n3\n";
  SUBCASE("when the plant has printed half its record") {
    CHECK(rig.loop(second("sh plant | head -n 9; " + signal("KILL"))).out.empty());
    calls = "1\n2\n2\n3\n";
  }
  SUBCASE("when the plant finishes in its grace") {
    CHECK(rig.loop(second("trap \"\" TERM; " + signal("KILL") + "; sleep 0.3; sh plant"))
              .out.empty());
  }
  SUBCASE("by a signal that it can catch") {
    CHECK(contains(rig.loop(second(signal("TERM") + "; sleep 60")).err, "resumes"));
  }
  const std::string before = rig.read("run/record-001.csv") + rig.read("run/input-002.csv");
  CHECK(rig.loop(good).out == whole.out);
  CHECK(rig.read("run/record-001.csv") + rig.read("run/input-002.csv") == before);
  CHECK(rig.read("calls") == calls);
  CHECK(rig.has("run/failed-002-1.txt") == (calls.size() > 6));
  // Nothing is left to do, and the folder's own records are not counted twice.
  CHECK(rig.loop("exit 1", "--length 20 run/record-*.csv").out == whole.out);
}

TEST_CASE("however a run ends, all that the plant started is told to stop, and is gone") {
  const Rig rig;
  // A part shuts down by a command of its own, which must be left its time.
  rig.write("part",
            "trap 'sleep 0.05 && echo $1 is off >&2; exit' TERM; echo $$ >> pids\n"
            "sleep 60 & echo $! >> pids; : > $1.up; wait");
  rig.write("deaf", "trap '' TERM; echo $$ >> pids; : > deaf.up; exec sleep 60");
  rig.write("tree",
            "echo $$ >> pids; sh part child & (setsid sh part daemon &); setsid sh deaf &\n"
            "until [ -e child.up -a -e daemon.up -a -e deaf.up ]; do sleep 0.01; done\n"
            "echo Rig ready; eval \"$1\"; sleep 60");
  const auto ends = [&](const std::string& how, const std::string& flags = "") {
    return rig.loop("sh tree \"" + how + "\"", "--length 20 --grace 500ms " + flags);
  };
  std::string kept = "run/failed-001-1.txt";
  for (const std::string name : {"INT", "TERM", "HUP"}) {
    SUBCASE(name.c_str()) {
      CHECK(contains(ends(signal(name)).err, "the plant command was stopped"));
      kept = "run/pending-001.txt";
    }
  }
  SUBCASE("ltlpc and its whole group are killed outright") {
    std::ignore = rig.run("setsid " + Rig::command("sh tree \"kill -KILL -$(cat ltlpc.pid)\"",
                                                   "--length 20 --grace 1"));
    const std::string resumed = rig.loop("exit 9").err;
    const std::string pids = rig.read("pids");
    const auto named = [&](std::size_t from) {
      return contains(resumed, pids.substr(from, pids.find('\n', from) - from) + " (");
    };
    CHECK(contains(resumed, "waiting"));
    bool any = false;
    for (std::size_t from = 0; from < pids.size(); from = pids.find('\n', from) + 1)
      any = any || named(from);
    CHECK(any);
  }
  SUBCASE("the timeout") { CHECK(contains(ends(":", "--timeout 1s").err, "timeout of 1 s")); }
  SUBCASE("a failure") { CHECK(contains(ends("exit 3").err, "exit status 3")); }
  SUBCASE("the limit on output") {
    CHECK(contains(ends("truncate -s 70M run/pending-001.txt").err, "limit of 64 MB"));
  }
  SUBCASE("a normal exit") {
    const auto result =
        rig.run(Rig::command("sh tree \"sh plant; exit\"", "--length 20 --grace 0.5", 1));
    CHECK(result.exit == 3);
    kept = "run/record-001.csv";
  }
  CHECK(rig.run("wc -l < pids").out == "6\n");
  CHECK(rig.run("for pid in $(cat pids); do kill -0 $pid && echo $pid; done").out.empty());
  CHECK(rig.run("head -n 1 " + kept).out == "Rig ready\n");
  CHECK(contains(rig.read("run/stderr-001-1.txt"), "child is off"));
  CHECK(contains(rig.read("run/stderr-001-1.txt"), "daemon is off"));
}

TEST_CASE("a plant is stopped even if its guard is killed") {
  const Rig rig;
  const auto result =
      rig.loop("trap \"echo off >&2; exit\" TERM; sleep 60 & kill -KILL $PPID; wait",
               "--length 20 --grace 0.3");
  CHECK((result.exit == 2 && contains(result.err, "guard was killed") &&
         contains(result.err, "off")));
}

TEST_CASE("with no room on the disk, the plant is neither started nor blamed") {
  const Rig rig;
  // A limit on a file's size, in blocks of 512 bytes, fails a write as a full disk does.
  const auto within = [&](int blocks, const std::string& plant) {
    const auto result = rig.run(fmt::format("ulimit -f {}; {}", blocks, Rig::command(plant)));
    CHECK((result.exit == 2 && contains(result.err, "the disk that holds run")));
    return result.err;
  };
  CHECK(contains(within(4, good), "not started"));
  CHECK(!rig.has("calls"));
  const std::string wordy = "sh plant | head -n 5; yes log | head -c 30000";
  CHECK(contains(within(32, wordy), "not to blame"));
  CHECK(rig.read("run/failed-001-1.txt").size() == 32 * 512);
  CHECK(contains(within(32, wordy), "not started"));
  CHECK(rig.read("calls") == "1\n");
  CHECK(rig.loop(good).exit == 3);
}

TEST_CASE("a last line that may be cut short is kept, and not believed") {
  const Rig rig;
  const auto result = rig.run(Rig::command("sh plant > whole; head -c -4 whole", "--length 20", 1));
  CHECK((result.exit == 3 && contains(result.err, "cut short")));
  CHECK(rig.read("run/record-001.csv") == rig.run("head -n 20 whole").out);
  CHECK(rig.read("run/cut-001-1.txt") == rig.run("head -c -4 whole").out);
}

TEST_CASE("a folder of release 0.1.0 resumes, and its plan at full swing is not applied") {
  const Rig rig;
  REQUIRE(rig.run("cp -r \"$LTLPC_SOURCE/tests/cli/run-0.1.0\" run").exit == 0);
  const std::string first = rig.read("run/record-001.csv");
  const std::string planned = rig.read("run/input-002.csv");
  const auto result = rig.loop(good);
  CHECK((result.exit == 3 && contains(result.err, "Experiment 1 (recalled)")));
  CHECK(rig.read("calls") == "2\n3\n");
  CHECK(rig.read("run/record-001.csv") == first);
  CHECK(rig.read("run/unused-002-1.csv") == planned);
  CHECK(rig.has("run/failed-002-1.txt"));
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
  CHECK(rig.loop("sed \"s/$/,0/; s/u,0/u,y/\"", "--length 100000").exit == 0);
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

TEST_CASE("every command in the manual runs as written, and the simulated oven is found safe") {
  const Workspace here;
  const std::string page = runtime::read_file(source_path("docs/experiments.md"), 1 << 20);
  int commands = 0;
  for (std::size_t at = 0; (at = page.find("\n$ ", at)) != std::string::npos; ++commands) {
    at += 3;
    const auto result = here.run(page.substr(at, page.find('\n', at) - at));
    CHECK_MESSAGE(result.exit == 0, result.err);
  }
  CHECK(commands == 6);
  CHECK(here.run("tail -qn 1 oven-run/input-*.csv | uniq").out == "5\n");
  CHECK(here.read("setpoints.csv").starts_with("SP\n"));
}

TEST_CASE("--property chooses what to decide, and the other bounds are still kept") {
  const Rig rig;
  rig.write("two.ltl", rig.read("gain.ltl") + " property narrow = X abs(y) <= 0.8");
  const auto lowest = [&](const std::string& spec) {
    return std::stod(
        rig.run("ltlpc design --length 20 --property p " + spec + " | sed 1d | sort -g").out);
  };
  // The gain passes 2.64 one time in twenty.
  CHECK(lowest("gain.ltl") < -0.9);
  CHECK(lowest("two.ltl") > -0.8 / 2.64);
}

TEST_CASE("a run gives a loop its setpoints alone, resumes, and replaces no record") {
  const Workspace here;
  here.write("loop.ltl",
             "model laguerre(1, 0.8) prior normal(1, 0.04) noise white(0.01) records(period = 1) "
             "setpoint r in [-1, 1] input u in [-9, 9] output y disturbance load in [-1, 1] at u "
             "controller u = pid(r, y, 0.5, 3) "
             "property p = G r == 1 & G load == 0 -> G[3, 3] y >= 0.83");
  const std::string command =
      "ltlpc run loop.ltl --dir run --length 30 --max-experiments 1 --error 0.02 --plant ";
  CHECK(here.run(command + "false").exit == 2);
  const std::string planned = here.read("run/input-001.csv");
  CHECK(planned.starts_with("r\n"));
  const auto result = here.run(command + "'ltlpc simulate loop.ltl - --theta 1.1'");
  CHECK((result.exit != 2 && !contains(result.err, "differs")));
  CHECK(here.read("run/input-001.csv") == planned);
  CHECK(here.run("cut -d, -f3 run/record-001.csv").out == planned);
  here.write("log.csv", "u,y\n1,0\n1,0.5\n");
  CHECK(contains(here.run("ltlpc design loop.ltl --length 30 -o log.csv").err, "like a record"));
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
