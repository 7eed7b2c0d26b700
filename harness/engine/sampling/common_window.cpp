#include "engine/sampling/common_window.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace gpupath::engine {
namespace {

/// From the last start to the first end. Every flow must have a mark.
std::pair<Clock::time_point, Clock::time_point> overlap(const std::vector<Timeline>& flows) {
  auto from = Clock::time_point::min();
  auto to = Clock::time_point::max();
  for (const auto& flow : flows) {
    from = std::max(from, flow.front().time);
    to = std::min(to, flow.back().time);
  }
  return {from, to};
}

/// How many operations were done by `time`, which is within the marks.
double progress(const Timeline& flow, Clock::time_point time) {
  const auto next = std::ranges::upper_bound(flow, time, {}, &Mark::time);
  const auto& last = *std::prev(next);
  const auto done = static_cast<double>(last.operations);
  if (next == flow.end()) return done;
  return done + static_cast<double>(next->operations - last.operations) *
                    (Seconds(time - last.time) / Seconds(next->time - last.time));
}

bool all_marked(const std::vector<Timeline>& flows) {
  return !flows.empty() && std::ranges::none_of(flows, &Timeline::empty);
}

}  // namespace

std::optional<CommonWindow> common_window(const std::vector<Timeline>& flows, Seconds slice) {
  if (!all_marked(flows)) return std::nullopt;
  const auto [from, to] = overlap(flows);
  if (to <= from) return std::nullopt;

  CommonWindow window;
  window.length = to - from;
  for (const auto& flow : flows)
    window.operations.push_back(progress(flow, to) - progress(flow, from));
  const double most =
      std::min(std::round(window.length / slice), std::ranges::min(window.operations) / 2);
  const auto slices = std::max<Clock::rep>(1, static_cast<Clock::rep>(most));
  for (Clock::rep i = 0; i < slices; ++i) {
    const auto start = from + (to - from) * i / slices;
    const auto end = from + (to - from) * (i + 1) / slices;
    double operations = 0;
    for (const auto& flow : flows) operations += progress(flow, end) - progress(flow, start);
    window.samples.push_back(Seconds(end - start) / operations);
  }
  return window;
}

std::vector<Timeline> while_all_ran(std::vector<Timeline> flows) {
  if (!all_marked(flows)) return flows;
  const auto all_ran = overlap(flows);
  for (auto& flow : flows) {
    std::erase_if(flow, [&](const Mark& mark) {
      return mark.time < all_ran.first || mark.time > all_ran.second;
    });
  }
  return flows;
}

}  // namespace gpupath::engine
