// Hosts that never answered, or that the run gave up on.
#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"

namespace gpupath::analysis {

void judge_silent_hosts(Evidence& evidence) {
  const auto& summary = evidence.summary;
  const auto& info = summary.info;
  std::map<std::string, std::string> silent;
  for (const auto& host : info.hosts) {
    if (evidence.position_of(host)) continue;
    const auto line = std::ranges::find_if(info.preflight, [&](auto& each) {
      return each.starts_with("cannot ") && contains(each, " " + host + ": ");
    });
    silent[host] = "It did not answer" + (line != info.preflight.end() ? ": " + *line : "");
    if (info.expect) evidence.checks.push_back({"inventory", host, {"it could not be probed"}});
  }
  const auto all = evidence.nodes.size() + silent.size();
  for (const auto& each : summary.cases) {
    const auto& reason = each.reason;
    if (reason.host.empty()) continue;
    if (reason.cause == Cause::host_left_out) silent.emplace(reason.host, reason.text);
    if (reason.cause == Cause::gpu_left_out)
      evidence.add({.state = State::faulty,
                    .place = Place::host,
                    .rule = "stuck-gpu",
                    .hosts = {reason.host},
                    .evidence = reason.text + ".",
                    .fix = "Drain it, and look for Xid errors in its kernel log."});
  }
  // Where most hosts are silent, the fault is likelier the driver's host, the launcher or the
  // network.
  const auto answering = all - std::min(all, silent.size());
  if (answering >= 2 && answering >= silent.size() && count_measured(summary) > 0) {
    for (const auto& [host, why] : silent)
      evidence.add(
          {.state = State::faulty,
           .place = Place::host,
           .rule = "no-answer",
           .hosts = {host},
           .evidence = why + ". The other hosts answer.",
           .fix = "Check that it is up and reachable, and has gpupath and MPI at the same paths."});
  } else if (!silent.empty()) {
    Fault fault{.place = Place::setup,
                .rule = "no-answer",
                .evidence = counted(silent.size(), "host") + " of " + std::to_string(all) +
                            " did not take part. " + silent.begin()->first + ": " +
                            silent.begin()->second + ".",
                .fix =
                    "Check the launcher, and the network of the host that ran gpupath, before you "
                    "blame the others.",
                .command = shell_command(command_to_repeat(info))};
    for (const auto& entry : silent) fault.hosts.push_back(entry.first);
    evidence.add(std::move(fault));
  }
}

}  // namespace gpupath::analysis
