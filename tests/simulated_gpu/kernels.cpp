// The simulated driver's kernels: gpupath's own bodies, run on the host as one thread.
#include <array>
#include <cstring>
#include <string_view>

#include "gpu/cuda/kernel_bodies.hpp"
#include "state.hpp"

struct CUmod_st {
  CUcontext context;
};

struct CUfunc_st {
  std::string_view name;
  CUcontext context;
};

using namespace simulated;
namespace bodies = gpupath::gpu::bodies;

namespace {

template <typename Value>
Value argument(void** arguments, int index) {
  return *static_cast<Value*>(arguments[index]);
}

template <typename Item>
Item* as(const End& end) {
  return reinterpret_cast<Item*>(end.bytes);
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (current_context() == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  constexpr std::uint32_t fat_binary_magic = 0xba55ed50;
  if (std::memcmp(image, &fat_binary_magic, sizeof fat_binary_magic) != 0)
    return CUDA_ERROR_INVALID_IMAGE;
  if (setting("OLD_DRIVER") == "1") return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  *module = new CUmod_st{current_context()};
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  for (const std::string_view known : {"gpupath_copy", "gpupath_chase", "gpupath_burn"}) {
    if (known != name) continue;
    *function = new CUfunc_st{known, module->context};
    return CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned /*y*/, unsigned /*z*/,
                        unsigned threads, unsigned /*y*/, unsigned /*z*/, unsigned /*shared*/,
                        CUstream stream, void** arguments, void** /*extra*/) {
  auto* context = current_context();
  if (context == nullptr || context != function->context || context != context_of(stream))
    return CUDA_ERROR_INVALID_HANDLE;
  if (blocks == 0 || threads == 0 || threads > 1024) return CUDA_ERROR_INVALID_VALUE;
  const bool copies = function->name == "gpupath_copy";
  const bool burns = function->name == "gpupath_burn";
  const auto size = copies ? argument<std::size_t>(arguments, 2) : sizeof(float);
  const auto first = resolve(argument<CUdeviceptr>(arguments, 0), size, context);
  const auto second = burns ? first : resolve(argument<CUdeviceptr>(arguments, 1), size, context);
  if (!first.reachable || !second.reachable || !first.in_bounds || !second.in_bounds) {
    context->error = CUDA_ERROR_ILLEGAL_ADDRESS;
  } else if (copies) {
    enqueue(stream, first, second, size,
            [=] { bodies::copy(as<unsigned char>(first), as<unsigned char>(second), size, 0, 1); });
  } else if (burns) {
    enqueue(stream, first, first, size, [=, rounds = argument<unsigned>(arguments, 1)] {
      *as<float>(first) = bodies::burn(rounds, 0);
    });
  } else {
    const auto hops = argument<unsigned>(arguments, 2);
    // Each hop takes as long as the link needs for one word.
    enqueue(stream, second, first, hops * sizeof(std::uint64_t),
            [=] { bodies::chase(as<std::uint64_t>(first), as<std::uint64_t>(second), hops); });
  }
  return CUDA_SUCCESS;
}
