// A Stream on the driver.
#pragma once

#include "gpu/cuda/context.hpp"
#include "gpu/device.hpp"

namespace gpupath::gpu {

/// `context` must outlive it.
std::unique_ptr<Stream> make_stream(Context& context);

inline CUdeviceptr device_pointer(View view) {
  return reinterpret_cast<CUdeviceptr>(view.address);
}

}  // namespace gpupath::gpu
