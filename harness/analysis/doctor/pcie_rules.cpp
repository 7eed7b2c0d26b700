#include <set>

#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

/// A link on the way to a GPU or a NIC.
struct Trained {
  std::string name;
  PcieLink now;
  PcieLink card;
  std::optional<PcieLink> slot;
  std::optional<unsigned> payload;
  /// A GPU that was not seen under load, and shows a low speed.
  bool idle = false;
  const Nic* nic = nullptr;
};

/// Small transfers need not wake a GPU's link.
bool moved_much_data(const Host& host, unsigned gpu) {
  return std::ranges::any_of(host.cases, [&](const CaseResult* each) {
    return each->figures && each->subject.size.count >= 1U << 20U &&
           std::ranges::any_of(each->subject.participants, [&](const Participant& who) {
             return who.host == host.node.name && who.gpu == gpu;
           });
  });
}

std::vector<Trained> links_of(const Host& host) {
  const auto& node = host.node;
  std::vector<Trained> links;
  const auto add = [&](Trained link, const PciFunction& function, std::optional<PcieLink> now) {
    if (!now || !function.capable || std::ranges::count(links, link.name, &Trained::name) > 0)
      return;
    link.now = *now;
    link.card = *function.capable;
    link.payload = function.max_payload;
    links.push_back(std::move(link));
  };
  for (const auto& device : devices_of(node)) {
    const auto& bridges = device.pci.bridges;
    const auto state = device.gpu ? host.gpu_states[*device.gpu] : std::nullopt;
    const auto now = device.gpu ? analysis::busy_link(node, node.gpus[*device.gpu], state)
                                : device.function.trained;
    const bool seen_busy = state && state->pcie_width && moved_much_data(host, *device.gpu);
    const auto shown = state && state->pcie_width ? now : device.function.trained;
    const bool idle = device.gpu && !seen_busy && shown.value_or(PcieLink{}).generation <= 2;
    auto function = device.function;
    if (!function.capable && state && state->pcie_max_generation > 0U && state->pcie_max_width > 0U)
      function.capable = PcieLink{*state->pcie_max_generation, *state->pcie_max_width};
    add({device.name,
         {},
         {},
         node.function(bridges.empty() ? "" : bridges.back()).capable,
         {},
         idle,
         device.nic},
        function, now);
    for (std::size_t level = 2; level < bridges.size(); level += 2) {
      const auto& port = node.function(bridges[level]);
      add({"switch " + port.bus_id, {}, {}, node.function(bridges[level - 1]).capable, {}}, port,
          port.trained);
    }
  }
  return links;
}

double payload_rate(const Trained& link, PcieLink at) {
  return analysis::pcie_rates(at.rate(), at.rate(), link.payload).high;
}

/// A NIC gains only up to its port's rate.
double gain_from(const Host& host, const Trained& link, PcieLink better) {
  const auto wire = link.nic != nullptr
                        ? analysis::rdma_wire(host.node, *link.nic, analysis::Way::up).rates
                        : std::nullopt;
  return std::min(payload_rate(link, better), wire ? wire->high : 1e18) /
         payload_rate(link, link.now);
}

std::string measured_on(const Host& host, const Trained& link) {
  double best = 0;
  for (const auto* each : host.cases) {
    if (each->ceiling && each->ceiling->verdict && each->ceiling->hop.device == link.name &&
        !(each->subject.messages() && each->subject.messages()->two_way))
      best = std::max(best, figure_of(each));
  }
  const double most = payload_rate(link, link.now) / 1e9;
  return fmt::format("That carries at most {} GB/s ({} Gb/s){}", rounded(most), rounded(most * 8),
                     best > 0 ? fmt::format(", and {} GB/s was measured", rounded(best)) : "");
}

void report_link(const Host& host, const Trained& link, unsigned PcieLink::*part, RuleOutput& out) {
  if (link.now.*part >= link.card.*part) return;
  auto better = link.now;
  better.*part = link.card.*part;
  const double gain = gain_from(host, link, better);
  const bool by_slot = link.slot && *link.slot.*part <= link.now.*part;
  // A board may be built so; and a NIC may still fill its port.
  const bool starves_port = link.nic != nullptr && link.nic->line_rate && gain > 1.1;
  const auto severity = gain <= 1.02                               ? note
                        : starves_port || (!by_slot && !link.idle) ? problem
                                                                   : warning;
  const auto* const cause = by_slot     ? "the slot limits it"
                            : link.slot ? "the slot allows more, so the link trained low"
                                        : "the slot's limit is not known";
  out.add(severity, link.name,
          fmt::format("The link is {}, and the card can do {}; {}. {}.{}", name_of(link.now),
                      name_of(link.card), cause, measured_on(host, link),
                      link.idle ? " The GPU was idle, so confirm this under load." : ""),
          by_slot ? "Move it to a slot that can do " + name_of(link.card) + "."
                  : "Reseat it, and check the riser, the slot's wiring, and the BIOS's "
                    "bifurcation and speed settings; or try another slot.",
          gain > 1.02 ? std::optional(gain) : std::nullopt);
}

