#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "import/readers.hpp"

namespace gpupath::import {
namespace {

/// nvbandwidth numbers GPUs as CUDA does, and a node by bus id.
void seat_gpus(Harvest& harvest, Node& node) {
  if (node.gpus.empty()) node.gpus = harvest.gpus;
  for (auto& measurement : harvest.measurements) {
    for (auto& who : measurement.subject.participants) {
      if (!who.gpu || !measurement.subject.local || *who.gpu >= harvest.gpus.size() ||
          harvest.gpus[*who.gpu].pci.bus_id.empty())
        continue;
      const auto& id = harvest.gpus[*who.gpu].pci.bus_id;
      const auto found =
          std::ranges::find(node.gpus, id, [](const Gpu& gpu) { return gpu.pci.bus_id; });
      if (found == node.gpus.end())
        throw InputError(fmt::format(
            "the figures are of GPU {}, which the topology lacks; are both of one machine?",
            printable(id)));
      who.gpu = static_cast<unsigned>(found - node.gpus.begin());
    }
  }
}

/// The NIC that a figure is of, if it names one or the node has only one card.
std::optional<unsigned> nic_of(const Node& node, const Measurement& measurement) {
  const auto named =
      std::ranges::find(node.nics, lookup(measurement.subject.parameters, "device"), &Nic::name);
  if (named != node.nics.end()) return static_cast<unsigned>(named - node.nics.begin());

  const bool one_card = !node.nics.empty() && std::ranges::all_of(node.nics, [&](const Nic& nic) {
    return card_of(nic.pci) == card_of(node.nics.front().pci);
  });
  return one_card ? std::optional(0U) : std::nullopt;
}

}  // namespace

void read_any(const Paste& paste, Harvest& harvest) {
  bool found = false;
  for (const auto read : {read_lspci, read_nvidia_smi, read_osu, read_perftest, read_nvbandwidth})
    found = read(paste, harvest) || found;
  if (found) return;
  throw InputError(fmt::format(
      "{} {}; gpupath reads the output of lspci -vv, nvidia-smi topo, OSU, perftest and "
      "nvbandwidth, each from its heading on",
      quote(paste.file), paste.lines.empty() ? "is empty" : "holds nothing that gpupath knows"));
}

Case message_case(const std::string& benchmark, const std::string& tool,
                  const std::string& source) {
  Case subject;
  subject.benchmark = benchmark;
  subject.metric = benchmark == "latency" ? Metric::latency : Metric::bandwidth;
  subject.parameters = {{"tool", tool}, {"source", source}, {"memory", "unknown"}};
  subject.pair = {{}, {tool}, Scope::inter_node, Traffic::pair, benchmark != "bw"};
  subject.participants = {{"local", 0, std::nullopt}, {"remote", 1, std::nullopt}};
  return subject;
}

std::string new_source(const Paste& paste, const Harvest& harvest) {
  const auto name = std::filesystem::path(paste.file).filename().string();
  const auto is_taken = [&](const std::string& source) {
    return std::ranges::any_of(harvest.measurements, [&](const Measurement& each) {
      return lookup(each.subject.parameters, "source") == source;
    });
  };
  auto source = name;
  for (int number = 2; is_taken(source); ++number) source = fmt::format("{}#{}", name, number);
  return source;
}

void add_figure(Harvest& harvest, Case subject, double figure, std::vector<ObservedPath> paths) {
  if (subject.size.count == 0 || figure == 0) {
    return add_once(harvest.notes, "rows with a size or a figure of zero are left out");
  }
  Timing timing;
  timing.bytes_per_operation = subject.size;
  timing.total =
      Seconds{subject.metric == Metric::latency ? figure
                                                : static_cast<double>(subject.size.count) / figure};
  timing.samples.push_back(timing.total);
  timing.operations = 1;
  timing.stopped_by = StopReason::count;
  auto& measurement = harvest.measurements.emplace_back();
  measurement.subject = std::move(subject);
  measurement.timing = std::move(timing);
  measurement.paths = std::move(paths);
}

Run as_run(Harvest harvest, std::optional<MemoryPair> memory) {
  RunInfo info;
  auto node = harvest.nodes.empty() ? Node{} : harvest.nodes.front();
  if (node.name.empty()) node.name = "local";
  seat_gpus(harvest, node);
  info.cluster.nodes.push_back(node);
  info.cluster.ranks.emplace_back();
  for (auto& measurement : harvest.measurements) {
    auto& subject = measurement.subject;
    for (auto& who : subject.participants) who.host = who.rank == 0 ? node.name : who.host;
    if (!subject.pair) continue;
    if (memory && subject.parameters.erase("memory") > 0) subject.pair->memory = *memory;
    if (info.cluster.nodes.size() == 1) {
      info.cluster.nodes.emplace_back().name = "remote";
      info.cluster.ranks.emplace_back().node = 1;
    }
    if (const auto nic = nic_of(node, measurement); nic && !measurement.paths.empty()) {
      measurement.placements.emplace_back().env = {
          {"UCX_NET_DEVICES", node.nics[*nic].name + ":1"}};
    }
    // Else a ceiling would be predicted, for a route that nothing shows.
    if (measurement.paths.empty() && measurement.timing)
      measurement.paths.assign(links_of(subject).size(),
                               {.evidence = "none: the tool reports no path"});
  }
  for (std::size_t i = 1; i < harvest.nodes.size(); ++i)
    info.cluster.nodes.push_back(harvest.nodes[i]);
  info.name = "import";
  info.preflight = harvest.notes;
  info.planned = harvest.measurements.size();
  const Run::Part whole = [all = std::move(harvest.measurements)](const Run::Visitor& visit) {
    for (const auto& each : all) visit({&each, 1});
    return Words{};
  };
  return {info, [whole] { return std::vector{whole}; }};
}

}  // namespace gpupath::import
