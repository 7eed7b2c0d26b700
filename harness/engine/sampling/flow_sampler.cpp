#include "engine/sampling/flow_sampler.hpp"

#include <algorithm>

#include "engine/sampling/common_window.hpp"
#include "engine/sampling/stopping_rule.hpp"
#include "model/json/serialization.hpp"

namespace gpupath::engine {

Seconds FlowSampler::round_time() const {
  return sampling_.whole_time ? sampling_.max_time : sampling_.max_time / 4;
}

// One round holds just enough samples to stop on. They are long against a scheduler's time slice,
// so that a thread which shares its CPU shows its average rate.
Seconds FlowSampler::slice_time() const {
  return sampling_.max_time / (sampling_.whole_time ? 60 : 48);
}

Seconds FlowSampler::mark_gap() const {
  return slice_time() / 8;
}

std::vector<Timeline> FlowSampler::gather(std::span<const Timeline> own) const {
  Timeline joined;
  for (const auto& flow : own) joined.insert(joined.end(), flow.begin(), flow.end());
  std::vector<Timeline> flows;
  for (const auto& bytes : group_.gather(
           {reinterpret_cast<const char*>(joined.data()), std::span(joined).size_bytes()})) {
    Timeline of_rank(bytes.size() / sizeof(Mark));
    std::ranges::copy(bytes, reinterpret_cast<char*>(of_rank.data()));
    for (const auto& mark : of_rank) {
      if (mark.operations == 0) flows.emplace_back();
      flows.back().push_back(mark);
    }
  }
  return flows;
}

FlowSampler::Next FlowSampler::add_round(const std::vector<Timeline>& flows, Seconds elapsed) {
  const auto agreed = [&](Next next) {
    return static_cast<Next>(group_.broadcast(static_cast<int>(next)));
  };
  const auto window = common_window(flows, slice_time());
  if (!window) return agreed(Next::longer);

  const auto slice = window->length / static_cast<double>(window->samples.size());
  for (const auto sample : window->samples) {
    timing_.samples.push_back(sample);
    timing_.total += slice;
    if (sampling_.whole_time) timing_.sample_ends.push_back(timing_.total);
  }
  operations_.resize(flows.size());
  std::ranges::transform(operations_, window->operations, operations_.begin(), std::plus{});
  const auto stop = stop_reason(sampling_, timing_.samples, elapsed);
  if (stop) timing_.stopped_by = *stop;
  return agreed(stop ? Next::stop : Next::again);
}

Timing FlowSampler::finish(const std::vector<FlowTiming>& own, Bytes bytes_per_operation,
                           unsigned legs) {
  std::size_t next = 0;
  for (const auto& text : group_.gather(encode(own))) {
    for (const auto& flow : decode<std::vector<FlowTiming>>(text)) {
      auto named = std::ranges::find(timing_.flows, flow.name, &FlowTiming::name);
      if (named == timing_.flows.end()) named = timing_.flows.insert(named, {flow.name, flow.role});
      const double operations = operations_.at(next++);
      named->operations += operations;
      named->single_operations.merge(flow.single_operations);
      timing_.operations += operations;
      timing_.single_operations.merge(flow.single_operations);
    }
  }
  timing_.bytes_per_operation = bytes_per_operation;
  for (auto& sample : timing_.samples) sample /= legs;
  timing_.total /= legs;
  return std::move(timing_);
}

}  // namespace gpupath::engine
