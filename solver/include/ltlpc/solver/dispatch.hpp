#pragma once

/// Chooses among the kernels that Highway has compiled for each processor. Highway's own choice
/// needs its shared library, which in version 1.0 times the clock for 5 ms at every start.
namespace ltlpc::solver {

enum class Vectors { portable, avx2, avx512 };

/// The widest that this processor has. A test may narrow it while no kernel runs.
[[nodiscard]] Vectors& usable_vectors();

/// A kernel is null where the build has no such target.
template <class Kernel>
[[nodiscard]] Kernel widest(Kernel portable, decltype(portable) avx2, decltype(portable) avx512) {
  if (avx512 != nullptr && usable_vectors() >= Vectors::avx512) return avx512;
  return avx2 != nullptr && usable_vectors() >= Vectors::avx2 ? avx2 : portable;
}

}  // namespace ltlpc::solver

#define LTLPC_DISPATCH(kernel)                                                   \
  ::ltlpc::solver::widest(&HWY_STATIC_DISPATCH(kernel), HWY_CHOOSE_AVX2(kernel), \
                          HWY_CHOOSE_AVX3(kernel))
