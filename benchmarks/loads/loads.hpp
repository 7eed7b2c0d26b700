// The background loads that run on CPUs.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "model/local_settings.hpp"

namespace gpupath::benchmarks {

/// The life of one worker: it calls `ready` once it is set up, and then adds its bytes or
/// floating-point operations to `done` until it is killed.
[[noreturn]] void run_load_worker(const Load& load, const std::function<void()>& ready,
                                  std::atomic<std::uint64_t>& done);

}  // namespace gpupath::benchmarks
