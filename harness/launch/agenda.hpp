// What one launch has yet to measure in one repeat.
#pragma once

#include <deque>

#include "core/plan.hpp"
#include "launch/ledger.hpp"

namespace gpupath::launch {

/// Cases that share no rank, and run at once.
using Batch = std::vector<Case>;

class Agenda {
 public:
  /// The ledger must learn of each result before the next batch is drawn.
  Agenda(const Launch& launch, const Ledger& ledger, unsigned repeat)
      : launch_(launch), ledger_(ledger), repeat_(repeat) {}

  /// Empty at the end. A tournament's slow pairs follow it one at a time, since pairs that run at
  /// once may share an uplink.
  Batch next();

  /// It is drawn next.
  void put_back(Batch batch);

 private:
  /// Returns false at the end.
  bool refill();
  void queue_retests(const Tournament& tournament);

  const Launch& launch_;
  const Ledger& ledger_;
  unsigned repeat_;
  std::deque<Batch> queue_;
  std::size_t next_case_ = 0;
  std::size_t tournament_ = 0;
  std::size_t leg_ = 0;
};

/// What a run takes if no case reaches its precision early, and all links are fast.
Seconds estimate_time(const Plan& plan, const std::vector<Launch>& launches);

}  // namespace gpupath::launch
