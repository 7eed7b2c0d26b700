// What one launch has yet to measure in one repeat.
#pragma once

#include <deque>

#include "model/plan.hpp"
#include "schedule/completed_cases.hpp"
#include "schedule/search_rounds.hpp"

namespace gpupath::schedule {

/// Cases that share no rank, and run at once.
using Batch = std::vector<Case>;

class CaseQueue {
 public:
  /// `completed` must learn of each result before the next batch is drawn.
  CaseQueue(const Launch& launch, const Cluster& cluster, const CompletedCases& completed,
            unsigned repeat);

  /// Empty at the end. After all pairs, the slow ones are retested one at a time. Collectives
  /// come last, with their groups at once, and MPI's reductions after all else.
  Batch next();

  /// It is drawn next.
  void put_back(Batch batch);

  /// Once a search has ended.
  [[nodiscard]] std::vector<SearchRounds::Outcome> outcomes() const {
    return search_.value().outcomes();
  }

 private:
  /// Returns false at the end.
  bool refill();
  void queue_retests(const AllPairs& all_pairs);

  const Launch& launch_;
  const CompletedCases& completed_;
  unsigned repeat_;
  std::deque<Batch> queue_;
  std::deque<Batch> collectives_;
  std::optional<SearchRounds> search_;
  std::size_t next_case_ = 0;
  std::size_t test_ = 0;
  std::size_t step_ = 0;
};

}  // namespace gpupath::schedule
