#include "gpu/cuda/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "model/reason.hpp"

namespace gpupath::gpu {

void* find_symbol(const char* symbol) {
  // Never closed: the driver keeps threads of its own.
  static void* const library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) throw Unsupported("no NVIDIA driver (libcuda.so.1 cannot be loaded)");
  return ::dlsym(library, symbol);
}

void throw_missing(const char* symbol) {
  throw Unsupported(fmt::format("the NVIDIA driver lacks {}; install a newer one", symbol));
}

void throw_failure(const char* symbol, CUresult result) {
  const char* text = nullptr;
  driver().get_error_string.attempt(result, &text);
  const auto message =
      fmt::format("{} failed: {} (CUDA error {})", symbol, text != nullptr ? text : "unknown error",
                  static_cast<int>(result));
  constexpr int device_unavailable = 46;  // Older headers lack its name.
  if (static_cast<int>(result) == device_unavailable)
    throw Unsupported(message +
                      "; the GPU is in exclusive-process mode, and another process has it open");
  if (result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_NOT_SUPPORTED ||
      result == CUDA_ERROR_TOO_MANY_PEERS || result == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED) {
    throw Unsupported(message);
  }
  if (result == CUDA_ERROR_ECC_UNCORRECTABLE || result == CUDA_ERROR_NVLINK_UNCORRECTABLE)
    throw CaseError(message, Cause::gpu_error);
  throw DriverError(message);
}

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

}  // namespace gpupath::gpu
