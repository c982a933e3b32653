// One simulated run, saved as many instruments would, and the rule that puts readings on a grid.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <matio.h>

#include <cmath>
#include <functional>
#include <random>

#include "ltlpc/runtime/record_io.hpp"
#include "ltlpc/runtime/record_wording.hpp"
#include "support/text.hpp"
#include "support/workspace.hpp"

namespace ltlpc::runtime {
namespace {

using testing::contains;
using testing::message_of;

constexpr int samples = 200;
const std::string signals = "input u in [-9, 9] output y ";
const std::string long_form = "records(names = 'tag', values = 'value')";

/// A lag under random holds, every 2 s.
struct Run {
  explicit Run(std::uint64_t seed, int rows = samples) {
    std::mt19937_64 random(seed);
    for (double level = 1, state = 0; std::ssize(u) < rows; state += 0.3 * (level - state)) {
      if (random() % 7 == 0) level = static_cast<double>(random() % 9) / 2 - 2;
      t.push_back(2 * static_cast<double>(u.size()));
      u.push_back(level);
      y.push_back(std::round(1000 * state + static_cast<double>(random() % 60)) / 1000);
    }
  }

  [[nodiscard]] bool is(const Record& record) const {
    return std::ranges::equal(record.inputs.col(0), u) &&
           std::ranges::equal(record.outputs.col(0), y) && record.breaks.empty();
  }

