// What the simulated driver keeps for one process, shared by its parts.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <mutex>

#include "machine.hpp"

struct CUctx_st {
  int ordinal = 0;
  int references = 0;
};

namespace simulated {

/// Recursive, because UCX hooks mmap and calls back into the driver.
using Lock = std::unique_lock<std::recursive_mutex>;
Lock lock();

/// Null if the calling thread has none.
CUcontext current_context();

enum class Kind { device, managed, pinned };

struct Allocation {
  Kind kind = Kind::device;
  CUdeviceptr base = 0;
  std::size_t size = 0;
  /// Where the bytes really are. For device memory, `base` itself faults when touched.
  std::byte* storage = nullptr;
  CUcontext context = nullptr;
  unsigned long long id = 0;
  /// Backs device memory that this process owns.
  int file = -1;
};

/// The allocation that holds `address`, or null for pageable host memory.
const Allocation* find_allocation(CUdeviceptr address);

/// Runs every queued copy, as freeing memory does on a real GPU.
void finish_all_streams();

}  // namespace simulated