void width(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& link : links_of(host)) report_link(host, link, &PcieLink::width, out);
  for (const auto& device : devices_of(host.node)) {
    if (!device.function.capable)
      out.skip("PCIe width and speed",
               "the links' capabilities are not known; a topology file lacks them, and lspci "
               "shows them only with -vv as root");
  }
}

void speed(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& link : links_of(host)) report_link(host, link, &PcieLink::generation, out);
}

void report_loose_links(const RuleInput& input, unsigned PcieLink::*part, RuleOutput& out) {
  std::map<std::string, Words> devices_with;
  std::map<std::string, const LooseLink*> examples;
  for (const auto& link : input.pasted.links) {
    if (link.trained.*part >= link.capable.*part) continue;
    if (link.among_many) {
      const Unchecked unnamed{"the links of unnamed devices",
                              "some are below their capability, as many are by design; paste "
                              "'lspci -vv -s BUS_ID' of the GPU or NIC"};
      if (std::ranges::count(out.unchecked, unnamed) == 0) out.unchecked.push_back(unnamed);
      continue;
    }
    const auto key = name_of(link.trained) + name_of(link.capable);
    add_once(devices_with[key], link.device);
    examples[key] = &link;
  }
  for (const auto& [key, link] : examples) {
    const bool may_idle = part == &PcieLink::generation && link->trained.generation <= 2 &&
                          !contains(link->device, "NIC");
    const double most =
        analysis::pcie_rates(link->trained.rate(), link->trained.rate(), std::nullopt).high / 1e9;
    auto better = link->trained;
    better.*part = link->capable.*part;
    out.add(
        may_idle ? note : warning, some_of(devices_with[key]),
        fmt::format(
            "The link is {}, and the device can do {}. That carries at most {} GB/s ({} Gb/s).",
            name_of(link->trained), name_of(link->capable), rounded(most), rounded(8 * most)),
        may_idle
            ? "An idle GPU lowers its speed, which is harmless. Read the link again under load."
            : "If this is the slow GPU or NIC, check that its slot can do as much, and reseat it.",
        may_idle ? std::nullopt
                 : std::optional(better.rate().bytes_per_second /
                                 link->trained.rate().bytes_per_second));
  }
}

void loose_width(const RuleInput& input, RuleOutput& out) {
  report_loose_links(input, &PcieLink::width, out);
}

void loose_speed(const RuleInput& input, RuleOutput& out) {
  report_loose_links(input, &PcieLink::generation, out);
}

void nic_slot(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& link : links_of(host)) {
    // With Data Direct, the NIC's own link serves only host memory.
    if (link.nic == nullptr || !link.nic->line_rate || has_data_direct(host.node) ||
        link.now != link.card)
      continue;
    const double wire = analysis::rdma_wire(host.node, *link.nic, analysis::Way::up).rates->low;
    if (payload_rate(link, link.now) >= 0.95 * wire) continue;
    out.add(warning, link.name,
            fmt::format("Its port runs at {:g} Gb/s, and its PCIe link is {}. {}.",
                        link.nic->line_rate->gb_per_second() * 8, name_of(link.now),
                        measured_on(host, link)),
            "This card cannot fill its port; only a wider or newer one can.",
            wire / payload_rate(link, link.now));
  }
}

void shared_uplink(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  struct Uplink {
    Words gpus;
    double wanted = 0;
    double rate = 0;
  };
  std::map<std::string, Uplink> uplinks;
  for (unsigned gpu = 0; gpu < host.node.gpus.size(); ++gpu) {
    const auto route = analysis::gpu_route(host.node, gpu, host.gpu_states[gpu], analysis::Way::up);
    if (has_nvlink_to_host(host.node, host.node.gpus[gpu]) || route.size() < 2 || !route[0].rates ||
        !route[1].rates)
      continue;
    auto& uplink = uplinks[host.node.gpus[gpu].pci.bridges[2]];
    uplink.gpus.push_back(fmt::format("GPU{}", gpu));
    uplink.wanted += route[0].rates->high;
    uplink.rate = route[1].rates->high;
  }
  for (const auto& [id, uplink] : uplinks) {
    if (uplink.gpus.size() < 2 || uplink.wanted < 1.3 * uplink.rate) continue;
    out.add(note, join(uplink.gpus, "+"),
            fmt::format("{} GPUs share one switch uplink of at most {} GB/s, which is {} GB/s each "
                        "when all copy at once.",
                        uplink.gpus.size(), rounded(uplink.rate / 1e9),
                        rounded(uplink.rate / 1e9 / static_cast<double>(uplink.gpus.size()))),
            "The board is built so. Spread the GPUs that copy at the same time over the switches.");
  }
}

