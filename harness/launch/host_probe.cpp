#include "launch/host_probe.hpp"

#include <fmt/format.h>

#include "core/messages.hpp"
#include "core/serialization.hpp"
#include "launch/complaints.hpp"

namespace gpupath::launch {
namespace {

/// The record that `command` prints after `marker`.
template <typename Record>
Record probe(const Command& command, std::string_view marker, const std::string& host,
             Seconds timeout, const std::string& advice) {
  using Kind = Process::Event::Kind;
  Process process(command, "");
  const auto deadline = after(timeout);
  Complaints complaints;
  std::optional<Record> record;
  for (;;) {
    const auto event = process.next(deadline);
    if (event.kind == Kind::output && event.text.starts_with(marker)) {
      try {
        record = decode<Record>(event.text.substr(marker.size()));
      } catch (const InputError& error) {
        throw EnvironmentError(
            fmt::format("cannot read the answer of {} ({}); is its gpupath the same as this one?",
                        host, error.what()));
      }
    } else if (event.kind == Kind::output || event.kind == Kind::error) {
      complaints.add(event.text);
    } else if (record) {
      return *record;
    } else {
      const auto end = event.kind == Kind::ended
                           ? fmt::format("{} {}", command.arguments.front(),
                                         event.text.empty() ? "gave no answer" : event.text)
                           : "no answer in " + format_duration(timeout);
      throw EnvironmentError(
          fmt::format("cannot probe {}: {}\n{}", host, complaints.explain(end), advice));
    }
  }
}

}  // namespace

std::vector<Node> probe_hosts(const Launcher& launcher, const Words& hosts, Seconds timeout) {
  if (hosts.empty()) {
    return {probe<Node>({{launcher.program, probe_subcommand}, launcher.environment}, frame::node,
                        "this machine", timeout, "Check that nvidia-smi answers.")};
  }
  // One launch for each host, since launchers interleave the long lines of several.
  std::vector<Node> nodes;
  for (const auto& host : hosts) {
    const auto command = launch_command(launcher, {host}, probe_subcommand, {});
    nodes.push_back(
        probe<Node>(command, frame::node, host, timeout,
                    fmt::format("Check that the host can be reached without a password, and has "
                                "gpupath and MPI at the same paths. To see more, run: {}",
                                shell_command(command.arguments))));
    nodes.back().name = host;
  }
  return nodes;
}

Environment probe_libraries(const std::filesystem::path& rank_program,
                            const Environment& environment, Seconds timeout) {
  return probe<Environment>({{rank_program, libraries_subcommand}, environment}, frame::libraries,
                            "the MPI library", timeout,
                            "Load the modules that gpupath was built with, or rebuild it.");
}

}  // namespace gpupath::launch
