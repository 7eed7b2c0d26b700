#include "gpu/nccl.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "model/reason.hpp"

namespace gpupath::gpu {
namespace {

/// Never closed: NCCL keeps threads of its own.
void* open_first(const Words& candidates) {
  std::string why;
  for (const auto& name : candidates) {
    if (void* const handle = ::dlopen(name.c_str(), RTLD_NOW)) return handle;
    why = ::dlerror();
  }
  throw Unsupported(
      fmt::format("NCCL cannot be loaded ({}); set GPUPATH_NCCL to its libnccl.so.2", why),
      Cause::no_library);
}

}  // namespace

Nccl::Nccl(const Words& candidates) : handle_(open_first(candidates)) {}

void* Nccl::find(const char* symbol) const {
  if (void* const address = ::dlsym(handle_, symbol)) return address;
  throw Unsupported(fmt::format("this NCCL lacks {}; use 2.7 or later", symbol), Cause::no_library);
}

void Nccl::throw_failure(const char* symbol, int result) const {
  const auto describe = reinterpret_cast<const char* (*)(int)>(find("ncclGetErrorString"));
  throw CaseError(fmt::format("{} failed: {}", symbol, describe(result)));
}

std::string Nccl::version() const {
  int code = 0;
  get_version(&code);
  // 2.8.4 is 2804, and 2.9.6 is 20906.
  const int major = code < 10'000 ? 1000 : 10'000;
  return fmt::format("{}.{}.{}", code / major, code % major / 100, code % 100);
}

int Nccl::code_of(DataType type) {
  return std::array{7, 8, 6, 9, 0, 1, 2, 3, 4, 5}.at(static_cast<std::size_t>(type));
}

int Nccl::code_of(Operation operation) {
  return static_cast<int>(operation);
}

}  // namespace gpupath::gpu
