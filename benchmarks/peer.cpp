// Copies from GPU to GPU, with the contexts of all of them in one process.
#include "benchmarks/gpu_copy.hpp"

namespace gpupath::benchmarks {
namespace {

/// Whether the source GPU does the work, or the destination.
enum class Access { write, read };
constexpr auto names(Access /*tag*/) {
  return in_order("write", "read");
}

enum class Direction { one_way, both };
constexpr auto names(Direction /*tag*/) {
  return in_order("one-way", "both");
}

enum class PeerAccess { on, off };
constexpr auto names(PeerAccess /*tag*/) {
  return in_order("on", "off");
}

bool is_direct(const Case& subject) {
  return choice<PeerAccess>(subject.parameters, "peer_access") == PeerAccess::on;
}

std::vector<CopyRoute> routes_of(const Case& subject) {
  const bool reads = choice<Access>(subject.parameters, "access") == Access::read;
  const bool both = choice<Direction>(subject.parameters, "direction") == Direction::both;
  const bool inward = subject.local->pattern == PeerPattern::all_to_one;
  std::vector<CopyRoute> routes;
  const auto add = [&](std::size_t from, std::size_t to, std::size_t owner) {
    routes.push_back({gpu_name(subject, from) + "->" + gpu_name(subject, to),
                      {from, MemoryKind::device},
                      {to, MemoryKind::device},
                      reads ? to : from,
                      owner});
  };
  if (subject.participants.size() == 1) add(0, 0, 0);
  // The threads run beside the spokes, so that the hub's cores do not have to hold them all.
  for (std::size_t spoke = 1; spoke < subject.participants.size(); ++spoke) {
    if (both || !inward) add(0, spoke, spoke);
    if (both || inward) add(spoke, 0, spoke);
  }
  return routes;
}

engine::Flows prepare(engine::LocalBench& bench) {
  const auto& subject = bench.subject();
  for (std::size_t spoke = 1; is_direct(subject) && spoke < subject.participants.size(); ++spoke) {
    bench.enable_peer_access(0, spoke);
    bench.enable_peer_access(spoke, 0);
  }
  return GpuCopy(subject.parameters).flows(bench, routes_of(subject));
}

Variant variant(const Parameters& parameters) {
  // Beyond any GPU's L2 cache.
  return GpuCopy(parameters).variant(Bytes{256U << 20U});
}

Demand demand(const Case& subject, std::size_t role) {
  return GpuCopy(subject.parameters).demand(subject, routes_of(subject), role);
}

std::string obstacle(const Case& subject) {
  const GpuCopy copy(subject.parameters);
  if (subject.local->pattern == PeerPattern::local) {
    if (choice<Direction>(subject.parameters, "direction") == Direction::both) {
      return "a copy within one GPU has one direction";
    }
  } else if (copy.by_kernel() && !is_direct(subject)) {
    return "a kernel cannot reach another GPU without peer access";
  }
  return copy.obstacle(subject, routes_of(subject));
}

}  // namespace

engine::Benchmark peer() {
  auto axes = GpuCopy::axes();
  axes.insert(axes.begin(), {axis_of<PeerAccess>("peer_access"), axis_of<Access>("access"),
                             axis_of<Direction>("direction")});
  return {.spec = {"peer", Layout::gpu_peers, axes, variant, demand, obstacle},
          .prepare_local = prepare};
}

}  // namespace gpupath::benchmarks
