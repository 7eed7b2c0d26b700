#include "benchmarks/copies/copy_queue.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpupath::benchmarks {

CopyQueue::CopyQueue(std::vector<Lane> lanes, bool by_kernel)
    : lanes_(std::move(lanes)), by_kernel_(by_kernel) {}

void CopyQueue::start_copies() {
  const auto start = by_kernel_ ? &gpu::Stream::copy_by_kernel : &gpu::Stream::copy;
  for (const auto& lane : lanes_) (lane.stream->*start)(lane.to, lane.from);
}

void CopyQueue::copy_once() {
  start_copies();
  for (const auto& lane : lanes_) lane.stream->synchronize();
}

void CopyQueue::queue_batch() {
  for (queued_ = 0; queued_ < batch_; ++queued_) start_copies();
  for (const auto& lane : lanes_) lane.stream->mark();
}

engine::Progress CopyQueue::advance() {
  // A mark costs the GPU a microsecond or two. The most is what nvbandwidth has between two.
  constexpr Seconds long_enough{0.5e-3};
  constexpr double most_copies = 16;
  if (queued_ == 0) queue_batch();
  engine::Progress ended{queued_};
  queue_batch();
  // The lanes keep in step, so any one's times add up to the time of all.
  for (const auto& lane : lanes_) ended.time = lane.stream->await_mark();
  if (ended.time > Seconds{})
    batch_ = static_cast<unsigned>(
        std::min(std::ceil(long_enough / ended.time * ended.operations), most_copies));
  return ended;
}

}  // namespace gpupath::benchmarks
