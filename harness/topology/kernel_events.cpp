#include "topology/kernel_events.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"

namespace gpupath::topology {
namespace {

/// The first "0000:3b:00" or "3b:00.0" in the text, as function 0 unless it names another.
std::string first_bus_id(std::string_view text) {
  const auto is_hex = [&](std::size_t at, std::size_t count) {
    return at + count <= text.size() && text.substr(at, count).find_first_not_of(
                                            "0123456789abcdefABCDEF") == std::string_view::npos;
  };
  for (std::size_t at = 0; at + 7 <= text.size(); ++at) {
    const bool has_domain = is_hex(at, 4) && text[at + 4] == ':';
    const auto bus = at + (has_domain ? 5 : 0);
    if (!is_hex(bus, 2) || !is_hex(bus + 3, 2) || text[bus + 2] != ':') continue;
    const bool has_function = is_hex(bus + 6, 1) && text[bus + 5] == '.';
    if (has_domain || has_function)
      return (has_domain ? "" : "0000:") + lowercase(text.substr(at, bus + 5 - at)) +
             (has_function ? std::string(text.substr(bus + 5, 2)) : ".0");
  }
  return {};
}

}  // namespace

bool add_kernel_line(std::string_view line, std::vector<KernelEvent>& events, bool old) {
  if (contains(line, "NVRM: loading NVIDIA")) {
    for (auto& each : events) each.old = true;
    return true;
  }
  KernelEvent event{.old = old};
  if (const auto xid = line.find("NVRM: Xid (");
      xid != std::string_view::npos && contains(line.substr(xid), "): ")) {
    line.remove_prefix(xid);
    event.xid = static_cast<unsigned>(
        std::strtoul(std::string(line.substr(line.find("): ") + 3, 4)).c_str(), nullptr, 10));
  } else if (contains(line, "NVRM: GPU") && contains(line, "has fallen off the bus")) {
    constexpr unsigned off_the_bus = 79;
    event.xid = off_the_bus;
  } else if (contains(line, "IO_PAGE_FAULT") ||
             (contains(line, "DMAR: [DMA") && contains(line, "fault"))) {
    event.kind = KernelEvent::Kind::iommu_fault;
    line.remove_prefix(contains(line, "device") ? line.find("device") : 0);
  } else {
    return false;
  }
  event.bus_id = first_bus_id(line);
  const auto key = [](const KernelEvent& it) {
    return std::tie(it.kind, it.bus_id, it.xid, it.old);
  };
  const auto known = std::ranges::find(events, key(event), key);
  if (known == events.end()) {
    events.push_back(event);
  } else {
    ++known->count;
  }
  return true;
}

}  // namespace gpupath::topology
