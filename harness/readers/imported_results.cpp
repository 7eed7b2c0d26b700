#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "benchmarks/registry.hpp"
#include "readers/readers.hpp"

namespace gpupath::readers {
namespace {

/// nvbandwidth numbers GPUs as CUDA does, and a node by bus id.
void number_gpus_by_bus_id(ImportedResults& imported, Node& node) {
  if (node.gpus.empty()) node.gpus = imported.gpus;
  for (auto& measurement : imported.measurements) {
    for (auto& who : measurement.subject.participants) {
      if (!who.gpu || !measurement.subject.local() || *who.gpu >= imported.gpus.size() ||
          imported.gpus[*who.gpu].pci.bus_id.empty())
        continue;
      const auto& id = imported.gpus[*who.gpu].pci.bus_id;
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
  const auto named = std::ranges::find(node.nics, measurement.subject.origin->device, &Nic::name);
  if (named != node.nics.end()) return static_cast<unsigned>(named - node.nics.begin());

  const bool one_card = !node.nics.empty() && std::ranges::all_of(node.nics, [&](const Nic& nic) {
    return card_of(nic.pci) == card_of(node.nics.front().pci);
  });
  return one_card ? std::optional(0U) : std::nullopt;
}

}  // namespace

void read_any(const Paste& paste, ImportedResults& imported) {
  bool found = false;
  for (const auto read : {read_lspci, read_nvidia_smi, read_osu, read_perftest, read_nvbandwidth})
    found = read(paste, imported) || found;
  if (found) return;
  throw InputError(fmt::format(
      "{} {}; gpupath reads the output of lspci -vv, nvidia-smi topo, OSU, perftest and "
      "nvbandwidth, each from its heading on",
      quote(paste.file), paste.lines.empty() ? "is empty" : "holds nothing that gpupath knows"));
}

Case message_case(const std::string& benchmark, Tool tool, const std::string& source) {
  const auto& spec = *benchmarks::find(benchmark);
  Case subject;
  subject.benchmark = benchmark;
  subject.metric = spec.variant({}).metric;
  subject.origin = {tool, source, false};
  subject.kind = MessageSettings{
      {}, {name_of(tool)}, Scope::inter_node, Pattern::pair, spec.exchange.is_two_way()};
  subject.participants = {{"local", 0, std::nullopt}, {"remote", 1, std::nullopt}};
  return subject;
}

std::string new_source(const Paste& paste, const ImportedResults& imported) {
  const auto name = std::filesystem::path(paste.file).filename().string();
  const auto is_taken = [&](const std::string& source) {
    return std::ranges::any_of(imported.measurements, [&](const Measurement& each) {
      return each.subject.origin->source == source;
    });
  };
  auto source = name;
  for (int number = 2; is_taken(source); ++number) source = fmt::format("{}#{}", name, number);
  return source;
}

void add_figure(ImportedResults& imported, Case subject, double figure,
                std::vector<ObservedPath> paths) {
  if (subject.size.count == 0 || figure == 0) {
    return add_once(imported.notes, "rows with a size or a figure of zero are left out");
  }
  Timing timing;
  timing.bytes_per_operation = subject.size;
  timing.total =
      Seconds{subject.metric == Metric::latency ? figure
                                                : static_cast<double>(subject.size.count) / figure};
  timing.samples.push_back(timing.total);
  timing.operations = 1;
  timing.stopped_by = StopReason::count;
  auto& measurement = imported.measurements.emplace_back();
  measurement.subject = std::move(subject);
  measurement.timing = std::move(timing);
  measurement.paths = std::move(paths);
}

Run as_run(ImportedResults imported, std::optional<MemoryPair> memory) {
  RunInfo info;
  auto node = imported.nodes.empty() ? Node{} : imported.nodes.front();
  if (node.name.empty()) node.name = "local";
  number_gpus_by_bus_id(imported, node);
  info.cluster.nodes.push_back(node);
  info.cluster.ranks.emplace_back();
  for (auto& measurement : imported.measurements) {
    auto& subject = measurement.subject;
    for (auto& who : subject.participants) who.host = who.rank == 0 ? node.name : who.host;
    if (!subject.messages()) continue;
    if (memory && !std::exchange(subject.origin->names_memory, true))
      subject.messages()->memory = *memory;
    if (info.cluster.nodes.size() == 1) {
      info.cluster.nodes.emplace_back().name = "remote";
      info.cluster.ranks.emplace_back().node = 1;
    }
    if (const auto nic = nic_of(node, measurement); nic && !measurement.paths.empty()) {
      measurement.placements.emplace_back().devices = {port_name(node.nics[*nic])};
    }
    // Else a ceiling would be predicted, for a route that nothing shows.
    if (measurement.paths.empty() && measurement.timing)
      measurement.paths.assign(links_of(subject).size(),
                               {.evidence = "none: the tool reports no path"});
  }
  for (std::size_t i = 1; i < imported.nodes.size(); ++i)
    info.cluster.nodes.push_back(imported.nodes[i]);
  info.name = "import";
  info.preflight = imported.notes;
  info.planned = imported.measurements.size();
  const Run::Part whole = [all = std::move(imported.measurements)](const Run::Visitor& visit) {
    for (const auto& each : all) visit({&each, 1});
    return Words{};
  };
  return {info, [whole] { return std::vector{whole}; }};
}

}  // namespace gpupath::readers
