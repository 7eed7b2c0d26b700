#include "benchmarks/loads/loads.hpp"

#include <algorithm>
#include <span>

#include "benchmarks/loads/stream_kernels.hpp"
#include "model/memory.hpp"

namespace gpupath::benchmarks {
namespace {

using Counter = std::atomic<std::uint64_t>;

/// Work is counted in small steps, so that a short case sees its true rate.
constexpr std::size_t step_bytes = 1U << 18U;

[[noreturn]] void spin(Counter& done) {
  constexpr std::uint64_t rounds = 10'000;
  for (volatile double value = 1;; done += 2 * rounds) {
    for (std::uint64_t round = 0; round < rounds; ++round) value = value * 0.5 + 1;
  }
}

/// Counts as STREAM's copy does.
[[noreturn]] void stream(Bytes size, const std::function<void()>& ready, Counter& done) {
  const HostBuffer buffer(size);
  const std::span all(static_cast<double*>(buffer.view().address), size.count / sizeof(double));
  std::ranges::fill(all, 1);
  ready();
  constexpr std::size_t step = step_bytes / sizeof(double);
  const std::size_t half = all.size() / 2;
  for (std::size_t at = 0;; at = (at + step) % half) {
    stream_copy(&all[half + at], &all[at], step);
    done += 2 * step_bytes;
  }
}

/// Maps memory, touches every page and unmaps it, as `stress --vm` does.
[[noreturn]] void churn(Bytes size, Counter& done) {
  constexpr std::size_t page = 4096;
  for (;;) {
    const HostBuffer buffer(size);
    auto* bytes = static_cast<volatile char*>(buffer.view().address);
    for (std::size_t step = 0; step < size.count; step += step_bytes) {
      for (std::size_t at = step; at < step + step_bytes; at += page) bytes[at] = 1;
      done += step_bytes;
    }
  }
}

}  // namespace

void run_load_worker(const Load& load, const std::function<void()>& ready, Counter& done) {
  if (load.kind == LoadKind::memory) stream(memory_per_worker(load), ready, done);
  ready();
  if (load.kind == LoadKind::churn) churn(memory_per_worker(load), done);
  spin(done);
}

}  // namespace gpupath::benchmarks
