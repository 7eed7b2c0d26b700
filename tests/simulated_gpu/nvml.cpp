// As much of NVML as UCX needs: GPUs without NVLink.
#include <nvml.h>

#include <array>
#include <cstdio>

#include "machine.hpp"

struct nvmlDevice_st {
  int gpu;
};

nvmlReturn_t nvmlInit_v2() {
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown() {
  return NVML_SUCCESS;
}

const char* nvmlErrorString(nvmlReturn_t /*result*/) {
  return "simulated NVML error";
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(simulated::physical_gpu_count());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  static std::array<nvmlDevice_st, 16> devices;
  if (static_cast<int>(index) >= simulated::physical_gpu_count())
    return NVML_ERROR_INVALID_ARGUMENT;
  *device = &devices.at(index);
  (*device)->gpu = static_cast<int>(index);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  pci->domain = 0xf0;
  pci->bus = 0xa0U + static_cast<unsigned>(device->gpu);
  (void)std::snprintf(pci->busId, sizeof pci->busId, "0000%s",
                      simulated::bus_id(device->gpu).c_str());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t /*device*/, int count,
                                      nvmlFieldValue_t* values) {
  for (int i = 0; i < count; ++i) values[i].nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t /*device*/, unsigned /*link*/,
                                                 nvmlPciInfo_t* /*pci*/) {
  return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t /*device*/, nvmlGpuFabricInfoV_t* info) {
  info->state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t /*device*/, nvmlGpuFabricInfo_t* info) {
  info->state = NVML_GPU_FABRIC_STATE_NOT_SUPPORTED;
  return NVML_SUCCESS;
}
