#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

bool is_interface_line(const Line& line) {
  return line.has(" port ") && line.has(" ==> ");
}

/// The device that a line of ibstat, ibstatus, ibv_devinfo or ibdev2netdev begins.
std::string rdma_device_in(const Line& line) {
  if (line.text.starts_with("CA '") || line.text.starts_with("CA: '") ||
      line.text.starts_with("Infiniband device '"))
    return std::string(between(line.text, "'", "'"));
  if (line.word(0) == "hca_id:") return std::string(line.word(1));
  return is_interface_line(line) ? std::string(line.word(as_bus_id(line.word(0)).empty() ? 0 : 1))
                                 : "";
}

struct PastedPort {
  Nic nic;

  bool is_initializing = false;
  std::optional<double> lane_gigabits = {};
};

void read_port_detail(const Line& line, PastedPort& port) {
  auto& nic = port.nic;
  const auto key = lowercase(line.text.substr(0, line.text.find(':')));
  const auto value = lowercase(line.value());
  const auto number = number_after(line.text, ":");
  line.taken = true;
  if (key == "state") {
    nic.state = contains(value, "active") ? PortState::active : PortState::down;
    port.is_initializing = contains(value, "init");
  } else if (key == "link layer" || key == "link_layer") {
    nic.layer = value == "ethernet"                      ? LinkLayer::ethernet
                : value == "infiniband" || value == "ib" ? LinkLayer::infiniband
                                                         : LinkLayer::unknown;
  } else if (key == "rate" && number > 0) {
    nic.line_rate = Bandwidth{*number * 1e9 / 8};
    nic.lanes = count_after(line.text, "(");
  } else if (key == "active_mtu" && number > 0) {
    nic.mtu = count_after(line.text, ":");
  } else if (key == "active_width") {
    nic.lanes = count_after(line.text, ":");
  } else if (key == "active_speed" && number > 0) {
    port.lane_gigabits = number;
  } else if ((key == "ca type" || key == "vendor_part_id") && !value.empty()) {
    nic.model = "MT" + value.substr(value.starts_with("mt") ? 2 : 0);
  } else {
    line.taken = false;
  }
}

Nic finish_port(PastedPort port) {
  auto& nic = port.nic;
  if (nic.lanes > 0U && port.lane_gigabits)
    nic.line_rate = Bandwidth{*nic.lanes * *port.lane_gigabits * 1e9 / 8};
  nic.lacks_subnet_manager = port.is_initializing && nic.layer != LinkLayer::ethernet;
  // A port that is down shows defaults, and only RoCE's MTU is the host's to set.
  if (nic.state == PortState::down) nic.line_rate.reset();
  if (nic.state == PortState::down || nic.layer != LinkLayer::ethernet) nic.mtu.reset();
  // On Ethernet, lanes are only a way to write the rate.
  if (nic.state == PortState::down || nic.layer != LinkLayer::infiniband) nic.lanes.reset();
  return nic;
}

std::string describe_pasted_port(const Nic& nic) {
  Words parts{nic.name};
  if (nic.state != PortState::unknown)
    parts.push_back(nic.lacks_subnet_manager ? "initializing" : name_of(nic.state));
  if (nic.layer != LinkLayer::unknown) parts.push_back(name_of(nic.layer));
  if (nic.line_rate) parts.push_back(fmt::format("{:g} Gb/s", nic.line_rate->gb_per_second() * 8));
  if (!nic.interface.empty()) parts.push_back("as " + nic.interface);
  return join(parts, " ");
}

Contents read_rdma_ports(const Section& section) {
  std::vector<PastedPort> ports;
  for (const auto& line : section.lines) {
    const auto number =
        count_after(lowercase(line.text), line.word(0) == "port:" ? "port:" : "port ");
    if (const auto name = rdma_device_in(line); !name.empty()) {
      auto& nic = ports.emplace_back(PastedPort{{name, {}, true, number.value_or(1)}}).nic;
      if (!is_interface_line(line)) continue;
      nic.pci.bus_id = as_bus_id(line.word(0));
      nic.interface = between(line.text, "==> ", " ");
      // An interface that is down may only be unconfigured.
      if (line.text.ends_with("(Up)")) nic.state = PortState::active;
    } else if (ports.empty()) {
      continue;
    } else if (line.words.size() == 2 && lowercase(line.word(0)).starts_with("port") && number) {
      const auto last = ports.back().nic;
      if (last.state != PortState::unknown)
        ports.push_back({{last.name, {}, true, 1, PortState::unknown, last.model}});
      ports.back().nic.port = *number;
    } else if (lowercase(line.word(0)) != "state:" ||
               ports.back().nic.state == PortState::unknown) {
      read_port_detail(line, ports.back());
    } else {
      break;  // A second state is of a port whose name is missing.
    }
  }
  Contents contents;
  Words parts;
  for (const auto& port : ports)
    parts.push_back(
        describe_pasted_port(contents.host().nics.own().emplace_back(finish_port(port))));
  contents.summary = some_of(parts);
  return contents;
}

Cue rdma_ports_cue(const Line& line) {
  return !rdma_device_in(line).empty() ? Cue::part : Cue::none;
}

}  // namespace

ToolReader rdma_ports() {
  return {pasted_tool::rdma_ports, rdma_ports_cue, read_rdma_ports};
}

}  // namespace gpupath::readers
