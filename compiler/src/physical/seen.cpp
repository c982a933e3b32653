#include "physical/seen.hpp"

#include <algorithm>

#include "ltlpc/compiler/lowering.hpp"
#include "physical/product.hpp"

namespace ltlpc::compiler {
namespace {

/// The share of its terms below which a sum counts as 0.
constexpr double cancelled = 1e-12;

/// The limit of A^t, which projects onto the modes at 1. Absent unless all others die away within
/// 2^24 samples.
std::optional<Matrix> lasting_part(const Matrix& A) {
  Rows power = A;
  for (int k = 0; k < 24; ++k) {
    power = product(power, power);
    const Rows reach = product(power.cwiseAbs(), A.cwiseAbs());
    if (!(reach.array() < 1e100).all()) break;
    const Rows change = product(power, A) - power;
    if ((change.array().abs() <= cancelled / 10 * reach.array() + 1e-140).all()) return power;
  }
  return std::nullopt;
}

/// Takes the integrators out of a plant. Returns whether they cancel: whether each output's
/// response to a pulse, and to any start that is `free`, ends within rounding of 0.
bool drop_integrators(Plant& plant, bool free) {
  Matrix sum = Matrix::Zero(plant.offset.size(), plant.inputs);
  Matrix terms = sum;
  for (Plant::Part& part : plant.parts) {
    if (part.sparse) return false;
    if (part.states() == 0 || is_stable({part.A, part.B})) continue;
    std::optional<Matrix> lasting = lasting_part(part.A);
    if (!lasting) return false;
    // Squaring has doubled the rounding of the pole at 1 each time.
    *lasting *= std::round(lasting->trace()) / lasting->trace();
    const Matrix seen = part.C * *lasting;
    const Matrix size = part.C.cwiseAbs() * lasting->cwiseAbs();
    if (free && !(seen.array().abs() <= cancelled * size.array()).all()) return false;
    sum += seen * part.B;
    terms += size * part.B.cwiseAbs();
    part.A -= *lasting;
    part.C -= seen;
  }
  return (sum.array().abs() <= cancelled * terms.array()).all();
}

}  // namespace

std::vector<Index> unseen_states(const Plant::Part& part) {
  std::vector<Index> unseen;
  std::vector<Index> open;
  for (Index k = 0; k < part.states(); ++k) (part.C.col(k).isZero(0) ? unseen : open).push_back(k);
  for (std::size_t next = 0; next < open.size(); ++next) {
    const auto read = std::ranges::partition(
        unseen, [&, state = open[next]](Index k) { return part.A(state, k) == 0; });
    open.append_range(read);
    unseen.erase(read.begin(), read.end());
  }
  return unseen;
}

std::optional<Index> settling_seen(const Specification& spec, const Property& property, Plant plant,
                                   double tolerance, std::optional<Index> longest) {
  for (Plant::Part& part : plant.parts) {
    for (Index o = 0; o < part.C.rows(); ++o) {
      if (!depends_on_response(property, o)) part.C.row(o).setZero();
    }
    if (!part.sparse) part.A(unseen_states(part), Eigen::indexing::all).setZero();
  }
  if (const std::optional<Index> lag = plant.settling(tolerance, longest)) return lag;
  if (!property.is_endless() || !drop_integrators(plant, spec.initial_set.dimension() > 0))
    return std::nullopt;
  return plant.settling(tolerance, longest);
}

}  // namespace ltlpc::compiler
