#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

struct Entry {
  PciFunction function;
  std::string title;
  /// For a bridge: "0000:17", the bus below it.
  std::string bus_below = {};
  /// Its place among the bridges above a device: root ports come after the host bridge.
  std::size_t least_level = 0;
  std::optional<unsigned> numa = {};
  unsigned memory_regions = 0;
};

/// "0000:3b:00.0" from that or from "3b:00.0"; empty for any other word.
std::string as_bus_id(const std::string& word) {
  auto id = lowercase(word.size() == 7 ? "0000:" + word : word);
  const auto end = id.size();
  const bool shaped = end >= 12 && id[end - 2] == '.' && id[end - 5] == ':' && id[end - 8] == ':' &&
                      id.find_first_not_of("0123456789abcdef:.") == std::string::npos;
  return shaped ? id : "";
}

std::string bus_of(const std::string& id) {
  return id.substr(0, id.size() - 5);
}

std::optional<unsigned> count_after(std::string_view text, std::string_view label) {
  const auto value = number_after(text, label);
  return value ? std::optional(static_cast<unsigned>(*value)) : std::nullopt;
}

std::optional<PcieLink> read_link(const Paste& paste, const Line& line) {
  const auto width = count_after(line.text, "Width x");
  if (!width || (&line == &paste.lines.back() && !paste.ends_whole &&
                 std::isdigit(static_cast<unsigned char>(line.text.back())) != 0 && width == 1U))
    paste.refuse(line, "this line is cut short");
  return pcie_link(number_after(line.text, "Speed ").value_or(0), *width);
}

std::optional<Bytes> region_size(const std::string& text) {
  const auto at = text.find("[size=");
  const auto end = text.find(']', at);
  if (end == std::string::npos) return std::nullopt;
  return parse_bytes(text.substr(at + 6, end - at - 6));
}

bool redirects(const std::string& text) {
  return contains(text, "ReqRedir+") || contains(text, "CmpltRedir+");
}

void read_detail(const Paste& paste, const Line& line, Entry& entry) {
  const auto& text = line.text;
  auto& function = entry.function;
  if (text.starts_with("LnkCap:") && !function.emulated) function.capable = read_link(paste, line);
  if (text.starts_with("LnkSta:") && !function.emulated) function.trained = read_link(paste, line);
  if (text.starts_with("ACSCtl:")) function.acs_redirect = redirects(text);
  if (text.starts_with("RlxdOrd")) function.relaxed_ordering = text.starts_with("RlxdOrd+");
  if (text.starts_with("NUMA node:")) entry.numa = count_after(text, ":");
  // BAR1 is "Region 2" behind a BAR0 of 64 bits.
  if (text.starts_with("Region ") && contains(text, "Memory at") && ++entry.memory_regions == 2)
    function.bar1 = region_size(text);
  // Each is printed last, so all of a port's capabilities were shown, and none was ACS.
  if (text.starts_with("Kernel ") && function.capable && !function.acs_redirect)
    function.acs_redirect = false;
  if (contains(text, "MaxReadReq")) {
    function.max_payload = count_after(text, "MaxPayload");
    function.max_read_request = count_after(text, "MaxReadReq");
  }
  if (const auto at = text.find("secondary=");
      text.starts_with("Bus:") && at != std::string::npos) {
    entry.bus_below =
        function.bus_id.substr(0, function.bus_id.size() - 7) + lowercase(text.substr(at + 10, 2));
  }
  if (contains(text, "Express (v"))
    entry.least_level = contains(text, "Root Port")         ? 1
                        : contains(text, "Upstream Port")   ? 2
                        : contains(text, "Downstream Port") ? 3
                                                            : 0;
}

/// Bridges that the paste lacks get stand-ins, so that each level keeps its meaning.
PciLocation locate(const std::vector<Entry>& entries, const Entry& device) {
  PciLocation location{device.function.bus_id, {}, device.numa, {}, {}};
  if (device.function.trained) location.link = device.function.trained->rate();
  const auto* top = &device;
  for (std::size_t depth = 0; depth < 16; ++depth) {
    const auto above = std::ranges::find(entries, bus_of(top->function.bus_id), &Entry::bus_below);
    if (above == entries.end()) break;
    top = &*above;
    location.bridges.insert(location.bridges.begin(), top->function.bus_id);
  }
  for (std::size_t level = top != &device ? top->least_level : 0; level > 0; --level) {
    location.bridges.insert(location.bridges.begin(),
                            fmt::format("{}{}", std::string(top->least_level - level, '^'),
                                        bus_of(top->function.bus_id)));
  }
  return location;
}

Node as_node(const Paste& paste, const std::vector<Entry>& entries) {
  Node node;
  node.name = std::filesystem::path(paste.file).filename().string();
  for (const auto& entry : entries) {
    const auto has = [&](std::string_view part) { return contains(entry.title, part); };
    node.virtual_machine = node.virtual_machine || entry.function.emulated;
    const auto name = entry.title.substr(entry.title.find(": ") + 2);
    const bool is_gpu = has("NVIDIA") && (has("VGA compatible") || has("3D controller") ||
                                          has("Display controller"));
    const bool is_nic = (has("Mellanox") || has("Elastic Fabric")) &&
                        (has("Ethernet controller") || has("Infiniband controller")) &&
                        !has("Virtual Function");
    if (!is_gpu && !is_nic) continue;
    const auto pci = locate(entries, entry);
    if (is_gpu) node.gpus.push_back({name.substr(0, name.find(" (")), pci, {}, {}});
    if (is_nic) node.nics.push_back({pci.bus_id, pci, true});
    node.pci.push_back(entry.function);
    for (const auto& bridge : entries) {
      const auto& id = bridge.function.bus_id;
      if (std::ranges::count(pci.bridges, id) > 0 && node.function(id).bus_id.empty())
        node.pci.push_back(bridge.function);
    }
  }
  return node;
}

}  // namespace

bool read_lspci(const Paste& paste, ImportedResults& imported) {
  std::vector<Entry> entries;
  bool found = false;
  for (const auto& line : paste.lines) {
    if (const auto id = as_bus_id(line.words[0]); !id.empty() && contains(line.text, ": ")) {
      const auto has = [&](std::string_view part) { return contains(line.text, part); };
      entries.push_back({{id}, line.text});
      entries.back().function.emulated =
          has("PCI bridge") && (has("XIO3130") || has("QEMU") || has("Amazon"));
    } else if (!entries.empty()) {
      read_detail(paste, line, entries.back());
    } else if (line.text.starts_with("ACSCtl:")) {
      imported.pasted.loose_acs.push_back(redirects(line.text));
      found = true;
    }
  }
  if (entries.empty()) return found;
  auto node = as_node(paste, entries);
  if (node.pci.empty())
    imported.notes.push_back(
        fmt::format("{} lists no NVIDIA GPU and no RDMA NIC, and other devices are not judged",
                    quote(paste.file)));
  imported.nodes.push_back(std::move(node));
  return true;
}

}  // namespace gpupath::readers
