#include "report/wording/parts.hpp"

#include <fmt/format.h>

namespace gpupath::report {

std::string describe_part(const Node& node, const std::string& device) {
  const auto name = [&](std::string text, const std::string& model, const PciLocation& pci,
                        const std::string& key) {
    if (!model.empty()) text += " (" + model + ")";
    if (!contains(device, pci.bus_id)) text += " at " + pci.bus_id;
    if (const auto serial = lookup(node.serials, key)) text += ", " + *serial;
    return text;
  };
  for (std::size_t i = 0; i < node.gpus.size(); ++i) {
    const auto& gpu = node.gpus[i];
    if (device == name_of_gpu(node, i)) return name(device, gpu.name, gpu.pci, gpu.pci.bus_id);
  }
  for (const auto& nic : node.nics) {
    if (device == nic.name || device == port_name(nic))
      return name(nic.name, nic.product.empty() ? nic.model : nic.product, nic.pci, nic.name);
  }
  for (const auto& port : node.ports) {
    if (device == port.name) return name(device, "", port.pci, device);
  }
  return name(device, "", {}, device);
}

std::string describe_figure(const analysis::PartFigure& figure) {
  const auto& trial = *figure.trial;
  const auto& subject = figure.subject();
  return fmt::format("{}, {}: {}", figure.series(), describe_size(subject.metric, subject.size),
                     rounded(subject.metric, trial.figure)) +
         (trial.has_peers ? fmt::format(", where like parts reach {}",
                                        rounded(subject.metric, trial.usual, trial.figure))
                          : "") +
         (std::isnan(trial.ceiling)
              ? ""
              : fmt::format("; its ceiling is {}",
                            rounded(subject.metric, trial.ceiling, trial.figure)));
}

std::string describe_path(const ObservedPath& path) {
  const auto sides = path.sender == path.receiver
                         ? name_of(path.sender)
                         : name_of(path.sender) + " -> " + name_of(path.receiver);
  const auto implies = [&](Path side) { return side == path.carrier || side == Path::gdr; };
  return implies(path.sender) || implies(path.receiver) || path.carrier == Path::unknown
             ? sides
             : sides + " over " + name_of(path.carrier);
}

std::string describe_trouble(const Counts& counts) {
  Words words;
  for (std::size_t place = 0; place < names(Counter{}).size() && !counts.empty(); ++place) {
    const auto kind = static_cast<Counter>(place);
    if (const auto count = counts.find(kind); !counts_traffic(kind) && count > 0U)
      words.push_back(fmt::format("{} {}", *count, join(split(name_of(kind), '_'), " ")));
  }
  return join(words, ", ");
}

std::string describe_range(const analysis::Ceiling& ceiling, const Unit& unit) {
  const auto low = unit.number(ceiling.figure(&analysis::Rates::low));
  const auto high = unit.number(ceiling.figure());
  return low == high ? high : low + " to " + high;
}

std::string describe_range(const analysis::Ceiling& ceiling) {
  const auto unit = unit_for(ceiling.metric, ceiling.figure());
  return describe_range(ceiling, unit) + " " + unit.name;
}

}  // namespace gpupath::report
