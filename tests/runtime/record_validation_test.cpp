#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "ltlpc/runtime/verify.hpp"
#include "support/plants.hpp"

using namespace ltlpc;
using compiler::parse_specification;
using runtime::Record;

namespace {

const test::SimulatedLog good = test::simulate_log(test::Scenario::white, 1, 200);
const std::string signals = good.specification(2);

template <typename Error = runtime::RecordError>
void check_refused(const std::string& spec, const Record& record, const char* cause) {
  CHECK_THROWS_WITH_AS((void)runtime::verify(parse_specification(spec), {&record, 1}),
                       doctest::Contains(cause), Error);
}

Record changed(const auto& change) {
  Record record = good.record;
  change(record);
  return record;
}

}  // namespace

TEST_CASE("a record of the wrong shape is refused") {
  check_refused(signals, {}, "no rows");
  check_refused(signals, {good.record.inputs, Rows(200, 0)}, "columns");
  check_refused(signals, {Rows::Ones(200, 2), good.record.outputs}, "columns");
  check_refused(signals, {good.record.inputs, good.record.outputs.topRows(199)}, "199");
  for (const std::vector<Index>& breaks : {std::vector<Index>{0}, {200}, {-1}, {9, 9}, {9, 3}}) {
    check_refused(signals, changed([&](Record& r) { r.breaks = breaks; }), "breaks");
  }
  check_refused(signals, changed([](Record& r) { r.period = -1; }), "period");
}

TEST_CASE("values that are no measurements are refused, by row") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double value : {std::nan(""), infinity, -1e200}) {
    check_refused(signals, changed([&](Record& r) { r.inputs(6, 0) = value; }), "row 7");
  }
  check_refused(signals, changed([&](Record& r) { r.outputs(6, 0) = -infinity; }), "row 7");
  check_refused(signals, changed([](Record& r) { r.outputs.fill(std::nan("")); }), "missed");
}

TEST_CASE("records that cannot teach what is unsaid are refused") {
  check_refused(signals, {good.record.inputs.topRows(12), good.record.outputs.topRows(12)},
                "at least 20");
  check_refused(signals + "model fir(2, delay = 500)", good.record, "0 usable");
  check_refused(signals, changed([](Record& r) { r.outputs.fill(3.3); }), "stays at 3.3");
  check_refused(signals, changed([](Record& r) { r.inputs.fill(5.1); }), "start = rest");
  check_refused(signals + "records(start = rest)", changed([](Record& r) { r.inputs.fill(5); }),
                "away from rest");
  check_refused(signals +
                    "model state_space([0.5, 0; 0, 0.9], [1, 0], offset = true)\n"
                    "initial box([-1, -1], [1, 1])",
                good.record, "state 2");
  CHECK_THROWS_AS((void)runtime::verify(parse_specification(signals), {}), std::invalid_argument);
}

TEST_CASE("inputs that moved in step are refused, unless they always do") {
  Record twins{good.record.inputs.replicate(1, 2), good.record.outputs};
  const std::string two = signals + "input u2 in [4, 6] rest 5\n";
  check_refused(two, twins, "in step");
  // Noise on the reading of one does not set them apart.
  for (Index t = 0; t < twins.rows(); ++t) twins.inputs(t, 1) += 0.02 * std::sin(t * t);
  check_refused(two, twins, "in step");
  const auto tied = runtime::verify(parse_specification(two + "assume u1 == u2"), {&twins, 1});
  CHECK(2 - tied.properties[0].margin.value()[1] ==
        doctest::Approx(good.worst_case()).epsilon(0.1));
}

TEST_CASE("an unstable model is refused where it would overflow") {
  for (const char* pole : {"1.3", "1e3"}) {
    check_refused<solver::LimitError>(signals + "model state_space([[" + pole + "]], [1])",
                                      good.record, "unstable");
  }
}
