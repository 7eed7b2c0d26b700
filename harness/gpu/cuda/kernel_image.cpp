// Embeds the fat binary that nvcc made of kernels.cu.
#include "gpu/cuda/context.hpp"

#ifdef GPUPATH_KERNEL_IMAGE
asm(".pushsection .rodata\n.balign 16\ngpupath_kernel_image:\n.incbin \"" GPUPATH_KERNEL_IMAGE
    "\"\n.popsection");
extern "C" [[gnu::visibility("hidden")]] const unsigned char gpupath_kernel_image[];
#endif

namespace gpupath::gpu {

const void* kernel_image() {
#ifdef GPUPATH_KERNEL_IMAGE
  return gpupath_kernel_image;
#else
  return nullptr;
#endif
}

}  // namespace gpupath::gpu
