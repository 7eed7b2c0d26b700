#include "topology/port_counters.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <set>
#include <sstream>

#include "topology/ethtool.hpp"
#include "topology/sysfs.hpp"

namespace gpupath::topology {
namespace {

namespace fs = std::filesystem;
using enum Counter;
using Device = Readings::mapped_type;

struct Source {
  const char* name;
  Counter kind;
  std::uint64_t limit = 0;
  unsigned scale = 1;
};

constexpr std::uint64_t most_32_bits = 0xffff'ffff;
constexpr std::uint64_t most_link_downs = 0xff;

// The standard ones, then those of mlx5, Soft-RoCE and EFA.
constexpr auto verbs_sources = std::to_array<Source>({
    {"counters/port_xmit_data", tx_bytes, most_32_bits, 4},
    {"counters/port_rcv_data", rx_bytes, most_32_bits, 4},
    {"counters/port_xmit_packets", tx_packets, most_32_bits},
    {"counters/port_xmit_discards", drops, 0xffff},
    {"counters/port_rcv_errors", drops, 0xffff},
    {"counters/symbol_error", symbol_errors, 0xffff},
    {"counters/link_downed", link_downs, most_link_downs},
    {"hw_counters/local_ack_timeout_err", retransmits},
    {"hw_counters/roce_adp_retrans", retransmits},
    {"hw_counters/packet_seq_err", sequence_errors},
    {"hw_counters/out_of_sequence", sequence_errors},
    {"hw_counters/out_of_buffer", drops},
    {"hw_counters/np_ecn_marked_roce_packets", ecn_marks},
    {"hw_counters/np_cnp_sent", cnps},
    {"hw_counters/rp_cnp_handled", cnps},
    {"hw_counters/sent_pkts", tx_packets},
    {"hw_counters/completer_retry_err", retransmits},
    {"hw_counters/out_of_seq_request", sequence_errors},
    {"hw_counters/rcvd_seq_err", sequence_errors},
    {"hw_counters/link_downed", link_downs},
    {"hw_counters/tx_bytes", tx_bytes},
    {"hw_counters/rx_bytes", rx_bytes},
    {"hw_counters/tx_pkts", tx_packets},
    {"hw_counters/rx_drops", drops},
    {"hw_counters/retrans_pkts", retransmits},
});

// Of mlx5, Intel, and Broadcom.
constexpr auto driver_sources = std::to_array<Source>({
    {"rx_pause_ctrl_phy", pauses},
    {"tx_pause_ctrl_phy", pauses},
    {"rx_discards_phy", drops},
    {"rx_symbol_err_phy", symbol_errors},
    {"rx_flow_control_xoff", pauses},
    {"tx_flow_control_xoff", pauses},
    {"link_xoff_rx.nic", pauses},
    {"link_xoff_tx.nic", pauses},
    {"rx_pause_frames", pauses},
    {"tx_pause_frames", pauses},
    {"rx_pfc_frames", pauses},
    {"tx_pfc_frames", pauses},
});

constexpr auto tcp_sources = std::to_array<Source>({
    {"Tcp:OutSegs", tx_packets},

    {"TcpExt:TCPOFOQueue", sequence_errors},
    {"TcpExt:TCPRcvQDrop", drops},
    {"TcpExt:TCPBacklogDrop", drops},
    {"IpExt:InCEPkts", ecn_marks},
});

void take(std::span<const Source> sources, const std::map<std::string, std::uint64_t>& values,
          Device& device) {
  for (const auto& source : sources) {
    if (const auto found = values.find(source.name); found != values.end())
      device[source.name] = {source.kind, found->second};
  }
}

void read_driver(const fs::path& root, const std::string& interface, Device& device) {
  std::error_code absent;
  if (root == "/" && fs::exists(root / "sys/class/net" / interface / "device", absent))
    take(driver_sources, driver_statistics(interface), device);
}

Device read_verbs_port(const fs::path& root, const fs::path& port) {
  Device device;
  for (const auto& source : verbs_sources) {
    const auto value = read_number(port / source.name);
    // Virtual functions show byte counters that never leave zero.
    if (!value || (*value == 0 && counts_traffic(source.kind))) continue;
    device[source.name] = {source.kind, *value, source.limit, source.scale};
  }
  if (const auto interface = read_line(port / "gid_attrs/ndevs/0"))
    read_driver(root, *interface, device);
  return device;
}

/// From /proc, which unlike /sys always shows this process's network namespace.
void read_interfaces(const fs::path& root, const std::function<bool(const std::string&)>& wanted,
                     Readings& readings) {
  std::ifstream file(root / "proc/net/dev");
  for (std::string line; std::getline(file, line);) {
    const auto colon = line.find(':');
    const std::string name(trim(line.substr(0, colon)));
    if (colon == std::string::npos || !wanted(name)) continue;
    std::istringstream fields(line.substr(colon + 1));
    std::array<std::uint64_t, 12> values{};
    for (auto& value : values) fields >> value;
    if (!fields || values[0] + values[8] == 0) continue;
    auto& device = readings[name] = {{"rx", {rx_bytes, values[0]}},
                                     {"rx_errs", {drops, values[2]}},
                                     {"rx_drop", {drops, values[3]}},
                                     {"tx", {tx_bytes, values[8]}},
                                     {"tx_drop", {drops, values[11]}}};
    if (const auto downs = read_number(root / "sys/class/net" / name / "carrier_down_count"))
      device["downs"] = {link_downs, *downs};
    read_driver(root, name, device);
  }
}

/// The number that stands in `numbers` where `name` stands in `headings`.
std::optional<std::uint64_t> number_under(std::string_view name, const std::string& headings,
                                          const std::string& numbers) {
  const auto at = (headings + " ").find(" " + std::string(name) + " ");
  if (at == std::string::npos) return std::nullopt;
  std::size_t place = numbers.find(' ');
  for (auto before = std::count(headings.data(), headings.data() + at, ' ');
       before > 0 && place != std::string::npos; --before)
    place = numbers.find(' ', place + 1);
  if (place == std::string::npos) return std::nullopt;
  return std::strtoull(numbers.c_str() + place, nullptr, 10);
}

/// These files have a line of names, then one of values, for each protocol.
Device read_tcp(const fs::path& root) {
  Device device;
  for (const auto* name : {"proc/net/snmp", "proc/net/netstat"}) {
    std::ifstream file(root / name);
    for (std::string headings, numbers;
         std::getline(file, headings) && std::getline(file, numbers);) {
      const auto protocol = headings.substr(0, headings.find(' '));
      for (const auto& source : tcp_sources) {
        const std::string_view wanted = source.name;
        if (!wanted.starts_with(protocol)) continue;
        if (const auto value = number_under(wanted.substr(protocol.size()), headings, numbers))
          device[source.name] = {source.kind, *value};
      }
    }
  }
  return device;
}

/// By each socket's inode, so that one which closes takes no other's counts with it.
Device read_own_sockets() {
  Device device{{"none", {retransmits, 0}}};
  for (const auto& entry : entries_of("/proc/self/fd")) {
    const auto number = static_cast<int>(std::strtol(entry.filename().c_str(), nullptr, 10));
    tcp_info info{};
    socklen_t size = sizeof info;
    struct stat status {};
    if (::getsockopt(number, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
        ::fstat(number, &status) == 0)
      device[std::to_string(status.st_ino)] = {retransmits, info.tcpi_total_retrans};
  }
  return device;
}

std::optional<std::uint64_t> growth(const Reading& before, const Reading& after) {
  if (after.limit != 0 && after.value == after.limit) return std::nullopt;
  if (after.value >= before.value) return (after.value - before.value) * after.scale;
  // From low down, a fall is a reset: no case counts that many errors.
  const bool wrapped =
      after.limit == 0 && before.value <= most_32_bits && before.value > most_32_bits / 2;
  return wrapped ? std::optional(after.value + most_32_bits + 1 - before.value) : std::nullopt;
}

}  // namespace

Readings read_counters(const fs::path& root, const Words& only) {
  const auto wanted = [&](const std::string& name) {
    return only.empty() || std::ranges::count(only, name) > 0;
  };
  Readings readings;
  for (const auto& nic : entries_of(root / "sys/class/infiniband")) {
    for (const auto& port : entries_of(nic / "ports")) {
      const auto name = nic.filename().string() + ":" + port.filename().string();
      if (wanted(name) || wanted(nic.filename())) readings[name] = read_verbs_port(root, port);
    }
  }
  if (only.empty() || !std::ranges::all_of(only, is_verbs_port)) {
    read_interfaces(root, wanted, readings);
    readings["tcp"] = read_tcp(root);
    if (root == "/") readings[own_sockets] = read_own_sockets();
  }
  return readings;
}

std::optional<Reading> read_link_downs(const fs::path& root, const Nic& nic) {
  const auto port = root / "sys/class/infiniband" / nic.name / "ports" / std::to_string(nic.port);
  // On Ethernet, only the interface counts them.
  const auto interface =
      nic.layer == LinkLayer::ethernet ? read_line(port / "gid_attrs/ndevs/0") : std::nullopt;
  const auto count =
      read_number(interface ? root / "sys/class/net" / *interface / "carrier_down_count"
                            : port / "counters/link_downed");
  return count ? std::optional(Reading{link_downs, *count, interface ? 0 : most_link_downs})
               : std::nullopt;
}

PortCounts counted_between(const Readings& before, const Readings& after) {
  PortCounts all;
  for (const auto& [name, device] : after) {
    const auto earlier = before.find(name);
    if (earlier == before.end()) continue;
    Counts sums;
    std::set<Counter> spoilt;
    for (const auto& [source, reading] : device) {
      const auto start = earlier->second.find(source);
      if (start == earlier->second.end()) continue;
      const auto grown = growth(start->second, reading);
      if (!grown) spoilt.insert(reading.kind);
      sums[reading.kind] += grown.value_or(0);
    }
    Counts counts;
    for (const auto& [kind, sum] : sums) {
      if (!spoilt.contains(kind)) counts[kind] = sum;
    }
    const bool idle =
        std::ranges::all_of(counts, [](const auto& count) { return count.second == 0; });
    if (!idle || ((is_verbs_port(name) || name == own_sockets) && !counts.empty()))
      all[name] = counts;
  }
  return all;
}

}  // namespace gpupath::topology
