// What a host has and lacks, and what a run left unmeasured or unchecked.
#include <algorithm>

#include "analysis/policy.hpp"
#include "base/match.hpp"
#include "fabric/advice.hpp"
#include "report/wording/commands.hpp"
#include "report/wording/parts.hpp"
#include "report/wording/text.hpp"

namespace gpupath::report {
namespace {

using evidence::DeviceKind;

constexpr const char* width_fix =
    "Reseat the card, and check its riser and the slot's settings in the BIOS.";
constexpr const char* nothing_to_compare =
    "no ceiling is known, no limit is set, and there are too few like parts to compare";

std::string kind_name(DeviceKind kind) {
  return kind == DeviceKind::gpu ? "GPU" : "NIC";
}

std::string count_fix(const Node& node, DeviceKind kind) {
  if (kind == DeviceKind::nic)
    return "Check the cables, the switch ports and the subnet manager; 'ibstat' shows each port.";
  const auto unusable =
      std::ranges::find_if(node.gpus, [](const Gpu& gpu) { return !gpu.unusable.empty(); });
  const auto& why = unusable != node.gpus.end() ? unusable->unusable : node.cuda_problem;
  return (why.empty() ? "" : "The cause given is: " + why + ". ") +
         "Check the driver with 'nvidia-smi', and the kernel log for Xid errors.";
}

Text inventory_text(DeviceKind kind, const std::string& brief, const std::string& fix,
                    const RunInfo& info) {
  return {fmt::format("{}s: {}.", kind_name(kind), brief), fix, "",
          shell_command(command_to_repeat(info)), brief};
}

/// Its unit, and what to do about too little of it.
std::pair<const char*, std::string> describe_quantity(const evidence::LessThanOthers& it) {
  using enum evidence::Quantity;
  switch (it.quantity) {
    case gpus: return {"working GPUs", count_fix(*it.node, DeviceKind::gpu)};
    case nics: return {"working NICs", count_fix(*it.node, DeviceKind::nic)};
    case memory_gib: return {"GiB of memory", "Check its memory modules."};
    case lanes: return {"PCIe lanes", width_fix};
    case gigabits: break;
  }
  return {"Gb/s", "Check the cable and the speed of the switch port."};
}

Text unlike_text(const evidence::UnlikeBaseline& it, const RunInfo& info) {
  using Wording = std::pair<const char*, const char*>;
  constexpr auto other_part = "Fit the right GPU, or give such hosts a file of their own.";
  const auto [what, fix] =
      std::to_array<Wording>({{"PCIe generation", width_fix},
                              {"number of NVLinks that are up",
                               "Check 'nvidia-smi nvlink -s' and the fabric manager. If a reset "
                               "does not help, replace the GPU or its baseboard."},
                              {"model", other_part},
                              {"memory", other_part},
                              {"MIG mode", "Set it with 'nvidia-smi -mig'."}})
          .at(static_cast<std::size_t>(it.in));
  return inventory_text(it.kind,
                        fmt::format("the {} of {} is {}, not {}", what, it.device,
                                    it.own.value_or("unknown"), it.expected),
                        it.own ? fix : "Run where that can be read, or do not expect it.", info);
}

Text version_text(const evidence::OtherVersion& it) {
  const auto brief = fmt::format(
      "{} is {}, not {}",
      in_order("NVIDIA driver", "VBIOS", "firmware").at(static_cast<std::size_t>(it.of)),
      it.own.value_or("unknown"), join(it.expected, " or "));
  return {"Its " + brief + ".",
          "Install the baseline's version, or add this one under expect.versions.", "", "",
          "its " + brief};
}

Text fall_text(const evidence::SlowerThanBefore& it, const Context& context) {
  const auto& info = context.summary.info;
  const auto percent = 100 * advantage(it.metric, it.now, it.before);
  const auto series = it.series + ", " + format_bytes(it.size);
  const auto what =
      it.like_parts > 0
          ? fmt::format("Most of {} like figures, such as {}, are at {:.0f}% of what they were",
                        it.like_parts, series, percent)
          : fmt::format("{} is at {}, {:.0f}% of its earlier {}", series,
                        rounded(it.metric, it.now), percent, rounded(it.metric, it.before, it.now));
  const auto when = it.is_gradual
                        ? fmt::format(". That has sunk little by little since {}, over {}.",
                                      it.since, counted(it.runs, "run"))
                        : fmt::format(", since {} ({}).", it.since, counted(it.runs, "run"));
  auto hosts = context.finding.hosts;
  for (const auto& host : context.clear_hosts) {
    if (hosts.size() < context.finding.hosts.size() + policy::fewest_like_parts)
      add_once(hosts, host);
  }
  const bool is_of_all = it.like_parts > 0 || hosts.size() < 2;
  return {
      what + when +
          (it.changes.empty() ? " Nothing that is recorded changed then."
                              : " Changed then: " + join(it.changes, "; ") + "."),
      it.like_parts > 0 ? "Check what the hosts share: the fabric's load, the software and the "
                          "settings. This blames no host."
      : context.finding.drains() ? "Look at what was done to it then."
                                 : "Measure it beside healthy hosts. If the new figure is meant, "
                                   "move the earlier runs away.",
      "",
      shell_command(is_of_all ? command_to_repeat(info)
                              : Words{"gpupath", "locate", "--hosts", format_host_list(hosts)})};
}

std::string command_to_check(const analysis::Summary& summary) {
  return summary.directory.empty()
             ? "gpupath run"
             : shell_command(Words{"gpupath", "check", summary.directory, "--expect", "good.yaml"});
}

Text driver_text(const evidence::NoGpuDriver& it) {
  const auto& node = *it.node;
  const auto gpus = counted(node.gpus.size(), "GPU");
  if (it.was_needed)
    return {fmt::format("It has {} on its PCI bus, and no driver for any: {}.", gpus,
                        node.cuda_problem),
            "Install the GPU driver, or give the container access to it."};
  return {fmt::format("It has {}, and {}: {}.", gpus,
                      std::ranges::count(node.gpus, "", &Gpu::unusable) > 0 ? "CUDA offers none"
                                                                            : "no driver for any",
                      node.cuda_problem),
          "Check the driver with 'nvidia-smi'. To drain for this, expect a number of GPUs."};
}

Text link_errors_text(const evidence::LinkErrorCounts& it, const RunInfo& info) {
  const bool of_pcie = it.pcie_replays > 0;
  return {
      fmt::format("Its link counted {} in one case; a healthy link counts none.",
                  of_pcie ? counted(it.pcie_replays, "PCIe replay") : describe_trouble(it.counts)),
      of_pcie ? "Reseat the card, and replace its riser."
              : "Reseat or replace the cable and its transceivers.",
      "", command_to_confirm(info)};
}

std::string describe_silence(const evidence::Silent& it) {
  if (!it.to_probe) return it.why;
  return "It did not answer" + (it.why.empty() ? "" : ": " + it.why);
}

Text missing_text(const evidence::MissingCases& it, const analysis::Summary& summary) {
  const auto& reason = it.first->reason;
  const bool skipped = it.first->status == Status::skipped;
  const auto* const without_gpus =
      std::ranges::all_of(summary.info.cluster.nodes, is_cpu_node)
          ? "Leave those cases out, or set expect.gpus to 0. If there should be GPUs, check their "
            "power and seating, or that the virtual machine was given them."
          : "Make the GPUs usable. For hosts that have none, set expect.gpus to 0.";
  return {fmt::format("{} {} {}: {}.", counted(it.count, "case"), it.count == 1 ? "was" : "were",
                      skipped ? "skipped" : "not run", reason.text),
          reason.cause == Cause::no_gpu ? without_gpus
          : skipped                     ? "Provide what is missing, or leave those cases out."
          : reason.cause == Cause::not_started
              ? "Check the launcher and the settings of MPI and UCX; this blames no host."
              : "Remove the cause, and measure again.",
          "", skipped ? shell_command(command_to_repeat(summary.info)) : command_to_resume(summary),
          name_of(it.first->status) + ": " + reason.text};
}

Text incomplete_text(const analysis::Summary& summary) {
  if (summary.info.purpose == Purpose::health)
    return {fmt::format("Not all was checked: {}.", join(summary.info.preflight, "; ")),
            "Give it a longer --deadline, and keep nvidia-persistenced running."};
  const auto holds =
      fmt::format("holds only {} of {} measurements", summary.stored, summary.info.planned);
  if (summary.lost_lines > 0)
    return {fmt::format("The run {}. {} cannot be read; the first: {}.", holds,
                        counted(summary.lost_lines, "line"), summary.warnings.front()),
            "Restore its files, or measure what is lost.", "", command_to_resume(summary),
            "it " + holds};
  return {"The run " + holds + ".", "Finish it.", "", command_to_resume(summary), "it " + holds};
}

std::string describe_area(evidence::Area area) {
  using enum evidence::Area;
  return area == network ? "the figures between hosts"
         : area == gpu   ? "the figures of the GPUs"
                         : "the figures inside the host";
}

/// What is missing, and the one command whose output has it.
std::pair<const char*, std::string> describe_lack(evidence::Lack lack) {
  using enum evidence::Lack;
  constexpr auto survey = "gpupath run survey --hosts HOST1,HOST2,HOST3";
  switch (lack) {
    case gpu_matrix: return {"the links between the GPUs are", "nvidia-smi topo -m"};
    case gpu_link: return {"the PCIe link of the GPU under load is", "nvidia-smi -q"};
    case nvlinks: return {"the links between the GPUs are", "nvidia-smi nvlink -s"};
    case nccl_log:
      return {"NCCL's log is", std::string(fabric::advice::show_nccl_path) + " COMMAND"};
    case tcp_port: return {"the port's rate is", "ethtool INTERFACE"};
    case rdma_port: return {"the port's rate is", "ibstat"};
    case link_and_path: return {"the link and the path are", "ibstat"};
    case nic_link: return {"the PCIe link of the NIC is", "sudo lspci -vv -d 15b3:"};
    case path: return {"the path is", std::string(fabric::advice::show_ucx_path) + " COMMAND"};
    case like_host: return {"a like host to compare with is", survey};
    case large_size:
      return {"a size that is large enough to fill a link is",
              "COMMAND  # at its default size, or with 256 MiB"};
    case gpu_identity: return {"which of the listed GPUs it ran on is", "nvidia-smi"};
    case like_gpu:
      return {"it stays inside each GPU and says nothing of peers, and that memory's ceiling is",
              "gpupath run gpus"};
    case nccl_rates:
      return {"the ports' rate is", std::string(fabric::advice::show_nccl_ports) + " COMMAND"};
    case like_pair: break;
  }
  return {"a like pair of hosts to compare with is", survey};
}

Text import_text(const evidence::UnjudgedImport& it) {
  const auto [what, command] = describe_lack(it.lack);
  const auto& subject = it.best->subject;
  return {fmt::format(
              "{} reaches {}{}, and is not judged: {} missing.", name_of_import(subject),
              rounded(subject.metric, it.best->figures->median),
              it.curves > 1 ? fmt::format(" (with {})", counted(it.curves - 1, "more curve")) : "",
              what),
          "Run this, and add its output to the text:", "", command};
}

}  // namespace

Text text_of(const evidence::OfRun& found, const Context& context) {
  using namespace evidence;
  const auto& summary = context.summary;
  const auto& info = summary.info;
  return match(
      found,
      [&](const DeviceCount& it) {
        return inventory_text(it.kind,
                              it.expected
                                  ? fmt::format("{} working, not {}", it.working, *it.expected)
                                  : "there is no working " + kind_name(it.kind),
                              count_fix(*it.node, it.kind), info);
      },
      [&](const HiddenGpus& it) {
        return inventory_text(
            DeviceKind::gpu,
            fmt::format("the job sees only {} of the {} that are expected", it.seen, it.expected),
            "Give the job every GPU of the host.", info);
      },
      [&](const CountsOtherPorts& it) {
        return inventory_text(DeviceKind::nic,
                              fmt::format("{} working in the compute fabric, not {}; the ports of "
                                          "other fabrics would make up that number",
                                          it.compute, it.all),
                              "Expect only the compute fabric's ports, as 'gpupath expect' does. "
                              "If the number is right, a NIC is missing.",
                              info);
      },
      [&](const PortRate& it) {
        return it.gigabits
                   ? inventory_text(DeviceKind::nic,
                                    fmt::format("{} runs at {} Gb/s, not {}", it.device,
                                                *it.gigabits, it.expected),
                                    "Check the cable and the speed of the switch port.", info)
                   : inventory_text(DeviceKind::nic, it.device + " has an unknown rate",
                                    "Do not expect a rate of it.", info);
      },
      [&](const DeviceWidth& it) {
        return it.width
                   ? inventory_text(
                         it.kind,
                         fmt::format("{} is x{}, not x{}", it.device, *it.width, it.expected),
                         width_fix, info)
                   : inventory_text(
                         it.kind, it.device + " has an unknown width",
                         "Run where sysfs shows the PCIe links, or do not expect a width.", info);
      },
      [&](const UnlikeBaseline& it) { return unlike_text(it, info); },
      [](const OtherVersion& it) { return version_text(it); },
      [&](const SlowerThanBefore& it) { return fall_text(it, context); },
      [&](const LessThanOthers& it) -> Text {
        const auto [unit, fix] = describe_quantity(it);
        const auto brief =
            fmt::format("{} has {} {}; {} have {}", it.device.empty() ? "It" : it.device, it.own,
                        unit, it.of_most ? "most hosts" : "half of the hosts", it.others);
        return {brief + ".", fix, "", command_to_check(summary), brief};
      },
      [](const NoGpuDriver& it) { return driver_text(it); },
      [](const UnusableGpu& it) -> Text {
        return {fmt::format("It is on the bus, but cannot be used: {}.", it.gpu->unusable),
                "If that is meant, expect the number of GPUs that work."};
      },
      [&](const LinkErrorCounts& it) { return link_errors_text(it, info); },
      [&](const OnceCorrupt& it) -> Text {
        return {
            describe(*it.subject) + " delivered wrong data, and passed when it was tried again.",
            "The fault may come and go. Read the kernel logs, and test for longer.", "",
            command_to_confirm(info)};
      },
      [&](const OddChecksum& it) -> Text {
        return {
            fmt::format("{}: its product has other bits than that of {}.",
                        describe(it.result->subject),
                        it.agreeing > 1 ? fmt::format("{} like GPUs, which agree", it.agreeing)
                                        : "a like GPU"),
            context.finding.drains()
                ? "It computes wrongly. Drain it, and replace the GPU."
                : "One of them computes wrongly, or their software differs. Compare it with more "
                  "like GPUs in one host.",
            "", command_to_confirm(info)};
      },
      [](const Silent& it) -> Text {
        return {describe_silence(it) + ". The other hosts answer.",
                "Check that it is up and reachable, and has gpupath and MPI at the same paths.", "",
                "", "it could not be probed"};
      },
      [&](const ManySilent& it) -> Text {
        const auto& hosts = context.finding.hosts;
        return {fmt::format("{} of {} did not take part. {}: {}.", counted(hosts.size(), "host"),
                            it.of_hosts, hosts.front(), describe_silence(it.first)),
                "Check the launcher, and the network of the host that ran gpupath, before you "
                "blame the others.",
                "", shell_command(command_to_repeat(info))};
      },
      [](const StuckGpu& it) -> Text {
        return {it.left_out->reason.text + ".",
                "Drain it, and look for Xid errors in its kernel log."};
      },
      [&](const MissingCases& it) { return missing_text(it, summary); },
      [&](const NoCaseThere& /*it*/) -> Text {
        return {"No case was measured there.", "Measure it.", "",
                info.config.empty()
                    ? "gpupath run"
                    : shell_command(Words{"gpupath", "run", "acceptance", "--hosts",
                                          format_host_list(context.finding.hosts)})};
      },
      [](const NoSuchCase& it) -> Text {
        return {"The run has no case for the expectation at " + it.origin + ".",
                "Run the config that the expectations are for, or remove that entry.", "",
                "gpupath run CONFIG", "the run has no such case"};
      },
      [&](const UnreadExpectations& /*it*/) -> Text {
        return {"It was not held to its expectations: " + summary.unread_expectations + ".",
                "Mend that file; 'gpupath expect' writes one."};
      },
      [&](const Incomplete& /*it*/) { return incomplete_text(summary); },
      [&](const NothingToCompare& it) -> Text {
        return {fmt::format("There is nothing to compare {} with: {}.", describe_area(it.area),
                            nothing_to_compare),
                "Measure three or more like hosts, or take limits from a good run with 'gpupath "
                "expect GOOD_RUN > good.yaml'.",
                "", command_to_check(summary)};
      },
      [](const UnjudgedImport& it) { return import_text(it); });
}

Gap gap_of(const analysis::Unchecked& unchecked) {
  using enum analysis::Unchecked::What;
  switch (unchecked.what) {
    case results:
      return {"paths, curves, contention and slow hosts",
              "they need measurements; give the doctor a results directory"};
    case ecc:
      return {"uncorrectable memory errors", "the GPU has no ECC, or its driver does not tell"};
    case kernel_log:
      return {"Xid errors and flapping ports", "only root may read the kernel's log here"};
    case history:
      return {"ports that flap, and NVLink errors between checks",
              unchecked.node->health.no_history};
    case hidden_gpus: return {"the other GPUs", "the job's limits hide them"};
    case pcie_links:
      return {"PCIe width and speed",
              "the links' capabilities are not known; a topology file lacks them, and lspci shows "
              "them only with -vv as root"};
    case unnamed_links:
      return {"the links of unnamed devices",
              "some are below their capability, as many are by design; paste 'lspci -vv -s BUS_ID' "
              "of the GPU or NIC"};
    case pcie_errors:
      return {"PCIe error counts", "only a live machine whose kernel handles AER has them"};
    case pcie_settings:
      return {"relaxed ordering, read-request and payload sizes",
              "they are in PCI configuration space, which only root can read"};
    case peer_memory:
      return {"the peer-memory module and dmabuf",
              "they are read only from a live machine with a GPU driver"};
    case pasted_distance: return {"the distance from GPU to NIC", "the pasted matrix has no NIC"};
    case acs_ports:
      return {"ACS",
              "the ports above the devices are not known; 'lspci -vvv', as root, shows them"};
    case acs_settings: return {"ACS", "it is in PCI configuration space, which only root can read"};
    case iommu:
      return {"the IOMMU's mode", "only a live machine with Linux 5.11 or later shows it"};
    case gpu_support:
      return {"whether MPI and UCX take GPU memory", "only a run can tell; run the survey"};
    case memory_channels:
      return {
          "how the memory channels are filled",
          "only a live machine with an EDAC driver shows it; root can run 'dmidecode -t memory'"};
    case governor: return {"the CPU governor", "only a live machine with cpufreq shows it"};
    case skipped_cases:
      return {"skipped cases of " + unchecked.result->subject.benchmark,
              unchecked.result->reason.text};
    case unjudged_figures: return {describe_area(unchecked.area), nothing_to_compare};
    case all_slow_alike:
      return {"whether all hosts are slow alike",
              fmt::format("their usual {} has no known ceiling", rate_text(unchecked.figure))};
    case hidden_by_noise:
      return {"whether a part is only a little slow",
              fmt::format("the normal figures of {} vary by {:.0f}%",
                          describe_test(*unchecked.test), 100 * unchecked.figure)};
    case pairs_not_retested: break;
  }
  return {
      fmt::format("{} of {}", counted(static_cast<std::size_t>(unchecked.figure), "slow pair"),
                  describe_test(*unchecked.test)),
      "other slow pairs of the same hosts were normal when retested, so these were not retested"};
}

}  // namespace gpupath::report
