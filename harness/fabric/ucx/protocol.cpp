#include "fabric/ucx/protocol.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace gpupath::fabric {
namespace {

/// From "55% on knem/memory and 45% on rc_mlx5/mlx5_0:1/path0". The largest share is the carrier.
void read_lanes(const std::string& text, Protocol& protocol) {
  int share = 100;
  std::map<Path, int> shares;
  for (auto word : split(text, ' ')) {
    if (word.ends_with('%')) std::from_chars(word.data(), word.data() + word.size(), share);
    if (!contains(word, "/")) continue;
    if (word.ends_with(',')) word.pop_back();
    add_once(protocol.lanes, word.substr(0, word.find("/path")));
    shares[carrier_of(word)] += share;
  }
  const auto most =
      std::ranges::max_element(shares, {}, [](const auto& entry) { return entry.second; });
  if (most != shares.end()) protocol.carrier = most->first;
}

/// UCX cuts long descriptions short, as far as "cuda".
bool is_staging_copy(std::string_view step) {
  return step.starts_with("cuda") || step.ends_with("_copy");
}

}  // namespace

Path carrier_of(std::string_view lane) {
  const auto transport = lane.substr(0, lane.find('/'));
  const auto is_any = [&](auto prefixes) {
    return std::ranges::any_of(
        prefixes, [&](std::string_view prefix) { return transport.starts_with(prefix); });
  };
  if (transport == "tcp") return Path::tcp;
  if (transport == "cuda_ipc") return Path::ipc;
  if (is_any(in_order("posix", "sysv", "cma", "knem", "xpmem", "self"))) return Path::shm;
  if (is_any(in_order("rc", "dc", "ud", "srd", "gga", "ugni"))) return Path::rdma;
  return Path::unknown;
}

// A description is steps in the order of the data: "cuda_copy, fenced write to remote, frag host,
// cuda_copy, frag host". A copy before the transfer is the sender's, and one after it the
// receiver's; each "frag" says where the copy before it puts the data.
Protocol interpret(const ProtocolRow& row) {
  Protocol protocol;
  read_lanes(row.lanes, protocol);
  std::string_view text = row.protocol;
  protocol.rendezvous = !contains(text, "eager");
  for (const std::string_view prefix : {"rendezvous ", "pipeline ", "pipeline "}) {
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  }

  bool transferred = false;
  auto* copying = &protocol.sender;
  for (const auto& part : split(text, ',')) {
    const auto step = trim(part);
    if (step.starts_with("frag ")) {
      *copying = step == "frag cuda" ? Access::through_device : Access::through_host;
    } else if (is_staging_copy(step)) {
      copying = transferred ? &protocol.receiver : &protocol.sender;
      *copying = Access::through_host;
    } else if (!std::exchange(transferred, true)) {
      // Active messages, which land in UCX's own buffers, name no remote memory.
      const bool mapped = contains(step, "mapped") || contains(step, "attached");
      const bool one_sided = mapped || contains(step, "remote") || contains(step, "offload");
      if (!one_sided) protocol.receiver = Access::through_host;
      if (contains(step, "copy-in")) protocol.sender = Access::through_host;
      if (mapped) protocol.carrier = Path::shm;
    }
  }
  return protocol;
}

Path path_of(MemoryKind memory, Access access, const Protocol& protocol) {
  const auto carrier = protocol.carrier;
  if (!is_gpu_memory(memory)) return carrier == Path::ipc ? Path::shm : carrier;
  if (!protocol.rendezvous) return Path::eager;
  if (access == Access::through_host || carrier == Path::tcp || carrier == Path::shm)
    return Path::staged;
  // Managed pages may have been on either side when the NIC came to them.
  if (memory == MemoryKind::managed && access == Access::direct) return Path::unknown;
  return carrier == Path::rdma ? Path::gdr : carrier;
}

}  // namespace gpupath::fabric