/// For each GPU of a set: its rate alone, or its even part of a link that it shares.
std::vector<double> explained_by_links(const Host& host, const CaseResult& result) {
  std::vector<analysis::Route> routes;
  std::map<std::string, double> users;
  for (const auto gpu : gpus_of(result.subject)) {
    if (gpu >= host.node.gpus.size()) return {};
    for (const auto& hop : routes.emplace_back(
             analysis::host_route(host.node, gpu, host.gpu_states[gpu], analysis::Way::up)))
      ++users[hop.key];
  }
  auto explained = result.alone;
  for (std::size_t role = 0; role < routes.size(); ++role) {
    for (const auto& hop : routes[role]) {
      if (hop.rates && users[hop.key] > 1)
        explained[role] = std::min(explained[role], hop.rates->high / 1e9 / users[hop.key]);
    }
  }
  return explained;
}

void contention(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  std::set<unsigned> told;
  for (const auto* each : host.cases) {
    const auto& subject = each->subject;
    if (each->alone.empty() || analysis::host_memory_of(subject) != MemoryKind::pinned ||
        subject.local()->load || subject.local()->numa.kind != NumaSide::Kind::local ||
        subject.size.count < 1U << 20U)
      continue;
    const auto gpus = gpus_of(subject);
    const auto together = analysis::figure_of_each(subject, *each->figures);
    const auto explained = explained_by_links(host, *each);
    for (std::size_t role = 0; role < explained.size(); ++role) {
      if (together[role] >= 0.4 * explained[role] || !told.insert(gpus[role]).second) continue;
      out.add(warning, fmt::format("GPU{}", gpus[role]),
              fmt::format(
                  "Beside {} it copies {} GB/s; alone it copies {}, and its known links allow {}.",
                  counted(gpus.size() - 1, "other GPU"), rounded(together[role]),
                  rounded(each->alone[role]), rounded(explained[role])),
              "Look for a PCIe switch that the host does not show, and compare the total with the "
              "bandwidth of host memory.",
              together[role] > 0 ? std::optional(explained[role] / together[role]) : std::nullopt);
    }
  }
}

void errors(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  // Links log a few as they train.
  constexpr std::uint64_t routine = 100;
  for (const auto& device : devices_of(host.node)) {
    const auto& port =
        host.node.function(device.pci.bridges.empty() ? "" : device.pci.bridges.back());
    const auto logged = device.function.aer_errors.value_or(0) + port.aer_errors.value_or(0);
    const auto replays =
        device.gpu ? host.gpu_states[*device.gpu].value_or(GpuState{}).pcie_replays.value_or(0) : 0;
    if (!device.function.aer_errors)
      out.skip("PCIe error counts", "only a live machine whose kernel handles AER has them");
    if (logged <= routine && replays < 10) continue;
    out.add(warning, device.name,
            fmt::format("{} AER errors since boot, and {} replays under load.", logged, replays),
            "The link is marginal. Reseat the card, and replace its riser or cable.");
  }
}

void ordering(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& device : devices_of(host.node)) {
    const auto& function = device.function;
    if (!function.relaxed_ordering)
      out.skip("relaxed ordering, read-request and payload sizes",
               "they are in PCI configuration space, which only root can read");
    if (device.nic != nullptr && function.relaxed_ordering == false) {
      out.add(warning, device.name,
              "Relaxed ordering is off, which can halve the rate of writes into memory on AMD "
              "and recent Intel CPUs.",
              fabric::advice::relaxed_ordering);
    }
    if (function.max_read_request.value_or(512) < 512) {
      out.add(warning, device.name,
              fmt::format("It asks for only {} B with each read.", *function.max_read_request),
              "Raise MaxReadReq to 512 B or more, in the BIOS or with setpci.");
    }
  }
}

}  // namespace

std::vector<Rule> pcie_rules() {
  return {{"pcie-width", width, loose_width, Blame::hardware},
          {"pcie-speed", speed, loose_speed, Blame::hardware},
          {"pcie-nic-slot", nic_slot},
          {"pcie-shared-uplink", shared_uplink},
          {"gpu-contention", contention, nullptr, Blame::symptom},
          {"pcie-errors", errors, nullptr, Blame::symptom},
          {"pcie-ordering", ordering}};
}

}  // namespace gpupath::doctor
