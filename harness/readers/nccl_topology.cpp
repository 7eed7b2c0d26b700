// The XML of NCCL_TOPO_DUMP_FILE. Pastes are fragments that no XML parser takes, so it is read tag
// by tag.
#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

class NcclTopologyReader {
 public:
  Contents read(const Section& section) {
    for (const auto& line : section.lines) {
      for (const auto& tag : split(line.text.starts_with('<') ? line.text : "", '<')) {
        line.taken = true;
        tag_ = tag;
        if (tag.starts_with("pci ")) add_device();
        if (tag.starts_with("/pci")) open_ = {};
        if (tag.starts_with("net ") && !open_.empty()) add_port();
      }
    }
    if (node_.pci.empty())
      section.refuse(section.lines.front(), "it shows no link of a GPU or a NIC");
    for (auto& each : node_.pci) each.capable = best_[models_[each.bus_id]];
    contents_.summary = fmt::format("{} and {}", counted(node_.gpus.size(), "GPU"),
                                    counted(node_.nics.size(), "NIC"));
    return std::move(contents_);
  }

 private:
  /// Empty if it is cut short.
  [[nodiscard]] std::string attribute(const std::string& name) const {
    const auto rest = between(tag_, " " + name + "=\"", "\n");
    return std::string(rest.substr(0, contains(rest, "\"") ? rest.find('"') : 0));
  }

  /// NCCL writes the lesser of the most that the device and its slot can do.
  void add_device() {
    const auto kind = attribute("class");
    const auto id = as_bus_id(attribute("busid"));
    const auto link = pcie_link(number_after(attribute("link_speed"), "").value_or(0),
                                count_after(attribute("link_width"), "").value_or(0));
    const bool is_gpu = kind.starts_with("0x03");
    const auto model = kind + attribute("vendor") + attribute("device");
    open_ = {};
    if (!link || id.empty() || !(is_gpu || kind.starts_with("0x02")) ||
        !models_.emplace(id, model).second)
      return;
    open_ = id;
    auto& best = best_.try_emplace(model, *link).first->second;
    best = {std::max(best.generation, link->generation), std::max(best.width, link->width)};
    node_.pci.push_back({.bus_id = id, .trained = link, .allowed = link, .is_from_nccl = true});
    if (is_gpu) node_.gpus.own().emplace_back().pci = {id, {}, {}, {}, link->rate()};
  }

  void add_port() {
    const auto megabits = as_number(attribute("speed")).value_or(0);
    auto& nic = node_.nics.own().emplace_back(
        Nic{attribute("name"), {open_, {}, {}, {}, node_.pci.back().trained->rate()}});
    nic.verbs = attribute("guid") != "0x0";
    nic.port = std::max(1U, count_after(tag_, " port=\"").value_or(1));
    nic.state = PortState::active;
    if (nic.verbs && attribute("gdr") == "0")
      contents_.pasted.ports_without_gdr.push_back(nic.name);
    if (megabits > 0) nic.line_rate = Bandwidth{megabits * 1e6 / 8};
  }

  Contents contents_;
  Node& node_ = contents_.host();
  std::string_view tag_;
  /// The bus id of the device whose element is open.
  std::string open_;
  /// By bus id, and by those models.
  std::map<std::string, std::string> models_;
  std::map<std::string, PcieLink> best_;
};

Contents read_nccl_topology(const Section& section) {
  return NcclTopologyReader().read(section);
}

Cue nccl_topology_cue(const Line& line) {
  if (line.text.starts_with("<system version=")) return Cue::title;
  return line.text.starts_with("<pci busid=") ? Cue::part : Cue::none;
}

}  // namespace

ToolReader nccl_topology() {
  return {"NCCL's topology", nccl_topology_cue, read_nccl_topology};
}

}  // namespace gpupath::readers
