#include "topology/data_direct.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace gpupath::topology {
namespace {

/// The libraries stay loaded, since their providers register with each other.
template <typename Function>
Function* rdma_function(const char* library, const char* name) {
  void* const handle = ::dlopen(library, RTLD_NOW);
  return handle != nullptr ? reinterpret_cast<Function*>(::dlsym(handle, name)) : nullptr;
}

}  // namespace

void pair_data_direct(Node& node) {
  if (std::ranges::none_of(node.gpus, [](const Gpu& gpu) { return gpu.data_direct.has_value(); }))
    return;
  const auto* const verbs = "libibverbs.so.1";
  auto* const list_devices = rdma_function<void**(int*)>(verbs, "ibv_get_device_list");
  auto* const free_list = rdma_function<void(void**)>(verbs, "ibv_free_device_list");
  auto* const device_name = rdma_function<const char*(void*)>(verbs, "ibv_get_device_name");
  auto* const open = rdma_function<void*(void*)>(verbs, "ibv_open_device");
  auto* const close = rdma_function<int(void*)>(verbs, "ibv_close_device");
  auto* const direct_path = rdma_function<int(void*, char*, std::size_t)>(
      "libmlx5.so.1", "mlx5dv_get_data_direct_sysfs_path");
  auto** const devices =
      list_devices != nullptr && direct_path != nullptr ? list_devices(nullptr) : nullptr;
  if (devices == nullptr) return;
  for (auto** device = devices; *device != nullptr; ++device) {
    const auto nic = std::ranges::find(node.nics, device_name(*device), &Nic::name);
    void* const context = nic != node.nics.end() ? open(*device) : nullptr;
    if (context == nullptr) continue;
    if (std::array<char, 4096> path{}; direct_path(context, path.data(), path.size() - 1) == 0)
      nic->data_direct = std::filesystem::path(path.data()).filename();
    close(context);
  }
  free_list(devices);
}

}  // namespace gpupath::topology
