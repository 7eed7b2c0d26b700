// As much of libibverbs and libmlx5 as it takes to ask for a NIC's Data Direct function. It has one
// device, mlx5_0, whose function is GPUPATH_SIM_DATA_DIRECT.
#include <array>
#include <cstdio>
#include <cstdlib>

extern "C" {

void** ibv_get_device_list(int* /*count*/) {
  static std::array<char, 7> name{"mlx5_0"};
  static std::array<void*, 2> list{name.data(), nullptr};
  return list.data();
}

void ibv_free_device_list(void** /*list*/) {}
const char* ibv_get_device_name(void* device) {
  return static_cast<const char*>(device);
}
void* ibv_open_device(void* device) {
  return device;
}
int ibv_close_device(void* /*context*/) {
  return 0;
}

int mlx5dv_get_data_direct_sysfs_path(void* /*context*/, char* path, std::size_t room) {
  const char* function = std::getenv("GPUPATH_SIM_DATA_DIRECT");
  return function == nullptr || std::snprintf(path, room, "/devices/pci0000:00/%s", function) < 0
             ? 1
             : 0;
}
}
