// Any bytes either give a plant that can be answered from, or a RecordError.
#include <cstdint>

#include "../../runtime/src/saved/checksum.hpp"
#include "ltlpc/runtime/saved_plant.hpp"
#include "ltlpc/runtime/verify.hpp"

namespace {

using namespace ltlpc;

/// With a right checksum, a change reaches the checks behind that one.
std::string mended(const std::string& text) {
  try {
    nlohmann::json form = nlohmann::json::parse(text);
    const unsigned long sum = runtime::Checksum(form.at("plant"), true).value();
    form["checksum"] = sum;
    return form.dump();
  } catch (const std::exception&) {
    return text;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::string signals = "input u in [-1, 1] output y property p = G[0,9] y <= 9";
  static const compiler::Specification learned = compiler::parse_specification(signals);
  static const compiler::Specification declared =
      compiler::parse_specification(signals + " model fir(2) noise white(0.01)");
  const std::string text(data, data + size);
  const auto& spec = text.contains("declared") ? declared : learned;
  try {
    std::ignore = runtime::decide(spec, runtime::open_plant(spec, mended(text), "plant").plant);
  } catch (const runtime::RecordError&) {
    return 0;
  } catch (const solver::LimitError&) {
    return 0;
  }
  return 0;
}
