// The simulated machine: its GPUs, their links and their faults, as the environment sets them.
// docs/testing.md lists the variables.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace simulated {

using Clock = std::chrono::steady_clock;

enum class Direction { h2d, d2h, d2d, h2h };
enum class Fault { none, corrupt, fail, hang, crash };

/// Every GPU of this host, whatever CUDA_VISIBLE_DEVICES says.
int physical_gpu_count();
/// The physical number of each ordinal.
const std::vector<int>& visible_gpus();
int physical_gpu(int ordinal);
std::string bus_id(int gpu);
std::size_t memory_per_gpu();

Fault fault_for(int gpu, Direction direction, std::size_t size);

/// Books the GPU's link and the uplink that all GPUs share, counts the bytes, and returns when the
/// copy ends. The bookings are common to all processes that name the same state file.
Clock::time_point book_copy(int gpu, Direction direction, std::size_t size);

}  // namespace simulated
