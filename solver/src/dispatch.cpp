#include "ltlpc/solver/dispatch.hpp"

namespace ltlpc::solver {

Vectors& usable_vectors() {
#ifdef __x86_64__
  static Vectors usable = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4")) return Vectors::avx512;
    return __builtin_cpu_supports("x86-64-v3") ? Vectors::avx2 : Vectors::portable;
  }();
#else
  static Vectors usable = Vectors::portable;
#endif
  return usable;
}

}  // namespace ltlpc::solver
