// The ways that NCCL's data took between hosts.
#include "analysis/doctor/rule.hpp"
#include "fabric/nics.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

/// From pasted logs, and from the paths of a run's own cases.
std::map<std::string, NcclHostLog> nccl_logs_of(const RuleInput& input) {
  auto logs = input.pasted.nccl_logs;
  for (const auto& host : input.hosts) {
    for (const auto* each : host.cases) {
      const auto& subject = each->subject;
      if (!uses_nccl(subject) || !is_between_hosts(subject) || each->path() == nullptr ||
          subject.transport()->path != RequestedPath::automatic ||
          !subject.transport()->options.env.empty())
        continue;
      auto& log = logs[host.node.name];
      log.over_sockets = log.over_sockets || (each->path()->carrier == Path::tcp &&
                                              !fabric::working_nics(host.node).empty());
      log.receives_staged = log.receives_staged || (each->path()->carrier == Path::rdma &&
                                                    each->path()->receiver == Path::staged);
    }
  }
  return logs;
}

/// `explain` gives a host's finding, if it has one. Hosts that have one alike stand together.
void report_hosts(
    const RuleInput& input, RuleOutput& out,
    const std::function<std::optional<Finding>(const NcclHostLog&, bool between_hosts)>& explain) {
  const auto logs = nccl_logs_of(input);
  std::map<std::string, std::pair<Finding, Words>> alike;
  for (const auto& [host, log] : logs) {
    if (const auto finding = explain(log, log.hosts > 1 || (log.hosts == 0 && logs.size() > 1)))
      alike.try_emplace(finding->evidence, *finding, Words{}).first->second.second.push_back(host);
  }
  for (auto& [evidence, found] : alike) {
    out.findings.emplace_back(found.first).subject = "NCCL on " + some_hosts(found.second);
    for (const auto& host : found.second) out.place(host);
  }
}

void sockets(const RuleInput& input, RuleOutput& out) {
  const bool shows_nic = std::ranges::any_of(
      input.hosts, [](const Host& host) { return !fabric::working_nics(host.node).empty(); });
  report_hosts(
      input, out, [&](const NcclHostLog& log, bool between_hosts) -> std::optional<Finding> {
        if (!log.over_sockets && !(log.chose_sockets && between_hosts)) return std::nullopt;
        const auto evidence = "Its data goes through TCP sockets" +
                              (log.interfaces.empty() ? "" : " over " + some_of(log.interfaces));
        if (log.hosts == 1)
          return {{warning,
                   {},
                   evidence + ", within one host.",
                   "Let it use peer access or shared memory: unset NCCL_P2P_DISABLE and "
                   "NCCL_SHM_DISABLE, and share /dev/shm."}};
        if (!log.rdma_setting.empty())
          return {{warning,
                   {},
                   fmt::format("{}, since {} rules out RDMA.", evidence, log.rdma_setting),
                   "If the hosts have RDMA NICs, unset that."}};
        const bool has_nic =
            shows_nic || !log.rdma_ports.empty() ||
            std::ranges::any_of(log.interfaces, [](auto& name) { return name.starts_with("ib"); });
        if (!has_nic)
          return {{warning,
                   {},
                   evidence +
                       ". It found no RDMA NIC, and the text does not show whether there is one.",
                   "Run 'ibv_devinfo' where the job runs, and outside its container. Without such "
                   "a NIC, this is to be expected."}};
        return {{problem,
                 {},
                 evidence + ", although there is an RDMA NIC.",
                 "Make 'ibv_devinfo' work where the job runs: install rdma-core, give a container "
                 "/dev/infiniband, and check NCCL_IB_HCA."}};
      });
}

void no_gdr(const RuleInput& input, RuleOutput& out) {
  report_hosts(
      input, out, [](const NcclHostLog& log, bool between_hosts) -> std::optional<Finding> {
        if (!log.receives_staged &&
            !(log.lacks_gdr && between_hosts && !log.uses_gdr && !log.rdma_ports.empty()))
          return std::nullopt;
        const auto evidence =
            fmt::format("{} over RDMA is staged through host memory, without GPUDirect RDMA",
                        log.uses_gdr ? "Some of its data" : "Its data");
        if (log.lacks_gdr)
          return {{warning,
                   {},
                   evidence + ": no NIC can reach GPU memory.",
                   std::string(module_fix) + " A GeForce card cannot do it at all."}};
        if (!log.topology_fault.empty())
          return {
              {warning,
               {},
               evidence + ": without its topology file, it takes the NICs to be far from the GPUs.",
               "Mend the topology file."}};
        if (!log.gdr_setting.empty())
          return {{warning,
                   {},
                   fmt::format("{}, with {}.", evidence, log.gdr_setting),
                   "Unset that, or compare NCCL_NET_GDR_LEVEL=SYS."}};
        if (log.too_far_for_gdr || log.uses_gdr)
          return {{warning,
                   {},
                   evidence + ": it takes the NIC to be too far from the GPU.",
                   "See 'nvidia-smi topo -m', and compare NCCL_NET_GDR_LEVEL=SYS. A virtual "
                   "machine needs its provider's NCCL_TOPO_FILE."}};
        return {{warning,
                 {},
                 evidence + ".",
                 "NCCL_DEBUG_SUBSYS=INIT,NET,GRAPH shows why: no peer-memory module (modprobe "
                 "nvidia_peermem), or a NIC that is far from the GPU."}};
      });
}

void topology_file(const RuleInput& input, RuleOutput& out) {
  report_hosts(input, out,
               [](const NcclHostLog& log, bool /*between_hosts*/) -> std::optional<Finding> {
                 const bool may_misplace =
                     log.too_far_for_gdr && log.receives_staged && !log.uses_gdr && !log.lacks_gdr;
                 if (log.topology_file.empty() || (log.topology_fault.empty() && !may_misplace))
                   return std::nullopt;
                 return {{log.topology_fault.empty() || !log.receives_staged ? warning : problem,
                          {},
                          fmt::format("The topology file {} does not fit: {}.", log.topology_file,
                                      log.topology_fault.empty() ? "with it, no NIC is near a GPU"
                                                                 : log.topology_fault),
                          "Point NCCL_TOPO_FILE at the file for this type of machine, on every "
                          "host and inside any container."}};
               });
}

}  // namespace

std::vector<Rule> nccl_rules() {
  return {{"nccl-topo-file", nullptr, topology_file, Blame::setup},
          {"nccl-sockets", nullptr, sockets, Blame::setup},
          {"nccl-no-gdr", nullptr, no_gdr, Blame::setup}};
}

}  // namespace gpupath::doctor
