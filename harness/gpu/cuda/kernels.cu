// Compiled to a fat binary, which kernel_image.cpp embeds.
#include "kernel_bodies.hpp"

namespace bodies = gpupath::gpu::bodies;

__device__ static std::size_t this_thread() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

extern "C" __global__ void __launch_bounds__(512)
    gpupath_copy(unsigned char* to, const unsigned char* from, std::size_t size) {
  bodies::copy(to, from, size, this_thread(), std::size_t{gridDim.x} * blockDim.x);
}

extern "C" __global__ void gpupath_chase(const std::uint64_t* links, std::uint64_t* position,
                                         unsigned hops) {
  bodies::chase(links, position, hops);
}

extern "C" __global__ void gpupath_burn(float* result, unsigned rounds) {
  // Never true, but the compiler cannot know that, and so keeps the work of every thread.
  if (const float value = bodies::burn(rounds, this_thread()); value < 0) *result = value;
}
