#include "engine/sampling/flow_log.hpp"

#include <algorithm>

namespace gpupath::engine {
namespace {

constexpr std::size_t most_marks = 2048;
// From a nanosecond to a day and a half.
constexpr int lowest_bucket = -30 * Histogram::buckets_per_octave;
constexpr int highest_bucket = 17 * Histogram::buckets_per_octave;

}  // namespace

FlowLog::FlowLog(Seconds gap, unsigned legs)
    : gap_(gap), legs_(legs), marks_(most_marks), counts_(highest_bucket - lowest_bucket + 1) {
  marks_.clear();  // Its pages are now touched.
}

void FlowLog::begin(Clock::time_point time) {
  marks_.assign(1, {time, 0});
}

void FlowLog::count(Seconds each, unsigned operations) {
  const int bucket = std::min(Histogram::bucket_of(each), highest_bucket);
  counts_[static_cast<std::size_t>(bucket - lowest_bucket)] += operations;
  longest_ = std::max(longest_, each);
}

void FlowLog::add(Clock::time_point time, unsigned operations) {
  const auto previous = marks_.back();
  const auto each = Seconds(time - previous.time) / (legs_ * operations);
  // A batch that took so much longer than the last most likely had one stall, and not many.
  if (last_each_ > Seconds{} && each > stall_factor * last_each_) {
    count(last_each_, operations - 1);
    count(each * operations - last_each_ * (operations - 1), 1);
  } else {
    count(each, operations);
  }
  last_each_ = each;

  // The last mark moves along until it is a gap from the one before. A slow operation always keeps
  // the mark at its start, so that its time is not spread over its neighbours.
  const auto size = marks_.size();
  const bool moves =
      size > 1 && previous.time - marks_[size - 2].time < gap_ && time - previous.time < gap_;
  if (moves || size == most_marks) marks_.pop_back();
  marks_.push_back({time, previous.operations + operations});
}

Histogram FlowLog::histogram() const {
  Histogram histogram{{}, longest_};
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] > 0) histogram.add(static_cast<int>(i) + lowest_bucket, counts_[i]);
  }
  return histogram;
}

}  // namespace gpupath::engine
