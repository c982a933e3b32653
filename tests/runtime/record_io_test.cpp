#include "ltlpc/runtime/record_io.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <random>

#include "support/text.hpp"

namespace ltlpc::runtime {
namespace {

using testing::contains;
using testing::repeated;

const std::string by_name = "input u in [-9, 9] output y";

compiler::Specification spec_of(const std::string& signals) {
  return compiler::parse_specification(signals + " property p = true");
}

Record read(const std::string& text, const std::string& signals = by_name) {
  return parse_record(spec_of(signals), text, "r.csv");
}

/// "u y|u y|...", or the error.
std::string values(const std::string& text, const std::string& signals = by_name) {
  std::vector<std::string> rows;
  const std::string message = testing::message_of([&] {
    const Record record = read(text, signals);
    for (Index t = 0; t < record.rows(); ++t)
      rows.push_back(fmt::format("{} {}", record.inputs(t, 0), record.outputs(t, 0)));
  });
  return message.empty() ? fmt::format("{}", fmt::join(rows, "|")) : message;
}

/// A record with these cells in its time column.
Record timed(const std::vector<std::string>& times, const std::string& heading = "time") {
  std::string text = heading + ";u;y\n";
  for (const std::string& time : times) text += time + ";1;2\n";
  return read(text);
}

TEST_CASE("one table reads alike in every form that it is saved in") {
  for (const std::string text : {
           "u,y\n0.5,-1.25\n2,30\n",
           "0.5,-1.25\n2,30",
           "\xEF\xBB\xBFu,y\r\n0.5,-1.25\r\n2,30\r\n\x1A",
           "u,y\r0.5,-1.25\r2,30\r",
           "u,y\r\r\n0.5,-1.25\r\r\n2,30\r\r\n",
           "sep=;\nU ; Y;\n0,5;-1,25;\n2;30;\n;;\n",
           "u\ty\n0,5\t\u22121,25\n2\t30\n",
           "u|y\n.5|-1.25\n+2|3E1\n",
           "\"u\",\"y\"\n\"0,5\",\"-1,25\"\n\"2\",\"30\"\n",
           "   5.0000000e-01  -1.2500000e+00\n   2.0D+00   3.0000000e+01\n",
           "0,5 -1,25\n2,0 30,0\n",
           "% saved as text\n0.5\t-1.25\t\n\n2\t30\t\n",
           "# y u\n-1.25 0.5\n30 2\n",
           "# y,u\n-1.25 0.5\n30 2\n",
           "# y u\n-1.25,0.5\n30,2\n",
           "# log of u and y\n0.5 -1.25\n2 30\n",
           "Rig \"4, run 2\nRate,100\n\ny,u\nK,-\n-1.25,0.5\n# pause\n30,2\nEnd of log\n",
           ",u,y\n0,0.5,-1.25\n1,2,30\n",
           "0,1\n0.5,-1.25\n2.0,30.0\n",
           "note,u,y\n\"a,\"\"b\"\"\nc\",0.5,-1.25\n5\" pipe; caf\xE9,2,30\n",
           "u,y,note\n0.5,-1.25,open, then shut\n2,30\n",
           "Time (s)   u     y\n0     0.5  -1.25\n0.1     2     30\n",
           "n,u,y\n0,0.5,-1.25\n1,2,30\n\nMean:,1.25,14\n",
           "# Rig 4, morning run\n0.5,-1.25\n2,30\n",
           "Timestamp,u,y\nlate,0.5,-1.25\nearly,2,30\n",
           "T,u,y\n21.5,0.5,-1.25\n21.4,2,30\n",
       }) {
    CHECK_MESSAGE(values(text) == "0.5 -1.25|2 30", text);
  }
}

TEST_CASE("thousands separators are read where the file settles them") {
  CHECK(values("u;y\n0,5;1.234,5\n2;987\n3;2.000\n") == "0.5 1234.5|2 987|3 2000");
  CHECK(values("u,y\n0.5,\"1,234\"\n2,987\n") == "0.5 1234|2 987");
  CHECK(values("u;y\n1;1\u00A0234,5\n") == "1 1234.5");
  CHECK(parse_record(spec_of(by_name), "u\n121.234\n234\n", "", Content::inputs).inputs ==
        Rows{{121.234}, {234}});
  CHECK(values("u;y\n1,500;2,250\n") == "1.5 2.25");
  CHECK(contains(values("u\ty\n1\t1,234\n2\t987\n"), "thousands"));
  CHECK(contains(values("u;y\n1;1.234\n2;987\n"), "thousands"));
  CHECK(contains(values("u\ty\n1\t1.5\n2\t1,234\n"), "thousands"));
}

TEST_CASE("columns come from headers, names or positions") {
  const std::string headed = "input u in [-9, 9] from 'Heater (V)' output y from 'Air, \u00B0C'";
  const std::string placed = "input u in [-9, 9] from 3 output y from 1";
  CHECK(values("\"air, \u00B0C\",heater (v)\n1,2\n", headed) == "2 1");
  CHECK(values("1,2,3\n", placed) == "3 1");
  CHECK(values("a,b,c\n1,2,3\n", placed) == "3 1");
  CHECK(values("u,y\n1,2\n", placed) == "1 2");
  CHECK(values("U,u,y\n1,2,3\n") == "2 3");
  CHECK(values("y u\n1 5 6\n2 5 6\n3 5 6\n4 7 8\n") == "6 5|6 5|6 5|8 7");
  CHECK(values("n,u,y\nMax,3,4\n0,1,2\n1,3,4\n") == "1 2|3 4");
  CHECK(values("mode,u,y\nmax,1,2\nmin,3,4\n") == "1 2|3 4");
  CHECK(parse_record(spec_of(by_name), "u\n0,5\n2\n", "", Content::inputs).inputs ==
        Rows{{0.5}, {2}});
}

TEST_CASE("a missed output keeps its row") {
  CHECK(values("y,u\n,1\nNaN,2\n#N/A,3\nNA,4\n5,5\n") == "1 nan|2 nan|3 nan|4 nan|5 5");
  CHECK(values("1,\n2,\n3,4\n") == "1 nan|2 nan|3 4");
}

TEST_CASE("what is wrong or ambiguous is refused, with its line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ":1: error: the file is empty"},
      {"u,y\n", "no row of numbers"},
      {std::string("u\0,\0y\0", 6), "UTF-16"},
      {"u,y\r\n1,2\r\n\r\n1,O.4\r\n", ":4: error: `O.4` is not a number"},
      {"u,y\nO.1,2\n1,2\n", ":2: error: `O.1`"},
      {"u,y\n1,2\n,3\n", ":3: error: `u` has no value"},
      {"u,y\nnan,nan\n1,2\n", ":2: error: `u` has no value"},
      {"u,y\n1,2\n1,inf\n", ":3: error: `y` is infinite"},
      {"u,y\n1,2\n1,1e999\n", ":3: error: `y` is infinite"},
      {"u,y\n1,2\n,\n3,4\n", ":3: error: this empty row"},
      {"u,y\n1,2\nrun two\n3,4\n", ":3: error: this row between values"},
      {"u y\n1 2\n3\n4 5\n", ":3: error: this row has 1 cell"},
      {"u,y\n0,5,1,25\n0,5,1,5\n", ":2: error: this row has 4 cells"},
      {"u,y,note\n1,2,\"a\n3,4,b\n", ":2: error: this quote is not closed"},
      {"u,y,note\n1,2,\"\n3,4,b\n5,6,\"\n", ":2: error: this quote is not closed"},
      {"id,u,y\na,1,2\n#b,3,4\n", ":3: error: this may be a comment"},
      {"u,volts\n1,2\n", "choose `u` or `volts`"},
      {"out,in\n1,2\n", "`out` or `in`"},
      {"# y (degC),u (V)\n1,2\n", "`y (degC)` or `u (V)`"},
      {"# air (K) heater (V)\n1 2\n", "`air (K)` or `heater (V)`"},
      {"# u,y\n1,2\n3,4\n# y,u\n5,6\n", ":4: error: this header puts the columns in another order"},
      {"n,u,y\n0,1,2\n1,1,2\nSum,2,4\n2,1,2\n", ":4: error: this row between values"},
      {"Timestamp,u,y\n12:00:01,1,2\n12:00:00,1,2\n", ":3: error: time runs backwards"},
      {"u,y,y\n1,2,3\n", "both headed `y`"},
      {"1,2,3\n", "no header"},
      {"t,u,y\n0,1,2\n2,1,2\n1,1,2\n", ":4: error: time runs backwards"},
      {"t,u,y\n0,1,2\n0,,2\n", "an input has blank cells"},
      {"t,u,y\n0,1,2\nsoon,1,2\n", ":3: error: `soon` is not a time"},
  };
  for (const auto& [text, wanted] : cases)
    CHECK_MESSAGE(contains(values(text), wanted), text, values(text));
  CHECK(values("u,y\n1,x2\n").ends_with("\n    1,x2\n      ^~"));
}

TEST_CASE("a lost row is a missed output, unless the input moved meanwhile") {
  CHECK(values("t,u,y\n0,1,2\n1,1,3\n,,\n3,1,4\n4,1,5\n") == "1 2|1 3|1 nan|1 4|1 5");
  CHECK(read("t,u,y\n0,1,2\n1,1,3\n2,1,3\n7,5,4\n8,5,5\n").breaks == std::vector<Index>{3});
}

TEST_CASE("of two readings at one time the last counts") {
  CHECK(values("t,u,y\n0,0,2\n1,0,3\n1,5,3\n2,5,4\n3,5,6\n") == "0 2|5 3|5 4|5 6");
}

TEST_CASE("clocks and units give the period") {
  const auto period = [](const Record& record) {
    return record.breaks.empty() ? record.period.value_or(0) : -1;
  };
  const auto two = doctest::Approx(2);
  CHECK(period(timed({"0", "2000", "4000"}, "Time [ms]")) == two);
  CHECK(period(read("t,u,y\n(ms),1,K\n0,1,2\n2000,1,2\n")) == two);
  CHECK(period(timed({"23:59:57,5", "23:59:59,5", "00:00:01,5"})) == two);
  CHECK(period(timed(
            {"2026-12-31T23:59:57Z", "2026-12-31T23:59:59Z", "2027-01-01T01:00:01+01:00"})) == two);
  CHECK(period(timed({"1/2/2027 11:59:57 PM", "1/2/2027 11:59:59 PM", "1/3/2027 12:00:01 AM"})) ==
        two);
  CHECK(period(timed({"01.02.2027 23:59:57", "01.02.2027 23:59:59", "02.02.2027 00:00:01"})) ==
        two);
  CHECK(period(timed({"31-Jan-2027 23:59:57", "31-Jan-2027 23:59:59", "01-Feb-2027 00:00:01"})) ==
        two);
  CHECK(period(timed({"0 days 00:00:00", "0 days 00:00:02"})) == two);
  CHECK(period(timed({"59:57.0", "59:59.0", "00:01.0"})) == two);
  CHECK(period(timed({"0 sec", "2 sec"})) == two);
  CHECK(period(timed({"12:30", "12:31"})) == 0);
  CHECK(period(timed({"46389.5", "46389.5001"})) == 0);
  CHECK(contains(values("t,u,y\n0,1,2\n2,1,2\n", by_name + " records(period = 1)"), "period = 1"));
}

TEST_CASE("records must agree on their period") {
  const Record seconds = timed({"0", "1", "2"});
  CHECK(common_period(std::vector{read("1,2"), seconds, timed({"0", "1010"}, "t_ms")}, {}) == 1);
  CHECK_THROWS_AS(std::ignore = common_period(std::vector{seconds, timed({"0", "2"})}, {}),
                  RecordError);
}

TEST_CASE("what is written reads back bit for bit") {
  std::mt19937_64 random(3);
  for (const std::string& signals :
       {by_name, std::string(R"(input u in [0, 1] from "a, b" output y from '5" pipe')"),
        std::string(R"(input u in [0, 1] from "=1+1" output y from 7 records(time = "t"))")}) {
    Rows inputs(50, 1);
    for (double& value : inputs.reshaped())
      value = std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 200) - 160);
    const std::string text = to_csv(spec_of(signals), inputs, -inputs);
    CHECK_FALSE(text.starts_with('='));
    CHECK(read(text, signals).inputs == inputs);
    CHECK(read(text, signals).outputs == -inputs);
    CHECK(parse_record(spec_of(signals), to_csv(spec_of(signals), inputs), "", Content::inputs)
              .inputs == inputs);
  }
}

TEST_CASE("a file of many blocks is read whole, with notes that span lines and pieces") {
  const Index rows = 100'000;
  std::string text = "t,u,y,note\r\n";
  for (Index t = 0; t < rows; ++t) {
    text += fmt::format("{},{},{},\"{}\"\r\n", t < 90'000 ? t : t + 50, t % 7, t,
                        repeated("remark\r\n", 4));
  }
  const Record record = read(text);
  CHECK((record.outputs == Vector::LinSpaced(rows, 0, rows - 1)));
  CHECK(record.breaks == std::vector<Index>{90'000});
  CHECK(contains(values(text + "0,1,2\r\n"),
                 fmt::format(":{}: error: time runs backwards", 5 * rows + 2)));
}

}  // namespace
}  // namespace ltlpc::runtime
