#include "schedule/case_queue.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "plan/jobs.hpp"

namespace gpupath::schedule {

CaseQueue::CaseQueue(const Launch& launch, const CompletedCases& completed, unsigned repeat)
    : launch_(launch), completed_(completed), repeat_(repeat) {
  if (!launch.steps.empty()) {
    queue_.assign(launch.steps.begin(), launch.steps.end());
    return;
  }
  struct OpenBatch {
    Batch* batch = nullptr;
    std::set<std::size_t> ranks;
  };
  std::map<std::string, OpenBatch> open;
  for (const auto& subject : launch.cases) {
    const auto key = plan::batch_key(subject);
    if (key.empty()) continue;
    auto& [batch, ranks] = open[key];
    const auto is_taken = [&ranks = ranks](const Participant& who) {
      return ranks.contains(who.rank);
    };
    if (batch == nullptr || std::ranges::any_of(subject.participants, is_taken)) {
      batch = &batches_.emplace_back();
      ranks.clear();
    }
    batch->push_back(subject);
    if (runs_at_once(subject)) continue;
    for (const auto& who : subject.participants) ranks.insert(who.rank);
  }
  std::stable_partition(batches_.begin(), batches_.end(), [](const Batch& batch) {
    return !batch.front().collective() || !batch.front().collective()->reduces_on_cpu;
  });
}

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
  if (!launch_.steps.empty()) return false;
  if (next_case_ < launch_.cases.size()) {
    if (const auto& subject = launch_.cases[next_case_++]; plan::batch_key(subject).empty())
      queue_.push_back({subject});
    return true;
  }
  if (test_ == launch_.all_pairs_tests.size()) {
    queue_ = std::exchange(batches_, {});
    return !queue_.empty();
  }
  const auto& all_pairs = launch_.all_pairs_tests[test_];
  if (step_ < all_pairs.step_count()) {
    queue_.push_back(all_pairs.step(step_++));
  } else {
    step_ = 0;
    ++test_;
  }
  return true;
}

}  // namespace gpupath::schedule
