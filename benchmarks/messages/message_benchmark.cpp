#include "benchmarks/messages/message_benchmark.hpp"

namespace gpupath::benchmarks {
namespace {

/// A rank sends the same bytes on all of its links, and has a buffer for each that it receives on.
Demand message_demand(const Case& subject, std::size_t role, bool windowed) {
  const auto window = windowed ? window_of(subject) : Window{1};
  Demand demand;
  bool has_source = false;
  for (const auto link : links_of(subject)) {
    if (link.from != role && link.to != role) continue;
    demand.operation = demand.operation + subject.size * (window.may_shrink ? 1 : window.messages);
    if (link.from == role && std::exchange(has_source, true)) continue;
    // Managed memory may come to lie on either side.
    const auto kind = memory_at(*subject.messages(), link, role);
    if (kind != MemoryKind::device) demand.host = demand.host + subject.size * window.buffers;
    if (is_gpu_memory(kind)) demand.device = demand.device + subject.size * window.buffers;
  }
  return demand;
}

}  // namespace

engine::Benchmark message_benchmark(const std::string& name, Metric metric,
                                    const Exchange& exchange) {
  const bool windowed = exchange.has(Payload::window);
  std::vector<Axis> axes;
  if (windowed)
    axes = {{.name = "window", .most = Window::most},
            {.name = "buffers", .choices = {"single", "multiple"}, .neutral = "single"}};
  axes.emplace_back(quiet_axis_of<Wait>("wait")).shows_neutral = true;
  return {{.name = name,
           .axes = axes,
           .variant =
               [=](const Parameters& /*parameters*/) {
                 return MetricAndSizes{metric, osu_sizes()};
               },
           .demand = [=](const Case& subject,
                         std::size_t role) { return message_demand(subject, role, windowed); },
           .exchange = exchange}};
}

}  // namespace gpupath::benchmarks
