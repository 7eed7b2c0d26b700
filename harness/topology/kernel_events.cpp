#include "topology/kernel_events.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"
#include "topology/sysfs.hpp"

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
    for (auto& each : events) each.old = each.old || each.kind != KernelEvent::Kind::link_down;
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
  } else if (contains(line, "Link down") || contains(line, "Link DOWN")) {
    event.kind = KernelEvent::Kind::link_down;
  } else {
    return false;
  }
  event.bus_id = first_bus_id(line);
  // As in "infiniband mlx5_0: Port: 1 Link DOWN".
  if (event.bus_id.empty() && line.starts_with("infiniband "))
    event.bus_id = line.substr(11, line.find(':') - 11);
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

std::optional<std::vector<KernelEvent>> read_kernel_events(const std::filesystem::path& root,
                                                           Seconds since) {
  const FileDescriptor log(::open((root / "dev/kmsg").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!log.is_open()) return std::nullopt;
  std::string text;
  std::array<char, 8192> record{};
  // EPIPE says that records were overwritten, and the next read goes on.
  for (ssize_t count = 1; count > 0 || (count < 0 && errno == EPIPE);) {
    count = ::read(log.number(), record.data(), record.size());
    text.append(record.data(), static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  }
  const Seconds uptime{static_cast<double>(read_number(root / "proc/uptime").value_or(0))};
  std::vector<KernelEvent> events;
  // Each is "priority,number,microseconds,flags;text".
  for (const auto& line : split(text, '\n')) {
    const auto fields = split(line.substr(0, line.find(';')), ',');
    if (fields.size() < 4 || !contains(line, ";")) continue;
    const Seconds time{std::strtod(fields[2].c_str(), nullptr) / 1e6};
    add_kernel_line(line.substr(line.find(';') + 1), events, uptime - time > since);
  }
  return events;
}

}  // namespace gpupath::topology
