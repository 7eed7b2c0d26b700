#include "schedule/case_queue.hpp"

#include <algorithm>

#include "schedule/retests.hpp"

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
  std::vector<MeasuredPair> measured;
  for (std::size_t step = 0; step < all_pairs.step_count(); ++step) {
    for (const auto link : all_pairs.links(step)) {
      if (const auto cost = completed_.cost(all_pairs.between(link), repeat_))
        measured.push_back({*cost, link});
    }
  }
  for (const auto ends : choose_retests(std::move(measured), all_pairs.all.participants.size())) {
    queue_.push_back({all_pairs.between(ends)});
    queue_.back().front().messages()->retest = true;
  }
}

}  // namespace gpupath::schedule
