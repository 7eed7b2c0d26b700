// Copies from GPU to GPU, with the contexts of all of them in one process.
#include "benchmarks/copies/gpu_copy.hpp"

namespace gpupath::benchmarks {
namespace {

/// Whether the source GPU does the work, or the destination.
enum class Access { write, read };
constexpr auto names(Access /*tag*/) {
  return in_order("write", "read");
}

enum class PeerDirection { one_way, both };
constexpr auto names(PeerDirection /*tag*/) {
  return in_order("one-way", "both");
}

enum class PeerAccess { on, off };
constexpr auto names(PeerAccess /*tag*/) {
  return in_order("on", "off");
}

std::vector<Copy> peer_copies(const Case& subject) {
  const bool reads = choice<Access>(subject.parameters, "access") == Access::read;
  const bool both = choice<PeerDirection>(subject.parameters, "direction") == PeerDirection::both;
  const bool direct = choice<PeerAccess>(subject.parameters, "peer_access") == PeerAccess::on;
  const bool inward = subject.local()->pattern == PeerPattern::all_to_one;
  std::vector<Copy> copies;
  const auto add = [&](std::size_t from, std::size_t to, std::size_t owner) {
    copies.push_back({gpu_name(subject, from) + "->" + gpu_name(subject, to),
                      {from, MemoryKind::device},
                      {to, MemoryKind::device},
                      reads ? to : from,
                      owner,
                      direct && from != to});
  };
  if (subject.participants.size() == 1) add(0, 0, 0);
  // The threads run beside the spokes, so that the hub's cores do not have to hold them all.
  for (std::size_t spoke = 1; spoke < subject.participants.size(); ++spoke) {
    if (both || !inward) add(0, spoke, spoke);
    if (both || inward) add(spoke, 0, spoke);
  }
  return copies;
}

std::string peer_obstacle(const Case& subject) {
  const bool both = choice<PeerDirection>(subject.parameters, "direction") == PeerDirection::both;
  return both && subject.local()->pattern == PeerPattern::local
             ? "a copy within one GPU has one direction"
             : "";
}

}  // namespace

engine::Benchmark peer() {
  constexpr Bytes beyond_any_l2_cache{256U << 20U};
  return copy_benchmark({.name = "peer",
                         .layout = Layout::gpu_peers,
                         .axes = {axis_of<PeerAccess>("peer_access"), axis_of<Access>("access"),
                                  axis_of<PeerDirection>("direction")},
                         .obstacle = peer_obstacle,
                         .copies = peer_copies},
                        beyond_any_l2_cache);
}

}  // namespace gpupath::benchmarks
