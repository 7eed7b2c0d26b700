#include "health/measurer.hpp"

#include <future>

#include "benchmarks/copies/copy_queue.hpp"
#include "benchmarks/registry.hpp"
#include "engine/test_pattern.hpp"
#include "fabric/nics.hpp"
#include "fabric/verbs_loopback.hpp"
#include "gpu/monitoring.hpp"
#include "topology/port_counters.hpp"

namespace gpupath::health {
namespace {

/// By the device's clock where the flow has one, so that a busy CPU does not count against a GPU.
engine::Progress advance(const engine::Flow& flow) {
  if (flow.advance) return flow.advance();
  const auto start = Clock::now();
  flow.operate();
  return {.time = Clock::now() - start};
}

/// Fills, times and verifies. An operation of `flow` moves `bytes` from `from` to `to`.
Timing time_briefly(Buffer& from, Buffer& to, Bytes bytes, const engine::Flow& flow,
                    const std::function<void()>& while_busy) {
  const engine::TestPattern pattern(
      static_cast<std::uint64_t>(Clock::now().time_since_epoch().count()));
  pattern.fill(from);
  // An idle GPU takes a moment to raise its link's rate.
  for (const auto warm = after(Seconds{0.02}); Clock::now() < warm;) flow.operate();
  pattern.poison(to);
  // A queue's first batch has no time.
  if (flow.advance) flow.advance();
  Timing timing;
  timing.bytes_per_operation = bytes;
  timing.stopped_by = StopReason::duration;
  while (timing.total < Seconds{timing.samples.size() < 6 ? 0.25 : 0.05}) {
    const auto [operations, time] = advance(flow);
    timing.samples.push_back(time / operations);
    for (unsigned i = 0; i < operations; ++i) timing.single_operations.add(timing.samples.back());
    timing.total += time;
    timing.operations += operations;
  }
  // An idle GPU lowers its link's rate, and NVML's locks could disturb the timing.
  auto reading = std::async(std::launch::async, while_busy);
  // At least once, which also empties the queue.
  do {
    flow.operate();
  } while (reading.wait_for(Seconds{}) != std::future_status::ready);
  reading.get();
  pattern.verify(to);
  return timing;
}

}  // namespace

gpu::Device& Measurer::device(unsigned gpu) {
  auto& known = devices_[gpu];
  if (!known) known = gpu::open_device(node_.gpus[gpu].pci.bus_id);
  if (!known) throw Unsupported(fmt::format("CUDA does not list GPU{}", gpu), Cause::no_gpu);
  return *known;
}

void Measurer::prepare(const Case& subject) try {
  for (const auto gpu : gpus_of(subject)) device(gpu);
} catch (const std::runtime_error&) {
  return;
}

std::unique_ptr<Buffer> Measurer::allocate(const Participant& who, MemoryKind kind, Bytes size) {
  return kind == MemoryKind::host ? std::make_unique<HostBuffer>(size)
                                  : device(who.gpu.value()).allocate(kind, size);
}

void Measurer::measure_copy(Measurement& result) {
  const auto& subject = result.subject;
  const auto& all = subject.participants;
  const auto copy = benchmarks::copies_of(subject).front();
  auto& mover = device(*all[copy.mover].gpu);
  if (copy.peer_access && !mover.enable_peer_access(device(*all[copy.to.role].gpu)))
    throw Unsupported("these GPUs have no peer access", Cause::does_not_apply);
  const auto from = allocate(all[copy.from.role], copy.from.kind, subject.size);
  const auto to = allocate(all[copy.to.role], copy.to.kind, subject.size);
  const auto stream = mover.make_stream();
  const auto& bus_id = node_.gpus[*all.front().gpu].pci.bus_id;
  const auto replays = gpu::read_gpu_state(bus_id).pcie_replays;
  auto& placement = result.placements.front();
  benchmarks::CopyQueue queue({{stream.get(), from->view(), to->view()}}, false);
  const engine::Flow flow{.name = copy.name,
                          .operate = [&] { queue.copy_once(); },
                          .advance = [&] { return queue.advance(); }};
  result.timing = time_briefly(*from, *to, subject.size, flow,
                               [&] { placement.gpu_state = gpu::read_gpu_state(bus_id); });
  result.timing->flows = {
      {copy.name, copy.owner, result.timing->operations, result.timing->single_operations}};
  auto& state = placement.gpu_state.value();
  state.pcie_replays = replays && state.pcie_replays >= replays
                           ? std::optional(*state.pcie_replays - *replays)
                           : std::nullopt;
  if (state.other_processes > 0U) --*state.other_processes;
  if (!copy.peer_access)
    placement.page_numa =
        binding_.page_nodes(std::array{(copy.from.kind == MemoryKind::device ? to : from)->view()});
}

void Measurer::measure_loopback(Measurement& result) {
  const auto& subject = result.subject;
  const auto& who = subject.participants.front();
  const auto from = allocate(who, subject.messages()->memory.sender, subject.size);
  HostBuffer to(subject.size);
  // The module that lets a NIC reach GPU memory looks for the context.
  if (who.gpu) device(*who.gpu).make_current();
  fabric::VerbsLoopback loopback(
      *fabric::find_nic(node_, who.ports.front()), from->view(), to.view(),
      [&] { return who.gpu ? device(*who.gpu).export_dmabuf(from->view()) : -1; });
  const auto before = topology::read_counters("/", who.ports);
  // A software device has no rate, and would take seconds for a window.
  const auto window = fabric::find_nic(node_, who.ports.front())->line_rate
                          ? fabric::VerbsLoopback::most_writes
                          : 1;
  const engine::Flow flow{.name = "loopback", .operate = [&] { loopback.write(window); }};
  result.timing = time_briefly(*from, to, subject.size * window, flow, [] {});
  result.timing->window = window;
  result.placements.front().counters =
      topology::counted_between(before, topology::read_counters("/", who.ports));
  for (auto& each : result.placements) each.devices = who.ports;
  result.paths = {{who.gpu ? Path::gdr : Path::rdma, Path::rdma, Path::rdma, "RDMA write",
                   who.ports, 1, "gpupath's own verbs calls"}};
}

Measurement Measurer::measure(const Case& subject) {
  Measurement result{subject};
  try {
    const auto& rank = cluster_.ranks[subject.participants.front().rank];
    (void)binding_.bind_thread(rank.cpus,
                               rank.numa ? std::vector{*rank.numa} : std::vector<unsigned>{});
    for (const auto& who : subject.participants) {
      auto& placement = result.placements.emplace_back();
      placement.hostname = who.host;
      if (who.gpu)
        std::tie(placement.gpu_bus_id, placement.gpu_name) =
            std::tie(node_.gpus[*who.gpu].pci.bus_id, node_.gpus[*who.gpu].name);
    }
    subject.local() ? measure_copy(result) : measure_loopback(result);
  } catch (const std::runtime_error& error) {
    result.status =
        dynamic_cast<const Unsupported*>(&error) != nullptr ? Status::skipped : Status::failed;
    result.reason = {error.what(), cause_of(error), node_.name};
    result.timing.reset();
  }
  result.time = utc_now();
  return result;
}

}  // namespace gpupath::health