  std::vector<double> t;
  std::vector<double> u;
  std::vector<double> y;
};

std::string lines(const std::function<std::string(int)>& line, int count = samples) {
  std::string text;
  for (int i = 0; i < count; ++i) text += line(i) + '\n';
  return text;
}

/// Sample i, which passes midnight at sample 60; and the same by a clock that is so many hours
/// ahead.
std::string clock_of(int i, int hours = 0) {
  const int seconds = (86'280 + 2 * i + 3600 * hours) % 86'400;
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}
int day_of(int i) { return i < 60 ? 14 : 15; }
std::string iso(int i) { return fmt::format("2027-01-{}T{}", day_of(i), clock_of(i)); }

Record read(const std::string& text, const std::string& more = "", const ReadOptions& part = {}) {
  return parse_record(compiler::parse_specification(signals + more), text, "r",
                      Content::inputs_and_outputs, {}, part);
}

std::string told(const Record& record) {
  return fmt::format("{}", fmt::join(wording::reading(record), " "));
}

TEST_CASE("one run gives the same record in every layout") {
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Run run(seed);
    const std::vector<double>& u = run.u;
    const std::vector<double>& y = run.y;
    const auto pair = [&](int i) { return fmt::format("{},{}", u[i], y[i]); };
    const auto under = [&](const std::string& heading,
                           const std::function<std::string(int)>& time) {
      return heading + ",u,y\n" + lines([&](int i) { return time(i) + ',' + pair(i); });
    };
    const auto seconds = [](int i) { return std::to_string(2 * i); };
    std::vector<int> moves;
    for (int i = 0; i < samples; ++i) {
      if (i == 0 || u[i] != u[i - 1]) moves.push_back(i);
    }
    const auto moved = [&](int i) { return std::ranges::contains(moves, i); };
    const std::string segment = "Samples,50,50\nDelta_X,2,2\n***End_of_Header***\nX_Value,u,y\n";
    const std::vector<std::pair<std::string, std::string>> layouts{
        {under("Elapsed time (s)", seconds), ""},
        {under("t", [](int i) { return std::to_string(2000 * i); }), "records(unit = ms)"},
        {under("%time", [](int i) { return fmt::format("{}000000000", 1'800'000'000 + 2 * i); }),
         ""},
        {under("t", [&](int i) { return i == 77 ? "" : seconds(i); }), ""},
        {under("t", seconds) + "400,1", ""},
        {under("TIMEMS", [](int i) { return std::to_string(2000 * i); }), ""},
        {under("x-axis", seconds), ""},
        {under("run.t", seconds), ""},
        {under("micros", [](int i) { return fmt::format("{}", 4'200'000'000U + 2'000'000U * i); }),
         ""},
        {under("micros",
               [](int i) {
                 return fmt::format("{}", static_cast<int>(2'000'000'000U + 2'000'000U * i));
               }),
         ""},
        {under("millis", [](int i) { return fmt::format("{}", 2000 * i % 65'536); }), ""},
        {under("when", iso), ""},
        {under("_time", [](int i) { return iso(i) + ".000Z"; }), ""},
        {under("time",
               [](int i) {
                 return i < 90 ? iso(i) + "Z" : fmt::format("2027-01-15T{}+01:00", clock_of(i, 1));
               }),
         ""},
        {under("time",
               [](int i) { return fmt::format("{}.01.2027 {} CET", day_of(i), clock_of(i)); }),
         ""},
        {under("Date,Time",
               [](int i) { return fmt::format("1/{}/2027,{}", day_of(i), clock_of(i)); }),
         ""},
        {"time,u,y\n" +
             lines([&](int i) { return iso(samples - 1 - i) + ',' + pair(samples - 1 - i); }),
         ""},
        {"t,u,y\nGain,10,10\nOffset,0,0.5\n" +
             lines([&](int i) { return seconds(i) + ',' + pair(i); }),
         ""},
        {"t,u,y\n" + lines([&](int i) {
           return (i % 50 == 9 ? fmt::format("{},7,{}\n", 2 * i, y[i]) : "") + seconds(i) + ',' +
                  pair(i);
         }),
         ""},
        {"t,u,y\n" + lines([&](int i) {
           return fmt::format("{},{},{}", 2 * i, moved(i) ? fmt::format("{}", u[i]) : "", y[i]);
         }),
         ""},
        {"t,u,y\n" +
             lines([&](int i) { return fmt::format("{},{},\n{},,{}", 2 * i, u[i], 2 * i, y[i]); }),
         ""},
        {"t,u,y\n" + lines([&](int i) {
           return fmt::format("{},{}\n{},{},8", 2 * i, pair(i), 2 * i + 1, u[i]);
         }),
         "records(resample = 2 s)"},
        {"tag,time,value\n" +
             lines([&](int k) { return fmt::format("u,{},{}", iso(moves[k]), u[moves[k]]); },
                   static_cast<int>(moves.size())) +
             lines([&](int i) { return fmt::format("y,{0},{1}\ndoor,{0},open", iso(i), y[i]); }),
         long_form},
        {"u Time,u,y Time,y\n" + lines([&](int i) {
           const bool listed = i < std::ssize(moves);
           return fmt::format("{},{},{}",
                              listed ? fmt::format("{},{}", iso(moves[i]), u[moves[i]]) : ",",
                              iso(i), y[i]);
         }),
         ""},
        {"LabVIEW Measurement,\n" + lines([&](int i) {
           return (i % 50 == 0 ? segment : "") + seconds(i) + ',' + pair(i);
         }),
         ""},
        {lines([&](int i) { return fmt::format("{}.100 -> {}", clock_of(i), pair(i)); }), ""},
        {lines([&](int i) { return fmt::format("[{}] {}", iso(i), pair(i)); }), ""},
        {"Ready\n" +
             lines([&](int i) { return fmt::format("{} -> u:{},y:{}", clock_of(i), u[i], y[i]); }),
         ""},
    };
    for (const auto& layout : layouts) {
      CAPTURE(layout.first.substr(0, 150));
      Record record;
      CHECK(message_of([&] { record = read(layout.first, layout.second); }) == "");
      CHECK((record.rows() > 0 && run.is(record)));
      CHECK(record.period.value_or(0) == doctest::Approx(2));
    }
    CHECK(run.is(read(lines([&](int i) { return fmt::format("u:{},y:{}", u[i], y[i]); }))));
  }
}

TEST_CASE("packed, MATLAB and paired files give the plain one's answer") {
  Run run(4);
  const testing::Workspace here;
  here.write("log.csv", "t,u,y\n" + lines([&](int i) {
                          return fmt::format("{},{},{}", 2 * i, run.u[i], run.y[i]);
                        }));
  here.write("u.csv", "t,u\n" + lines([&](int i) { return fmt::format("{},{}", i, run.u[i / 2]); },
                                      2 * samples));
  here.write("y.csv",
             "t,y\n" + lines([&](int i) { return fmt::format("{},{}", 2 * i, run.y[i]); }));
  mat_t* const file = Mat_CreateVer((here.path() / "log.mat").c_str(), nullptr, MAT_FT_MAT5);
  for (const auto& [name, values] : {std::pair{"y", &run.y}, {"t", &run.t}, {"u", &run.u}}) {
    std::array<std::size_t, 2> shape{1, samples};
    matvar_t* const vector =
        Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, 2, shape.data(), values->data(), 0);
    Mat_VarWrite(file, vector, MAT_COMPRESSION_ZLIB);
    Mat_VarFree(vector);
  }
  Mat_Close(file);
  REQUIRE(here.run("gzip -k log.csv && head -c 300 log.csv.gz > cut.gz").exit == 0);
  here.write("s.ltl", signals + "model fir(20) noise white() property p = G[0, 20 s] y <= 9");
  const auto answer = [&](const std::string& record) {
    const auto result = here.run("ltlpc verify s.ltl " + record);
    return result.err + result.out.substr(0, result.out.find("\n\n"));
  };
  CHECK(answer("log.csv").starts_with("p: "));
  for (const char* record : {"log.csv.gz", "log.mat", "u.csv+y.csv", "- < log.csv.gz"})
    CHECK(answer(record) == answer("log.csv"));
  CHECK(contains(answer("cut.gz"), "cut short"));
  const std::string whole = here.read("log.mat");
  for (const std::size_t place : {std::size_t{400}, whole.size() - 30, whole.size() - 1}) {
    std::string damaged = whole;
    damaged[place] = static_cast<char>(~damaged[place]);
    here.write("damaged.mat", damaged);
    CHECK(contains(answer("damaged.mat"), "is damaged"));
  }
  std::ignore = here.run(
      "(echo u,y; yes 1.00000000000000,2.00000000000000 | head -c 34000000) | gzip > bomb.gz");
  CHECK(contains(answer("bomb.gz"), "times its packed size"));

  CHECK(here.run("ltlpc inspect log.mat > first.ltl && ltlpc identify first.ltl log.mat").exit ==
        0);
  CHECK(contains(here.read("first.ltl"), "input u in [-2, 2]"));
  here.write("serial.txt", "Ready\n" + lines([&](int i) {
                             return fmt::format("heat:{},y:{}", run.u[i], run.y[i]);
                           }));
  CHECK(contains(here.run("ltlpc inspect serial.txt").out, "input heat in"));
  CHECK(contains(here.run("ltlpc log.csv").err, "ltlpc inspect"));
}

TEST_CASE("LabVIEW's segments are one run unless their headers show a pause") {
  const Run run(8);
  for (const bool timed : {true, false}) {
    for (const bool restarts : {true, false}) {
      const auto file = [&](int pause) {
        return "LabVIEW Measurement,\n" + lines([&](int i) {
                 const int tick = i + (i >= 100 ? pause : 0);
                 const int x = 2 * (restarts ? i % 50 : tick);
                 const std::string header = fmt::format(
                     "Date,2027/01/{0},2027/01/{0}\nTime,{1},{1}\nX0,{2},{2}\nDelta_X,2,2\n"
                     "***End_of_Header***\nX_Value,u,y\n",
                     day_of(tick), clock_of(tick), x);
                 return fmt::format("{}{},{},{}", i % 50 == 0 ? header : "",
                                    timed ? std::to_string(x) : "", run.u[i], run.y[i]);
               });
      };
      CHECK(run.is(read(file(0))));
      CHECK(read(file(900)).breaks == std::vector<Index>{100});
    }
  }
}

TEST_CASE("a counter that is reset has not run over, and its ticks are no seconds") {
  const std::string text = lines(
      [](int i) { return fmt::format("{},1,{}", 20U * i + (i < 100 ? 4'000'000'000U : 0), i); });
  CHECK(contains(message_of([&] { read("micros,u,y\n" + text); }), "time runs backwards"));
  CHECK_FALSE(read("time_ticks,u,y\n0,1,1\n20,1,2\n40,1,3\n").period);
}

TEST_CASE("a clock without colons is read as one, and other numbers are not") {
  const Run run(4);
  const auto timed = [&](const std::function<std::string(int)>& time) {
    return read("time,u,y\n" +
                lines([&](int i) { return fmt::format("{},{},{}", time(i), run.u[i], run.y[i]); }));
  };
  for (const int period : {1, 2, 45, 60}) {
    for (const int start : {8 * 3600 + 30, 86'330}) {
      const Record record = timed([&](int i) {
        const int time = (start + period * i) % 86'400;
        return fmt::format("{:02}{:02}{:02}", time / 3600, time / 60 % 60, time % 60);
      });
      CHECK((run.is(record) && record.period == period));
      CHECK(contains(told(record), "without colons"));
    }
  }
  const Record minutes = timed([](int i) { return fmt::format("{}{:02}", 8 + i / 60, i % 60); });
  CHECK((run.is(minutes) && !minutes.period));
  const auto with_losses = [](int i) { return fmt::format("{},1,{}", 50 * (i + i / 9), i); };
  CHECK(read("time,u,y\n" + lines(with_losses, 100)).period == 50);
}

TEST_CASE("fractions of a day are not taken for seconds") {
  const Run run(4);
  for (const double start : {0.0, 1.0 / 3, 0.998}) {
    const std::string text =
        "time,u,y\n" + lines([&](int i) {
          return fmt::format("{:.9f},{},{}", std::fmod(start + run.t[i] / 86'400, 1), run.u[i],
                             run.y[i]);
        });
    const Record record = read(text);
    CHECK((run.is(record) && !record.period));
    CHECK(contains(told(record), "look like days"));
    for (const char* settings : {"records(unit = 24 h)", "records(period = 2 s)"})
      CHECK(read(text, settings).period.value() == doctest::Approx(2).epsilon(1e-4));
  }
  for (const double period : {1e-5, 1e-3, 1.0 / 60, 1.0 / 24}) {
    const auto row = [&](int i) { return fmt::format("{},1,{}", period * i, i); };
    CHECK(read("time,u,y\n" + lines(row)).period.value() == doctest::Approx(period));
  }
}

TEST_CASE("an instrument's codes for an overload and for NaN are no readings") {
  for (const std::string overload : {"9.9E+37", "+9.90000000E+37", "-9.8999999e37"}) {
    CHECK(contains(message_of([&] { read("u,y\n1,2\n1," + overload + "\n1,3\n"); }), "overload"));
  }
  CHECK(contains(message_of([] { read("u;y\n1;2,5\n1;9,9E+37\n1;3,5\n"); }), "overload"));
  CHECK(std::isnan(read("u,y\n1,2\n1,9.91E+37\n1,3\n").outputs(1, 0)));

  Run run(5, 12'000);
  run.y.back() = 9.9e37;
  const Frame frame{{{"y", run.y}, {"u", run.u}}, run.t};
  const auto spec = compiler::parse_specification(signals);
  CHECK(contains(message_of([&] { std::ignore = frame_record(spec, frame, "f"); }), "overload"));
}

TEST_CASE("a frame reads as its file would, however long") {
  for (const int rows : {samples, 12'000}) {
    const Run run(5, rows);
    const auto spec = compiler::parse_specification(signals);
    const std::vector<std::string> notes(rows, "a, \"b\"");
    Frame frame{{{"note", notes}, {"y", run.y}, {"u", run.u}}, run.t};
    CHECK(run.is(frame_record(spec, frame, "f")));
    CHECK(frame_record(spec, frame, "f").period == 2);
    std::vector<double> wild = run.y;
    wild.back() = HUGE_VAL;
    frame.columns[1].cells = wild;
    CHECK(message_of([&] {
            std::ignore = frame_record(spec, frame, "f");
          }).starts_with(fmt::format("f:{}: error: `y` is infinite", rows)));
  }
}

TEST_CASE("rows that are lost while the input stands still are missed measurements") {
  std::mt19937_64 random(6);
  const auto jitter = [&] { return static_cast<double>(random() % 100) / 1000; };
  std::string text = "t,u,y\n";
  std::vector<bool> kept;
  for (int i = 0; i < 600; ++i) {
    kept.push_back(i < 3 || i > 596 || std::abs(i - 300) < 2 || random() % 5 > 0);
    if (kept.back()) text += fmt::format("{},{},{}\n", i + jitter(), i < 300 ? 0 : 5, i + jitter());
  }
  const Record record = read(text);
  REQUIRE((record.rows() == 600 && record.breaks.empty()));
  for (int i = 0; i < 600; ++i) {
    CHECK(record.inputs(i, 0) == (i < 300 ? 0 : 5));
    CHECK((kept[i] ? std::floor(record.outputs(i, 0)) == i : std::isnan(record.outputs(i, 0))));
  }
  CHECK(contains(told(record), fmt::format("`y` has {} missed", std::ranges::count(kept, false))));
}

TEST_CASE("a longer step averages the input, and samples the output") {
  const Run run(7);
  const Record record = read(
      "t,u,y\n" + lines([&](int i) { return fmt::format("{},{},{}", 2 * i, run.u[i], run.y[i]); }),
      "records(resample = 8 s)");
  REQUIRE(record.rows() == samples / 4);
  for (Index k = 0; k < record.rows(); ++k) {
    CHECK(record.inputs(k, 0) == doctest::Approx(Eigen::Vector4d(&run.u[4 * k]).mean()));
    CHECK(record.outputs(k, 0) == run.y[4 * k]);
  }
  CHECK(contains(told(record), "Resampled 200 rows"));
}

TEST_CASE("a part is chosen by rows or by time, and starts from an unknown state") {
  const std::string text =
      "t,u,y\n" + lines([](int i) { return fmt::format("{},1,{}", 50 + 2 * i, i); });
  for (const ReadOptions& part : {ReadOptions{Index{11}, Index{21}}, ReadOptions{20.0, 40.0}}) {
    const Record record = read(text, "", part);
    CHECK(record.outputs == Vector::LinSpaced(11, 10, 20));
    CHECK((record.late_start && record.start_time == 20 && record.file_row(0) == 10));
  }
}

TEST_CASE("the autumn's repeated hour is neither sorted in nor split off") {
  const Record record =
      read("time,u,y\n" + lines(
                              [](int i) {
                                return fmt::format("2027-10-31 {:02}:{:02},1,{}",
                                                   i / 60 - (i >= 180 ? 1 : 0), i % 60, i);
                              },
                              300));
  CHECK(record.outputs == Vector::LinSpaced(300, 0, 299));
  CHECK(record.period == 60);
}

TEST_CASE("a reading that its historian calls bad is missed") {
  const Record record =
      read("tag,time,value,Quality\n" + lines(
                                            [](int i) {
                                              return fmt::format("u,{0},1,Good\ny,{0},{1},{2}", i,
                                                                 i == 7 ? "No Data" : "0",
                                                                 i == 3 ? "Bad_Stale" : "Good");
                                            },
                                            30),
           long_form);
  CHECK(record.outputs.array().isNaN().count() == 2);
  CHECK(std::isnan(record.outputs(3, 0)));
}

}  // namespace
}  // namespace ltlpc::runtime
