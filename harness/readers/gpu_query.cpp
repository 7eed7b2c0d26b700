#include <set>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

/// The bus id of "GPU 00000000:1B:00.0".
std::string queried_gpu(const Line& line) {
  return line.words.size() == 2 && line.words[0] == "GPU" ? as_bus_id(line.words[1]) : "";
}

bool is_lost_gpu(const Line& line) {
  return line.text.starts_with("Unable to determine the device handle for");
}

class GpuQueryReader {
 public:
  Contents read(const Section& section) {
    for (const auto& line : section.lines) {
      if (const auto id = queried_gpu(line); !id.empty()) {
        begin(id);
      } else if (is_lost_gpu(line)) {
        const auto at = line.text.find("0000");
        begin(at == std::string::npos
                  ? ""
                  : as_bus_id(line.text.substr(at, line.text.find('.', at) + 2 - at)));
        node_.health.gpus.back().lost = true;
      } else if (const auto colon = line.text.find(" : "); colon == std::string::npos) {
        heading_ = line.text;
        // After a sentence, lines may be of any GPU.
        is_open_ = is_open_ && line.words.size() < 8;
        if (heading_ == "Volatile" || heading_ == "Aggregate") period_ = heading_;
      } else {
        line.taken = true;
        add(std::string(trim(line.text.substr(0, colon))),
            std::string(trim(line.text.substr(colon + 3))));
      }
    }
    finish();
    if (node_.gpus.empty()) section.refuse(section.lines.front(), "it shows no GPU");
    contents_.summary = "the state of " + counted(node_.gpus.size(), "GPU");
    return std::move(contents_);
  }

 private:
  void begin(const std::string& bus_id) {
    finish();
    node_.gpus.emplace_back().pci.bus_id = bus_id;
    node_.health.gpus.emplace_back();
    seen_.clear();
    is_open_ = true;
  }

  /// A link counts only whole.
  void finish() {
    const auto link = std::exchange(link_, {});
    const auto generation = link.contains("Device Max") ? "Device Max" : "Max";
    if (!link.contains("Current") || !link.contains(generation) ||
        !link.contains("Current width") || !link.contains("Max width"))
      return;
    const PcieLink trained{link.at("Current"), link.at("Current width")};
    // Its "Max" is what GPU and slot allow together.
    const PcieLink capable{link.contains("Max") ? link.at("Max") : link.at(generation),
                           link.at("Max width")};
    auto& pci = node_.gpus.back().pci;
    if (pci.bus_id.empty())
      return contents_.pasted.links.push_back(
          {fmt::format("GPU{}", node_.gpus.size() - 1), capable, trained});
    node_.pci.push_back({pci.bus_id, trained, capable});
    pci.link = trained.rate();
  }

  void add(const std::string& key, const std::string& value) {
    if (is_one_of(key, in_order("Timestamp", "Driver Version", "CUDA Version", "Attached GPUs")))
      return;
    // In a fragment, a line that comes again is of the next GPU.
    if (!is_open_ ||
        (seen_.contains(period_ + heading_ + key) && node_.gpus.back().pci.bus_id.empty()))
      begin("");
    seen_.insert(period_ + heading_ + key);
    const auto number = count_after(":" + value, ":");
    if (key == "Product Name") node_.gpus.back().name = value;
    if (heading_ == "PCIe Generation" && number > 0U) link_.emplace(key, *number);
    if (heading_ == "Link Width" && number > 0U) link_.emplace(key + " width", *number);
    if (value != "N/A") add_health(key, value, number, node_.health.gpus.back());
  }

  void add_health(const std::string& key, const std::string& value, std::optional<unsigned> number,
                  GpuHealth& health) const {
    static const std::map<std::string_view, const char*> slowdowns{
        {"HW Slowdown", "hardware-slowdown"},
        {"HW Thermal Slowdown", "hardware-thermal"},
        {"HW Power Brake Slowdown", "power-brake"},
        {"SW Thermal Slowdown", "thermal"}};
    if (number && ((heading_ == period_ && contains(key, "RAM Uncorrectable")) ||
                   (heading_ == "Double Bit" && key == "Total"))) {
      auto& count = period_ == "Volatile" ? health.uncorrectable_errors : health.lifetime_errors;
      count = count.value_or(0) + *number;
    }
    if (key == "Remapping Failure Occurred") health.remap_failed = value == "Yes";
    if ((heading_ == "Remapped Rows" && key == "Pending") || key.starts_with("Pending Page"))
      health.remap_pending = value == "Yes";
    if (key == "GPU Recovery Action") health.recovery = value == "None" ? "" : lowercase(value);
    if (key == "GPU Current Temp") health.temperature = number;
    if (key == "GPU Slowdown Temp") health.slowdown_temperature = number;
    if (heading_ == "Fabric" && key == "State") health.fabric_ready = value == "Completed";
    if (heading_ == "Fabric" && key == "Status" && value != "Success") health.fabric_ready = false;
    if (const auto reason = slowdowns.find(key);
        reason != slowdowns.end() && value.ends_with("Active")) {
      if (!health.throttle_reasons) health.throttle_reasons.emplace();
      if (value == "Active") health.throttle_reasons->emplace_back(reason->second);
    }
  }

  Contents contents_;
  Node& node_ = contents_.host();
  bool is_open_ = false;
  std::string heading_;
  std::string period_;
  std::set<std::string> seen_;
  std::map<std::string, unsigned> link_;
};

Contents read_gpu_query(const Section& section) {
  return GpuQueryReader().read(section);
}

Cue gpu_query_cue(const Line& line) {
  if (line.has("NVSMI LOG")) return Cue::title;
  const bool is_own = !queried_gpu(line).empty() || is_lost_gpu(line) ||
                      is_one_of(line.text, in_order("GPU Link Info", "PCIe Generation",
                                                    "ECC Errors", "Remapped Rows")) ||
                      line.text.starts_with("Product Name   ");
  return is_own ? Cue::part : Cue::none;
}

}  // namespace

ToolReader gpu_query() {
  return {"nvidia-smi -q", gpu_query_cue, read_gpu_query};
}

}  // namespace gpupath::readers
