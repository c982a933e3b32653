#include "decide/loop/drawn_loop.hpp"

#include <algorithm>

#include "ltlpc/solver/sampling.hpp"

namespace ltlpc::runtime {
namespace {

using compiler::LoopOutcome;
using compiler::Verdict;

/// The plants of a sample that verdicts see. A small one has none to spare.
Index unsearched(const Identified& posterior) {
  const Index all = std::ssize(posterior.blocks.front().members);
  return all >= 4 * searched_plants ? all - searched_plants : all;
}

/// All but the verdict and the upper ends of the slacks.
void take_in(LoopOutcome& whole, const LoopOutcome& part) {
  whole.basis = std::max(whole.basis, part.basis);
  whole.low = whole.low.cwiseMin(part.low);
  whole.lowest = whole.lowest.cwiseMin(part.lowest);
  whole.highest = whole.highest.cwiseMax(part.highest);
  whole.overrun = std::max(whole.overrun, part.overrun);
  whole.work += part.work;
}

}  // namespace

Identified for_verdicts(Identified posterior) {
  if (!posterior.is_sample()) return posterior;
  const Index kept = unsearched(posterior);
  for (Identified::Block& block : posterior.blocks) {
    block.tries *= static_cast<double>(kept) / static_cast<double>(block.members.size());
    block.members.resize(kept);
    block.components.resize(kept);
  }
  return posterior;
}

DrawnPlant numbered_plant(const Identified& posterior, Index number, std::uint64_t seed) {
  const Index supply = posterior.is_sample() ? std::ssize(posterior.blocks[0].members) : number + 1;
  return {posterior, number % supply, 1, seed + number / supply};
}

DrawnPlant for_search(const Identified& posterior, Index number, std::uint64_t seed) {
  return numbered_plant(posterior, (posterior.is_sample() ? unsearched(posterior) : 0) + number,
                        solver::subseed(~seed, 0));
}

std::vector<compiler::Plant> probable_plants(const Identified& posterior, Index count,
                                             std::uint64_t seed) {
  std::vector<compiler::Plant> plants;
  for (Index k = 0; k < count; ++k) plants.push_back(numbered_plant(posterior, k, seed).plant(0));
  return plants;
}

Runs runs_of(const compiler::Specification& spec, const DrawnPlant& drawn, Index draw) {
  const compiler::Plant straight = drawn.plant(draw);
  Runs runs;
  for (const std::vector<DrawnPlant::Face>& faces : drawn.runs(spec, nullptr)) {
    std::vector<compiler::Plant>& plants = runs.emplace_back();
    for (const auto& [gains, levels] : faces) {
      compiler::Plant& plant = plants.emplace_back(straight);
      plant.offset += levels;
      for (compiler::Plant::Part& part : plant.parts) {
        part.C.array().colwise() *= gains.array();
        part.D.array().colwise() *= gains.array();
      }
    }
  }
  return runs;
}

DrawnLoop::DrawnLoop(const compiler::Specification& spec, const compiler::Controller& controller,
                     const Runs& plants) {
  for (const std::vector<compiler::Plant>& faces : plants) {
    std::vector<compiler::ClosedLoop>& loops = runs.emplace_back();
    for (const compiler::Plant& plant : faces) loops.emplace_back(spec, controller, plant);
  }
}

LoopOutcome DrawnLoop::decide(compiler::LoopDecider& decider, const Rows& noise) const {
  std::optional<LoopOutcome> whole;
  for (const std::vector<compiler::ClosedLoop>& faces : runs) {
    LoopOutcome run = decider(faces.front(), noise);
    for (std::size_t f = 1; f < faces.size(); ++f) {
      const LoopOutcome face = decider(faces[f], noise);
      take_in(run, face);
      run.high = run.high.cwiseMax(face.high);
      if (face.verdict != run.verdict) run.verdict = Verdict::undecided;
    }
    if (!whole) {
      whole = std::move(run);
      continue;
    }
    take_in(*whole, run);
    whole->high = whole->high.cwiseMin(run.high);
    if (whole->verdict != Verdict::violated && run.verdict != Verdict::holds)
      whole->verdict = run.verdict;
  }
  return std::move(whole).value();
}

}  // namespace ltlpc::runtime
