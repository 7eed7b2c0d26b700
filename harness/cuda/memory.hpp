// Owners for the driver's streams and allocations. They need a current context.
#pragma once

#include "cuda/device.hpp"
#include "cuda/driver.hpp"

namespace gpupath::cuda {

class DriverStream final : public Stream {
 public:
  DriverStream();
  ~DriverStream() override;

  void copy_to_device(View device, View host) override;
  void copy_to_host(View host, View device) override;
  void synchronize() override;

 private:
  const Driver& driver_ = driver();
  CUstream stream_ = nullptr;
};

/// A device buffer is read and written through `stream`, which must outlive it.
std::unique_ptr<Buffer> make_buffer(MemoryKind kind, Bytes size, Stream& stream);

}  // namespace gpupath::cuda
