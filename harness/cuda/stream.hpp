// A Stream on the driver.
#pragma once

#include "cuda/context.hpp"
#include "cuda/device.hpp"

namespace gpupath::cuda {

/// `context` must outlive it.
std::unique_ptr<Stream> make_stream(Context& context);

inline CUdeviceptr device_pointer(View view) {
  return reinterpret_cast<CUdeviceptr>(view.address);
}

}  // namespace gpupath::cuda
