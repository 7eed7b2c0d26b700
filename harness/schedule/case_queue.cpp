#include "schedule/case_queue.hpp"

#include <algorithm>

namespace gpupath::schedule {

Batch CaseQueue::next() {
  while (!queue_.empty() || refill()) {
    if (queue_.empty()) continue;
    auto batch = std::move(queue_.front());
    queue_.pop_front();
    std::erase_if(batch, [&](const Case& subject) { return completed_.has(subject, repeat_); });
    if (!batch.empty()) return batch;
  }
  return {};
}

void CaseQueue::put_back(Batch batch) {
  queue_.push_front(std::move(batch));
}

bool CaseQueue::refill() {
  if (next_case_ < launch_.cases.size()) {
    queue_.push_back({launch_.cases[next_case_++]});
    return true;
  }
  if (test_ == launch_.all_pairs_tests.size()) return false;
  const auto& all_pairs = launch_.all_pairs_tests[test_];
  if (step_ < all_pairs.step_count()) {
    queue_.push_back(all_pairs.step(step_++));
  } else {
    queue_retests(all_pairs);
    step_ = 0;
    ++test_;
  }
  return true;
}

void CaseQueue::queue_retests(const AllPairs& all_pairs) {
  const auto ends = all_pairs.all.participants.size();
  if (ends < 4) return;  // Each pair ran alone.
  struct MeasuredPair {
    double cost;
    Link ends;
  };
  std::vector<MeasuredPair> measured;
  for (std::size_t step = 0; step < all_pairs.step_count(); ++step) {
    for (const auto link : all_pairs.links(step)) {
      if (const auto cost = completed_.cost(all_pairs.between(link), repeat_))
        measured.push_back({*cost, link});
    }
  }
  if (measured.empty()) return;
  std::ranges::stable_sort(measured, std::greater{}, &MeasuredPair::cost);
  const double limit =
      measured[(measured.size() - 1) - (measured.size() - 1) / 4].cost / slow_pair_threshold;
  // Enough for all pairs of two slow hosts. More would make the time quadratic.
  measured.resize(std::min(measured.size(), 4 * ends));
  for (const auto& each : measured) {
    if (each.cost <= limit) break;
    queue_.push_back({all_pairs.between(each.ends)});
    queue_.back().front().messages()->retest = true;
  }
}

}  // namespace gpupath::schedule
