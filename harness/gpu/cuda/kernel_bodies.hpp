// What the kernels do, as functions that also run, and are tested, on the host. Each is called by
// thread `thread` of `threads`.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define GPUPATH_ANYWHERE __host__ __device__ inline
#else
#define GPUPATH_ANYWHERE inline
#endif

namespace gpupath::gpu::bodies {

/// The widest load and store that every GPU has.
struct alignas(16) Chunk {
  std::uint32_t x, y, z, w;
};

/// Neighbouring threads take neighbouring items, so that their accesses coalesce.
template <typename Item>
GPUPATH_ANYWHERE void copy_items(Item* to, const Item* from, std::size_t count, std::size_t thread,
                                 std::size_t threads) {
  // Several loads before the first store keep enough bytes in flight to fill a long link.
  constexpr std::size_t in_flight = 12;
  std::size_t at = thread;
  for (; at + (in_flight - 1) * threads < count; at += in_flight * threads) {
    Item held[in_flight];
    for (std::size_t i = 0; i < in_flight; ++i) held[i] = from[at + i * threads];
    for (std::size_t i = 0; i < in_flight; ++i) to[at + i * threads] = held[i];
  }
  for (; at < count; at += threads) to[at] = from[at];
}

/// Any size and alignment. Chunks are used where both ends can be aligned at once.
GPUPATH_ANYWHERE void copy(unsigned char* to, const unsigned char* from, std::size_t size,
                           std::size_t thread, std::size_t threads) {
  const auto past = reinterpret_cast<std::uintptr_t>(to) % sizeof(Chunk);
  const std::size_t head = (sizeof(Chunk) - past) % sizeof(Chunk);
  if (past != reinterpret_cast<std::uintptr_t>(from) % sizeof(Chunk) || head >= size) {
    copy_items(to, from, size, thread, threads);
    return;
  }
  const std::size_t chunks = (size - head) / sizeof(Chunk);
  const std::size_t tail = head + chunks * sizeof(Chunk);
  copy_items(to, from, head, thread, threads);
  copy_items(reinterpret_cast<Chunk*>(to + head), reinterpret_cast<const Chunk*>(from + head),
             chunks, thread, threads);
  copy_items(to + tail, from + tail, size - tail, thread, threads);
}

/// Follows `hops` links, each the index of the next, from `*position`, and leaves the end there.
/// Every load waits for the one before, so the time is the memory's latency.
GPUPATH_ANYWHERE void chase(const volatile std::uint64_t* links, std::uint64_t* position,
                            unsigned hops) {
  std::uint64_t at = *position;
  for (unsigned hop = 0; hop < hops; ++hop) at = links[at];
  *position = at;
}

constexpr unsigned burn_operations_per_round = 2;

/// Arithmetic that touches no memory. It tends to 2, whatever the thread.
GPUPATH_ANYWHERE float burn(unsigned rounds, std::size_t thread) {
  auto value = static_cast<float>(thread);
  for (unsigned round = 0; round < rounds; ++round) value = value * 0.5F + 1.0F;
  return value;
}

}  // namespace gpupath::gpu::bodies
