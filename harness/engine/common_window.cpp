#include "engine/common_window.hpp"

#include <algorithm>
#include <span>

namespace gpupath::engine {
namespace {

using Stamps = std::span<const Clock::time_point>;

/// From the last start to the first end. Every flow must have a stamp.
std::pair<Clock::time_point, Clock::time_point> overlap(const std::vector<Stamps>& flows) {
  auto from = Clock::time_point::min();
  auto to = Clock::time_point::max();
  for (const auto& flow : flows) {
    from = std::max(from, flow.front());
    to = std::min(to, flow.back());
  }
  return {from, to};
}

/// How many operations were done by `time`, which is within the stamps.
double progress(Stamps flow, Clock::time_point time) {
  const auto next = std::ranges::upper_bound(flow, time);
  const auto done = static_cast<double>(next - flow.begin() - 1);
  if (next == flow.end()) return done;
  return done + Seconds(time - next[-1]) / Seconds(*next - next[-1]);
}

}  // namespace

std::optional<CommonWindow> common_window(const std::vector<Timeline>& flows) {
  if (flows.empty() || std::ranges::any_of(flows, &Timeline::empty)) return std::nullopt;
  std::vector<Stamps> accompanied(flows.begin(), flows.end());
  const auto [all_started, first_ended] = overlap(accompanied);
  for (auto& flow : accompanied) {
    const auto first = std::ranges::lower_bound(flow, all_started);
    const auto last = std::ranges::upper_bound(flow, first_ended);
    if (last - first < 2) return std::nullopt;
    flow = Stamps(first, last);
  }
  const auto [from, to] = overlap(accompanied);
  if (to <= from) return std::nullopt;

  CommonWindow window;
  window.length = to - from;
  for (const auto& flow : accompanied) {
    window.operations.push_back(progress(flow, to) - progress(flow, from));
    for (std::size_t i = 1; i < flow.size(); ++i)
      window.durations.emplace_back(flow[i] - flow[i - 1]);
  }
  return window;
}

}  // namespace gpupath::engine
