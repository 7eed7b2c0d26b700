// The same copy, again and again, on one or more streams.
#pragma once

#include <vector>

#include "engine/benchmark.hpp"

namespace gpupath::benchmarks {

class CopyQueue {
 public:
  struct Lane {
    gpu::Stream* stream;
    View from;
    View to;
  };

  CopyQueue(std::vector<Lane> lanes, bool by_kernel);

  /// One copy on each lane. Waits for it, and for all that was queued before.
  void copy_once();

  /// Queues a batch, then waits for the one before it. The GPU so never waits for the host, and its
  /// own clock times each batch from the end of the last.
  engine::Progress advance();

 private:
  void start_copies();
  void queue_batch();

  std::vector<Lane> lanes_;
  bool by_kernel_;
  unsigned batch_ = 1;
  /// The copies of the batch that is under way.
  unsigned queued_ = 0;
};

}  // namespace gpupath::benchmarks
