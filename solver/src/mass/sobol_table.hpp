#pragma once

#include <array>
#include <cstdint>

namespace ltlpc::solver {

/// One coordinate of the Sobol sequence, with the bits of each number reversed, as the scrambling
/// wants them. Point i is the exclusive or of the directions at the set bits of i.
struct SobolAxis {
  static constexpr int listed = 32;
  std::array<std::uint32_t, 32> directions;
  std::array<std::uint32_t, listed> first_points;
};

inline constexpr int sobol_axes = 256;

[[nodiscard]] const std::array<SobolAxis, sobol_axes>& sobol_table();

}  // namespace ltlpc::solver
