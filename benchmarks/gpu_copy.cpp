#include "benchmarks/gpu_copy.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>

namespace gpupath::benchmarks {
namespace {

enum class Engine { ce, sm };
constexpr auto names(Engine /*tag*/) {
  return in_order("ce", "sm");
}

constexpr unsigned most_streams = 64;

/// Enough that the launch of the kernel is a thousandth of its time.
constexpr unsigned chase_hops = 10'007;
/// One link in each cache line.
constexpr std::size_t chase_stride = 128;

engine::Flow chase_flow(engine::LocalBench& bench, const CopyRoute& route) {
  constexpr std::uint64_t step = chase_stride / sizeof(std::uint64_t);
  const std::uint64_t words = bench.subject().size.count / chase_stride * step;
  std::vector<std::uint64_t> chain(words);
  for (std::uint64_t at = 0; at < words; at += step) chain[at] = (at + step) % words;
  auto& links = bench.allocate(route.from.role, route.from.kind, bench.subject().size);
  links.write(0, std::as_bytes(std::span(chain)));

  auto expected = std::make_shared<std::uint64_t>(0);
  auto& position = bench.allocate(route.mover, MemoryKind::device, {sizeof *expected});
  position.write(0, std::as_bytes(std::span(expected.get(), 1)));
  auto& stream = bench.stream(route.mover);
  const auto chase = [=, &stream, from = links.kernel_view(), at = position.kernel_view()] {
    stream.chase(from, at, chase_hops);
    stream.synchronize();
    *expected = (*expected + chase_hops * step) % words;
  };
  const auto check = [expected, &position] {
    std::uint64_t reached = 0;
    position.read(0, std::as_writable_bytes(std::span(&reached, 1)));
    if (reached != *expected)
      throw std::runtime_error("corrupt data arrived: the chase lost its way");
  };
  return {.name = route.name, .role = route.owner, .operate = chase, .check = check};
}

}  // namespace

GpuCopy::GpuCopy(const Parameters& parameters)
    : by_kernel_(choice<Engine>(parameters, "engine") == Engine::sm),
      metric_(choice<Metric>(parameters, "measure")) {
  if (const auto given = lookup(parameters, "streams"))
    streams_ = parse_count(*given, 1, most_streams);
}

std::vector<Axis> GpuCopy::axes() {
  return {axis_of<Engine>("engine"),
          {.name = "streams", .most = most_streams, .neutral = "1"},
          quiet_axis_of<Metric>("measure")};
}

Variant GpuCopy::variant(Bytes bandwidth_size) const {
  if (metric_ == Metric::bandwidth) return {metric_, {bandwidth_size}};
  return {metric_, {chases() ? Bytes{2U << 20U} : Bytes{8}}};
}

Demand GpuCopy::demand(const Case& subject, const std::vector<CopyRoute>& routes,
                       std::size_t role) const {
  const auto each = subject.size * streams_ * subject.local->threads;
  // All flows may share one slow link.
  Demand total{.operation = each * routes.size(), .threads = 0};
  for (const auto& route : routes) {
    if (route.owner == role) total.threads += subject.local->threads;
    for (const auto& end : {route.from, route.to}) {
      auto& memory = end.kind == MemoryKind::device ? total.device : total.host;
      if (end.role == role) memory = memory + each;
    }
  }
  return total;
}

std::string GpuCopy::obstacle(const Case& subject, const std::vector<CopyRoute>& routes) const {
  const auto& route = routes.front();
  if (by_kernel_ && (route.from.kind == MemoryKind::host || route.to.kind == MemoryKind::host)) {
    return "a kernel cannot reach pageable memory";
  }
  if (metric_ == Metric::latency && routes.size() * streams_ * subject.local->threads > 1) {
    return "latency is of one copy at a time: one direction, stream, thread and GPU or pair";
  }
  if (chases() && (route.mover != route.to.role || route.to.kind != MemoryKind::device)) {
    return "a kernel's latency is that of its reads, so it needs direction: h2d or access: read";
  }
  if (chases() && subject.size.count < 2 * chase_stride) {
    return "a kernel's latency needs a size of at least 256 B to walk through";
  }
  return {};
}

// Each copy is timed by the host's clock through a synchronize. Events cannot time a pageable
// copy, much of which is the CPU's work.
engine::Flow GpuCopy::copy_flow(engine::LocalBench& bench, const CopyRoute& route) const {
  struct Lane {
    cuda::Stream* stream;
    View from;
    View to;
  };
  engine::Flow flow{route.name, route.owner, {}};
  const auto view = by_kernel_ ? &Buffer::kernel_view : &Buffer::view;
  std::vector<Lane> lanes;
  for (unsigned i = 0; i < streams_; ++i) {
    auto& from = bench.allocate(route.from.role, route.from.kind, bench.subject().size);
    auto& to = bench.allocate(route.to.role, route.to.kind, bench.subject().size);
    flow.transfers.push_back({&from, &to});
    lanes.push_back({&bench.stream(route.mover), (from.*view)(), (to.*view)()});
  }
  const auto start = by_kernel_ ? &cuda::Stream::copy_by_kernel : &cuda::Stream::copy;
  flow.operate = [=] {
    for (const auto& lane : lanes) (lane.stream->*start)(lane.to, lane.from);
    for (const auto& lane : lanes) lane.stream->synchronize();
  };
  return flow;
}

engine::Flows GpuCopy::flows(engine::LocalBench& bench,
                             const std::vector<CopyRoute>& routes) const {
  engine::Flows flows{{}, bench.subject().size * streams_, chases() ? chase_hops : 1};
  for (const auto& route : routes) {
    if (std::ranges::count(bench.roles(), route.owner) == 0) continue;
    for (unsigned thread = 0; thread < bench.subject().local->threads; ++thread) {
      flows.list.push_back(chases() ? chase_flow(bench, route) : copy_flow(bench, route));
    }
  }
  return flows;
}

std::string gpu_name(const Case& subject, std::size_t role) {
  return "GPU" + std::to_string(subject.participants.at(role).gpu.value_or(0));
}

}  // namespace gpupath::benchmarks
