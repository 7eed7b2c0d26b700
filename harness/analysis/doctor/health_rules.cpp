// What the driver and the kernel say of each GPU.
#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

void for_each_gpu(const Host& host,
                  const std::function<void(const std::string& name, const GpuHealth&)>& visit) {
  const auto& node = host.node;
  for (std::size_t gpu = 0; gpu < node.gpus.size(); ++gpu)
    visit(node.gpus[gpu].pci.bus_id.empty() ? "an unnamed GPU" : fmt::format("GPU{}", gpu),
          node.health.of_gpu(gpu));
}

void lost(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.lost) {
      out.add(problem, name, Sign::off_the_bus);
    } else if (!health.recovery.value_or("").empty()) {
      out.add(problem, name, RecoveryAsked{*health.recovery});
    }
  });
}

void hang(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  if (!host.node.health.driver_hang.empty())
    out.add(problem, "", DriverHung{host.node.health.driver_hang});
}

void ecc(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (!health.uncorrectable_errors && !health.lost && !is_partial(host.node) &&
        !host.node.health.gpus.empty())
      out.skip(Gap::ecc);
    if (health.uncorrectable_errors > 0U) {
      out.add(problem, name, MemoryErrors{*health.uncorrectable_errors, true});
    } else if (health.lifetime_errors > 0U) {
      out.add(note, name, MemoryErrors{*health.lifetime_errors, false});
    }
  });
}

void remapping(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.remap_failed == true) {
      out.add(problem, name, Sign::remap_failed);
    } else if (health.remap_pending == true) {
      out.add(warning, name, Sign::remap_pending);
    }
  });
}

/// From NVIDIA's catalog of Xids.
Xid::Source source_of(unsigned xid) {
  using enum Xid::Source;
  const auto is_in = [&](std::initializer_list<unsigned> codes) {
    return std::ranges::count(codes, xid) > 0;
  };
  if (is_in({13, 31, 43, 45, 68})) return application;
  if (is_in({48, 62, 64, 74, 79, 95, 119, 120, 140, 143})) return hardware;
  return is_in({63, 92, 94}) ? harmless : unclear;
}

void xids(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  using enum Xid::Source;
  const auto& gpus = host.node.gpus;
  if (!host.node.health.events && !is_partial(host.node) && !gpus.empty() &&
      !host.node.health.gpus.empty())
    out.skip(Gap::kernel_log);
  for (const auto& event : host.node.health.events.value_or(std::vector<KernelEvent>{})) {
    if (event.kind != KernelEvent::Kind::xid) continue;
    const auto gpu =
        std::ranges::find(gpus, event.bus_id, [](const Gpu& each) { return each.pci.bus_id; });
    const auto source = source_of(event.xid);
    out.add(event.old || source == application || source == harmless ? note
            : source == hardware                                     ? problem
                                                                     : warning,
            gpu != gpus.end() ? fmt::format("GPU{}", gpu - gpus.begin()) : "GPU " + event.bus_id,
            Xid{event, source});
  }
}

void flapping(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& event : host.node.health.events.value_or(std::vector<KernelEvent>{})) {
    const auto nic = std::ranges::find_if(host.node.nics, [&](const Nic& each) {
      return !event.bus_id.empty() &&
             (each.pci.bus_id == event.bus_id || each.name == event.bus_id);
    });
    if (event.kind != KernelEvent::Kind::link_down || event.count < policy::flaps_to_warn ||
        nic == host.node.nics.end() || nic->management)
      continue;
    out.add(event.old                              ? note
            : event.count < policy::flaps_to_drain ? warning
                                                   : problem,
            nic->name, Flaps{event});
  }
}

void fabric_manager(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.fabric_ready == false) out.add(problem, name, Sign::fabric_not_ready);
  });
}

}  // namespace

std::vector<RuleEntry> health_rules() {
  return {{Rule::gpu_lost, lost, nullptr, Bearing::broken_part},
          {Rule::driver_hang, hang, nullptr, Bearing::broken_part},
          {Rule::port_flapping, flapping, nullptr, Bearing::hardware},
          {Rule::gpu_ecc, ecc, nullptr, Bearing::broken_part},
          {Rule::gpu_remap, remapping, nullptr, Bearing::broken_part},
          {Rule::xid, xids, nullptr, Bearing::broken_part},
          {Rule::fabric_manager, fabric_manager, nullptr, Bearing::hardware}};
}

}  // namespace gpupath::doctor
