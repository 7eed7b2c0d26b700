#include "fabric/observation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fabric/pml/settings.hpp"
#include "fabric/ucx/protocol.hpp"
#include "fabric/variables.hpp"

namespace gpupath::fabric {
namespace {

std::string ucx_name(MemoryKind kind) {
  return kind == MemoryKind::device    ? "cuda"
         : kind == MemoryKind::managed ? "cuda-managed"
                                       : "host";
}

/// "cuda" from "... from cuda/GPU0 to host", given " from ".
std::string_view memory_after(std::string_view operation, std::string_view word) {
  const auto at = operation.find(word);
  if (at == std::string_view::npos) return {};
  operation.remove_prefix(at + word.size());
  return operation.substr(0, operation.find_first_of(" /"));
}

/// Older versions name no scope, so there only an endpoint to itself can be ruled out.
bool may_serve(std::string_view endpoint, std::string_view lanes, Scope scope) {
  const auto other = scope == Scope::inter_node ? Scope::intra_node : Scope::inter_node;
  return !contains(endpoint, " self ") && !contains(lanes, "self/") &&
         !contains(endpoint, name_of(other));
}

struct Step {
  std::string_view operation;
  /// The words before the own memory and the peer's, and those memories.
  std::string_view own_word;
  std::string own;
  std::string_view peer_word = {};
  std::string peer = {};
};

/// A row from each endpoint that may be the peer's, out of the table that fits the call best.
std::vector<ProtocolRow> find_rows(const UcxReport& report, const Step& step,
                                   const Message& message) {
  std::map<std::string, std::pair<int, ProtocolRow>> best;
  for (const auto& table : report.tables) {
    const auto& name = table.operation;
    const auto* row = table.row_for(message.size);
    if (row == nullptr || !name.starts_with(step.operation) ||
        memory_after(name, step.own_word) != step.own ||
        (!step.peer.empty() && memory_after(name, step.peer_word) != step.peer) ||
        !may_serve(table.endpoint, table.rows.front().lanes, message.scope)) {
      continue;
    }
    const bool own_flavour = contains(name, message.blocking ? "fast-completion" : "multi");
    const bool other_flavour = contains(name, message.blocking ? "multi" : "fast-completion");
    const int fit = own_flavour ? 3 : other_flavour ? 1 : 2;
    if (auto& known = best[table.endpoint]; fit >= known.first) known = {fit, *row};
  }
  // A table of the wrong flavour was made for some other call, perhaps to some other peer.
  int top = 0;
  for (const auto& entry : best) top = std::max(top, entry.second.first);
  std::vector<ProtocolRow> rows;
  for (const auto& entry : best) {
    if (entry.second.first == top) rows.push_back(entry.second.second);
  }
  return rows;
}

/// The one meaning of `rows`; nothing if there are none, or peers differ.
std::optional<Protocol> agreed(const std::vector<ProtocolRow>& rows) {
  if (rows.empty()) return std::nullopt;
  auto protocol = interpret(rows.front());
  for (const auto& row : rows) {
    const auto other = interpret(row);
    const auto meaning = [](const Protocol& it) {
      return std::tie(it.rendezvous, it.sender, it.receiver, it.carrier);
    };
    if (meaning(other) != meaning(protocol)) return std::nullopt;
    for (const auto& lane : other.lanes) add_once(protocol.lanes, lane);
  }
  return protocol;
}

ObservedPath describe(const Message& message, const Protocol& protocol, std::string words,
                      std::string evidence) {
  std::set<std::string> devices;
  for (const auto& lane : protocol.lanes) {
    if (carrier_of(lane) == Path::rdma || carrier_of(lane) == Path::tcp)
      devices.insert(lane.substr(lane.find('/') + 1));
  }
  return {path_of(message.memory.sender, protocol.sender, protocol),
          path_of(message.memory.receiver, protocol.receiver, protocol),
          protocol.carrier,
          std::move(words),
          protocol.lanes,
          static_cast<unsigned>(devices.size()),
          std::move(evidence)};
}

/// The sender's last step, after the receiver has asked it to write.
ObservedPath follow_to_sender(Message message, const UcxReport& sender, const Protocol& protocol,
                              const std::string& guess) {
  const auto whole = message;
  auto target = ucx_name(message.memory.receiver);
  // A receiver that stages asks for one fragment at a time, by default of these sizes.
  const bool fragments = is_gpu_memory(message.memory.receiver) &&
                         protocol.receiver != Access::direct && contains(guess, "cuda");
  if (fragments) {
    const bool on_host = protocol.receiver == Access::through_host;
    target = on_host ? "host" : "cuda";
    message.size = std::min(message.size, Bytes{on_host ? 512U << 10U : 4U << 20U});
  }
  const auto rows = find_rows(
      sender, {"rendezvous data send", " from ", ucx_name(message.memory.sender), " to ", target},
      message);
  auto last = agreed(rows);
  if (!last)
    return describe(whole, protocol, "rendezvous " + guess,
                    "UCX's table on the receiver, with its guess at the sender");
  if (fragments && last->receiver == Access::direct) last->receiver = protocol.receiver;
  const auto* const copy = fragments ? ", then a copy from the receiver's fragment" : "";
  return describe(whole, *last, "rendezvous " + rows.front().protocol + copy,
                  "UCX's tables on both sides");
}

std::optional<ObservedPath> from_tables(const Message& message, const UcxReport& sender,
                                        const UcxReport& receiver) {
  const auto from = ucx_name(message.memory.sender);
  const auto sends = find_rows(sender, {"tagged message by ucp_tag_send", " from ", from}, message);
  if (sends.empty()) return std::nullopt;
  const auto first = agreed(sends);
  if (first && !first->rendezvous)
    return describe(message, *first, sends.front().protocol, "UCX's table on the sender");

  const auto fetches = find_rows(
      receiver,
      {"rendezvous data fetch", " into ", ucx_name(message.memory.receiver), " from ", from},
      message);
  const auto second = agreed(fetches);
  if (!first || (!fetches.empty() && !second)) {
    return ObservedPath{
        .evidence =
            "UCX reaches this rank's peers in different ways, and does not say which is which"};
  }
  if (!second) {
    // UCX prints no table that it had already worked out as a guess of its own, which it does for
    // memory like the receiver's.
    if (message.memory.receiver != message.memory.sender)
      return ObservedPath{.evidence = "the receiver logged no table"};
    return describe(message, *first, sends.front().protocol,
                    "UCX's table on the sender, which guesses at the receiver");
  }
  const auto& fetch = fetches.front();
  // A pipeline loses the mark of a guess.
  if (fetch.guess ||
      (fetch.protocol.starts_with("pipeline") && !contains(fetch.protocol, "read from"))) {
    return follow_to_sender(message, sender, *second, fetch.protocol);
  }
  return describe(message, *second, "rendezvous " + fetch.protocol, "UCX's tables on both sides");
}

/// The bytes that left through verbs ports, or through IP interfaces; nothing if none counts them.
std::optional<std::uint64_t> bytes_out(const PortCounts& counters, Path carrier) {
  std::optional<std::uint64_t> total;
  for (const auto& [device, counts] : counters) {
    const auto sent = counts.find(Counter::tx_bytes);
    if (sent && is_verbs_port(device) == (carrier == Path::rdma)) total = total.value_or(0) + *sent;
  }
  return total;
}

/// Other traffic can only add to a counter, so it can refute a carrier but not prove one. Some are
/// updated late, hence the margin.
bool refutes(const Evidence& sender, Path carrier) {
  const auto counted = bytes_out(sender.counters, carrier);
  return counted && sender.sent.count >= 1'000'000 && *counted < sender.sent.count / 2;
}

/// For a UCX that prints no tables.
ObservedPath from_lanes(const Message& message, const Evidence& sender, const Evidence& receiver) {
  Protocol protocol{.rendezvous = true, .lanes = {}};
  std::set<Path> carriers;
  for (const auto& endpoint : sender.report.endpoints) {
    const bool shares_memory = std::ranges::count(endpoint.lanes, Path::shm, carrier_of) > 0;
    if (!may_serve(endpoint.endpoint, join(endpoint.lanes, " "), message.scope) ||
        (shares_memory && message.scope == Scope::inter_node))
      continue;
    for (const auto& lane : endpoint.lanes) {
      const auto carrier = carrier_of(lane);
      const bool idle = carrier == Path::ipc && (message.memory.sender != MemoryKind::device ||
                                                 message.memory.receiver != MemoryKind::device);
      const bool remote =
          carrier == Path::tcp || (carrier == Path::rdma && message.scope == Scope::inter_node);
      if (carrier == Path::unknown || idle || (remote && refutes(sender, carrier))) continue;
      carriers.insert(carrier);
      add_once(protocol.lanes, lane);
    }
  }
  if (sender.report.endpoints.empty())
    return {.evidence = "none: UCX logged neither tables nor lanes"};
  // Inside a node, UCX keeps a TCP lane for wiring up, and gives it no data beside shared memory.
  if (carriers.contains(Path::shm) && carriers.erase(Path::tcp) > 0) {
    std::erase_if(protocol.lanes,
                  [](const std::string& lane) { return carrier_of(lane) == Path::tcp; });
  }
  if (carriers.size() == 1) protocol.carrier = *carriers.begin();
  auto path = describe(
      message, protocol, "",
      "UCX's lanes alone: the protocol for each size needs the tables of UCX 1.16 or later");
  for (const auto& [side, evidence_of] :
       {std::pair{&path.sender, &sender}, {&path.receiver, &receiver}}) {
    const bool forbidden =
        lookup(evidence_of->env, "UCX_IB_GPU_DIRECT_RDMA").value_or("").starts_with('n');
    if (*side == Path::gdr) *side = forbidden ? Path::staged : Path::unknown;
    if (*side == Path::ipc) *side = Path::unknown;
  }
  return path;
}

/// For ob1 and libfabric, which name what carries the bytes, but no protocol for each size.
ObservedPath from_pml(const Message& message, const Evidence& sender, const Evidence& receiver) {
  const auto& report = sender.pml;
  const auto carrier = report.carrier(message.scope);
  if (report.pml.empty()) return {.evidence = "none: Open MPI did not name its PML"};
  const bool is_ob1 = report.pml == "ob1";
  const auto side = [&](MemoryKind memory, const Evidence& own) {
    if (!is_gpu_memory(memory) || carrier == Path::unknown) return carrier;
    // No socket reaches GPU memory, nor does ob1's shared memory.
    return is_ob1 || carrier == Path::tcp || lookup(own.env, "FI_HMEM_DISABLE_P2P") == "1"
               ? Path::staged
               : Path::unknown;
  };
  ObservedPath path{side(message.memory.sender, sender), side(message.memory.receiver, receiver),
                    carrier};
  const auto how = is_ob1 ? name_of(carrier) : report.provider;
  path.protocol = (is_ob1 ? "ob1 " : "libfabric ") + how;
  auto devices = devices_in(sender.env);
  if (carrier == Path::tcp && !report.domain.empty()) devices = {report.domain};
  if (carrier == Path::tcp || carrier == Path::rdma) {
    for (const auto& name : devices) path.devices.push_back(split(how, ';').front() + "/" + name);
  }
  path.rails = static_cast<unsigned>(path.devices.size());
  path.evidence = carrier != Path::unknown && path.overall() == Path::unknown
                      ? "Open MPI's report, which does not show whether the NIC reached GPU memory"
                      : "Open MPI's report";
  return path;
}

ObservedPath cross_check(ObservedPath path, const Message& message, const Evidence& sender) {
  // A NIC turns traffic to itself round before its port counts it.
  const bool on_the_wire = path.carrier == Path::tcp ||
                           (path.carrier == Path::rdma && message.scope == Scope::inter_node);
  if (!on_the_wire) return path;
  const auto counted = bytes_out(sender.counters, path.carrier);
  if (refutes(sender, path.carrier)) {
    return {.protocol = path.protocol,
            .devices = path.devices,
            .evidence = fmt::format("{} reports {}, but those ports counted {} of the {} sent",
                                    other_pml_devices(sender.env) ? "Open MPI" : "UCX",
                                    name_of(path.carrier), format_capacity({counted.value_or(0)}),
                                    format_capacity(sender.sent)),
            .refuted = true};
  }
  path.evidence += !counted                            ? "; the ports have no byte counters"
                   : *counted >= sender.sent.count / 2 ? "; the byte counters agree"
                                                       : "; too few bytes to check";
  return path;
}

}  // namespace

ObservedPath observe(const Message& message, const Evidence& sender, const Evidence& receiver) {
  if (other_pml_devices(sender.env))
    return cross_check(from_pml(message, sender, receiver), message, sender);
  auto path = from_tables(message, sender.report, receiver.report);
  if (!path) path = from_lanes(message, sender, receiver);
  // Between hosts, cuda_ipc is multi-node NVLink.
  if (message.scope == Scope::inter_node && path->carrier == Path::ipc) {
    for (auto* part : {&path->sender, &path->receiver, &path->carrier}) {
      if (*part == Path::ipc || *part == Path::shm) *part = Path::mnnvl;
    }
  }
  return cross_check(std::move(*path), message, sender);
}

std::optional<ObservedPath> observe_staging(const Message& message, const Evidence& sender,
                                            const Evidence& receiver, bool alone) {
  if (other_pml_devices(sender.env)) return std::nullopt;
  const auto& tables = sender.report.tables;
  const bool saw_gpu_memory = std::ranges::any_of(tables, [](const ProtocolTable& table) {
    return table.operation.starts_with("tagged message") &&
           memory_after(table.operation, " from ").starts_with("cuda");
  });
  if (tables.empty() || (saw_gpu_memory && !alone))
    return ObservedPath{
        .evidence = tables.empty() ? "none: it needs the tables of UCX 1.16 or later"
                                   : "none: other cases of this launch gave UCX GPU memory too"};
  if (saw_gpu_memory) return std::nullopt;
  auto path = observe({message.size, {}, message.scope, message.blocking}, sender, receiver);
  path.sender = path.receiver = Path::staged;
  path.evidence = "UCX's tables, which show that MPI sent only host memory";
  return path;
}

}  // namespace gpupath::fabric
