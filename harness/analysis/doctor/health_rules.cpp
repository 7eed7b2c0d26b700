// What the driver and the kernel say of each GPU.
#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

void for_each_gpu(const Host& host,
                  const std::function<void(const std::string& name, const GpuHealth&)>& visit) {
  const auto& node = host.node;
  for (std::size_t gpu = 0; gpu < node.gpus.size(); ++gpu)
    visit(node.gpus[gpu].pci.bus_id.empty() ? "an unnamed GPU" : fmt::format("GPU{}", gpu),
          node.health.of_gpu(gpu));
}

constexpr const char* reset_fix =
    "Drain it, and reset the GPU with 'nvidia-smi -r', or reboot. If the fault comes back, replace "
    "the GPU.";

void lost(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.lost) {
      out.add(problem, name, "The driver cannot reach it; it has fallen off the bus.",
              "Drain it, and power-cycle it. If the fault comes back, check the GPU's power, "
              "cooling and seating.");
    } else if (!health.recovery.value_or("").empty()) {
      out.add(problem, name,
              fmt::format("The driver asks for this before the GPU is used again: {}.",
                          *health.recovery),
              reset_fix);
    }
  });
}

void hang(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  if (!host.node.health.driver_hang.empty())
    out.add(problem, "", "The GPU driver hung: " + host.node.health.driver_hang + ".",
            "Drain it, read its kernel log, and reboot it.");
}

void ecc(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (!health.uncorrectable_errors && !health.lost && !is_partial(host.node) &&
        !host.node.health.gpus.empty())
      out.skip("uncorrectable memory errors", "the GPU has no ECC, or its driver does not tell");
    if (health.uncorrectable_errors > 0U) {
      out.add(problem, name,
              fmt::format("Its memory had {} since the driver was loaded.",
                          counted(*health.uncorrectable_errors, "uncorrectable error")),
              reset_fix);
    } else if (health.lifetime_errors > 0U) {
      out.add(note, name,
              fmt::format("Its memory had {} in the past, and none since the driver was loaded.",
                          counted(*health.lifetime_errors, "uncorrectable error")),
              "Nothing, unless the count grows.");
    }
  });
}

void remapping(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.remap_failed == true) {
      out.add(problem, name, "A bad part of its memory could not be taken out of use.",
              "Drain it, and replace the GPU.");
    } else if (health.remap_pending == true) {
      out.add(warning, name,
              "A bad part of its memory waits to be remapped. Work is safe until then.",
              "Reset the GPU when it is idle.");
    }
  });
}

struct XidMeaning {
  enum class Source { hardware, application, harmless, unclear };
  Source source;
  const char* text;
};

/// From NVIDIA's catalog of Xids.
XidMeaning meaning_of(unsigned xid) {
  using enum XidMeaning::Source;
  static const std::map<unsigned, XidMeaning> known{
      {13, {application, "an exception in a kernel"}},
      {31, {application, "a bad address"}},
      {43, {application, "a program was stopped after a fault"}},
      {45, {application, "a program was ended"}},
      {68, {application, "an exception in the video decoder"}},
      {48, {hardware, "an uncorrectable memory error"}},
      {95, {hardware, "an uncontained memory error"}},
      {140, {hardware, "an unrecovered memory error"}},
      {64, {hardware, "a row of memory could not be remapped"}},
      {62, {hardware, "its micro-controller halted"}},
      {74, {hardware, "an NVLink error"}},
      {79, {hardware, "it fell off the bus"}},
      {119, {hardware, "its firmware timed out"}},
      {120, {hardware, "an error in its firmware"}},
      {143, {hardware, "it failed to start"}},
      {63, {harmless, "a row of memory is to be remapped"}},
      {92, {harmless, "many corrected memory errors"}},
      {94, {harmless, "a contained memory error"}}};
  const auto found = known.find(xid);
  return found != known.end() ? found->second
                              : XidMeaning{unclear, "its meaning depends on its details"};
}

const char* xid_fix(XidMeaning::Source source) {
  using enum XidMeaning::Source;
  if (source == hardware) return reset_fix;
  if (source == application)
    return "This is most often a fault of the program, and not of the GPU. Run the program under "
           "compute-sanitizer.";
  return source == harmless ? "The GPU dealt with it. Watch whether it comes back."
                            : "Look it up in NVIDIA's catalog of Xids.";
}

void xids(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  using enum XidMeaning::Source;
  const auto& gpus = host.node.gpus;
  if (!host.node.health.events && !is_partial(host.node) && !gpus.empty() &&
      !host.node.health.gpus.empty())
    out.skip("Xid errors and flapping ports", "only root may read the kernel's log here");
  for (const auto& event : host.node.health.events.value_or(std::vector<KernelEvent>{})) {
    if (event.kind != KernelEvent::Kind::xid) continue;
    const auto gpu =
        std::ranges::find(gpus, event.bus_id, [](const Gpu& each) { return each.pci.bus_id; });
    const auto [source, text] = meaning_of(event.xid);
    out.add(event.old || source == application || source == harmless ? note
            : source == hardware                                     ? problem
                                                                     : warning,
            gpu != gpus.end() ? fmt::format("GPU{}", gpu - gpus.begin()) : "GPU " + event.bus_id,
            fmt::format("The kernel logged {}Xid {} ({}){}.", event.old ? "an old " : "", event.xid,
                        text, event.count > 1 ? fmt::format(", {} times", event.count) : ""),
            event.old ? "Nothing, unless it comes back." : xid_fix(source));
  }
}

void flapping(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for (const auto& event : host.node.health.events.value_or(std::vector<KernelEvent>{})) {
    const auto nic = std::ranges::find_if(host.node.nics, [&](const Nic& each) {
      return !event.bus_id.empty() &&
             (each.pci.bus_id == event.bus_id || each.name == event.bus_id);
    });
    // A port goes down once or twice as it is set up.
    if (event.kind != KernelEvent::Kind::link_down || event.count < 3 ||
        nic == host.node.nics.end() || nic->management)
      continue;
    out.add(event.old         ? note
            : event.count < 6 ? warning
                              : problem,
            nic->name,
            fmt::format("Its link went down {} times{}.", event.count,
                        event.old ? ", but not lately" : " lately"),
            "Reseat or replace the cable and its transceivers.");
  }
}

void fabric_manager(const RuleInput& /*input*/, const Host& host, RuleOutput& out) {
  for_each_gpu(host, [&](const std::string& name, const GpuHealth& health) {
    if (health.fabric_ready == false)
      out.add(problem, name,
              "The fabric manager has not set up its NVLinks, so CUDA cannot start on it.",
              "Start nvidia-fabricmanager, of the same version as the driver, and read its log.");
  });
}

}  // namespace

std::vector<Rule> health_rules() {
  return {{"gpu-lost", lost, nullptr, Blame::hardware},
          {"driver-hang", hang, nullptr, Blame::hardware},
          {"port-flapping", flapping, nullptr, Blame::hardware},
          {"gpu-ecc", ecc, nullptr, Blame::hardware},
          {"gpu-remap", remapping, nullptr, Blame::hardware},
          {"xid", xids, nullptr, Blame::hardware},
          {"fabric-manager", fabric_manager, nullptr, Blame::hardware}};
}

}  // namespace gpupath::doctor
