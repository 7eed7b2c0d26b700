#include "benchmarks/loads/stream_kernels.hpp"

// Chosen as the program loads, since one build serves every CPU of a cluster.
#if defined(__x86_64__) && !defined(__clang__)
#define GPUPATH_WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define GPUPATH_WIDEST_VECTORS
#endif

namespace gpupath::benchmarks {

GPUPATH_WIDEST_VECTORS void stream_copy(double* __restrict to, const double* __restrict from,
                                        std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = from[i];
}

GPUPATH_WIDEST_VECTORS void stream_triad(double* __restrict to, const double* __restrict first,
                                         const double* __restrict second, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = first[i] + triad_factor * second[i];
}

}  // namespace gpupath::benchmarks
