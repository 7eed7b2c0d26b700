#include <set>

#include "readers/tools.hpp"

namespace gpupath::readers {
namespace {

/// The bus id of "GPU 00000000:1B:00.0".
std::string queried_gpu(const Line& line) {
  if (line.text.starts_with("<gpu id=")) return as_bus_id(between(line.text, "\"", "\""));
  return line.words.size() == 2 && line.words[0] == "GPU" ? as_bus_id(line.words[1]) : "";
}

bool is_lost_gpu(const Line& line) {
  return line.text.starts_with("Unable to determine the device handle for");
}

/// What 'nvidia-smi -q' calls the elements of '-q -x' that are read.
std::string words_for_tag(std::string_view tag) {
  static const std::map<std::string_view, const char*> known{
      {"product_name", "Product Name"},
      {"virtualization_mode", "Virtualization Mode"},
      {"gpu_recovery_action", "GPU Recovery Action"},
      {"reset_required", "Reset Required"},
      {"fabric", "Fabric"},
      {"state", "State"},
      {"status", "Status"},
      {"health", "Health"},
      {"bandwidth", "Bandwidth"},
      {"route_recovery_in_progress", "Route Recovery in progress"},
      {"route_unhealthy", "Route Unhealthy"},
      {"access_timeout_recovery", "Access Timeout Recovery"},
      {"incorrect_configuration", "Incorrect Configuration"},
      {"pcie_gen", "PCIe Generation"},
      {"max_link_gen", "Max"},
      {"current_link_gen", "Current"},
      {"link_widths", "Link Width"},
      {"max_link_width", "Max"},
      {"current_link_width", "Current"},
      {"hw_slowdown", "HW Slowdown"},
      {"hw_thermal_slowdown", "HW Thermal Slowdown"},
      {"hw_power_brake_slowdown", "HW Power Brake Slowdown"},
      {"sw_thermal_slowdown", "SW Thermal Slowdown"},
      {"volatile", "Volatile"},
      {"aggregate", "Aggregate"},
      {"double_bit", "Double Bit"},
      {"total", "Total"},
      {"sram_uncorrectable", "SRAM Uncorrectable"},
      {"sram_uncorrectable_parity", "SRAM Uncorrectable Parity"},
      {"sram_uncorrectable_secded", "SRAM Uncorrectable SEC-DED"},
      {"dram_uncorrectable", "DRAM Uncorrectable"},
      {"remapped_rows", "Remapped Rows"},
      {"remapped_row_unc", "Uncorrectable Error"},
      {"remapped_row_pending", "Pending"},
      {"remapped_row_failure", "Remapping Failure Occurred"},
      {"pending_retirement", "Pending Page Blacklist"},
      {"gpu_temp", "GPU Current Temp"},
      {"gpu_temp_slow_threshold", "GPU Slowdown Temp"},
      {"driver_version", "Driver Version"},
      {"cuda_version", "CUDA Version"},
      {"timestamp", "Timestamp"},
      {"attached_gpus", "Attached GPUs"}};
  for (const std::string_view prefix : {"clocks_event_reason_", "clocks_throttle_reason_"}) {
    if (tag.starts_with(prefix)) tag.remove_prefix(prefix.size());
  }
  const auto found = known.find(tag);
  return std::string(found != known.end() ? found->second : tag);
}

class GpuQueryReader {
 public:
  Contents read(const Section& section) {
    for (const auto& line : section.lines) {
      line_ = &line;
      if (const auto id = queried_gpu(line); !id.empty()) {
        begin(id);
      } else if (is_lost_gpu(line)) {
        const auto at = line.text.find("0000");
        begin(at == std::string::npos
                  ? ""
                  : as_bus_id(line.text.substr(at, line.text.find('.', at) + 2 - at)));
        node_.health.gpus.back().lost = line.taken = true;
      } else if (line.text.starts_with('<')) {
        add_element(line);
      } else if (const auto colon = line.text.find(" : "); colon == std::string::npos) {
        // grep leaves out what stood between, and marks that.
        if (line.text == "--") period_.clear();
        set_heading(line.text);
        // After a sentence, lines may be of any GPU.
        is_open_ = is_open_ && line.words.size() < 8;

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
  void set_heading(const std::string& heading) {
    heading_ = heading;
    if (heading_ == "Volatile" || heading_ == "Aggregate") period_ = heading_;
  }

  /// nvidia-smi writes one on each line.
  void add_element(const Line& line) {
    line.taken = true;
    const auto words = words_for_tag(between(line.text, "<", ">"));
    if (line.text.find("</", 1) == std::string::npos) return set_heading(words);
    if (is_open_) add(words, std::string(between(line.text, ">", "<")));
  }

  void begin(const std::string& bus_id) {
    finish();
    node_.gpus.own().emplace_back().pci.bus_id = bus_id;
    if (bus_id.empty()) node_.gpus.back().label = fmt::format("the GPU of line {}", line_->number);
    has_title_ = !bus_id.empty();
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
      return contents_.pasted.links.push_back({node_.gpus.back().label, capable, trained});
    node_.pci.push_back({.bus_id = pci.bus_id,
                         .trained = trained,
                         .capable = capable,
                         .allowed = link.contains("Max") ? std::optional(capable) : std::nullopt});
    pci.link = trained.rate();
  }

  void add(const std::string& key, const std::string& value) {
    if (is_one_of(key, in_order("Timestamp", "Driver Version", "CUDA Version", "Attached GPUs")))
      return;
    // In a fragment, a line that comes again is of the next GPU.
    if (!is_open_ || (seen_.contains(period_ + heading_ + key) && !has_title_)) begin("");
    seen_.insert(period_ + heading_ + key);
    const auto number = count_after(":" + value, ":");
    if (const auto id = key == "Bus Id" ? as_bus_id(value) : ""; !id.empty() && !has_title_) {
      node_.gpus.back().pci.bus_id = id;
      node_.gpus.back().label.clear();
    }
    // Without its heading, it may count errors of long ago, or of now.
    if (contains(key, "RAM Uncorrectable") && period_.empty()) {
      if (number > 0U)
        contents_.pasted.errors.push_back(
            {PastedError::Kind::unread, key + " : " + value, line_->number});
      return;
    }
    if (key == "Product Name") node_.gpus.back().name = value;
    if (key == "Virtualization Mode" && (value == "Pass-Through" || value == "VGPU"))
      node_.virtual_machine = true;
    if (contains(value, "GPU is lost")) node_.health.gpus.back().lost = true;
    if (heading_ == "Health" && value != "N/A")
      add_fabric_fault(key, value, node_.health.gpus.back());
    if (heading_ == "PCIe Generation" && number > 0U) link_.emplace(key, *number);
    if (heading_ == "Link Width" && number > 0U) link_.emplace(key + " width", *number);
    if (value != "N/A") add_health(key, value, number, node_.health.gpus.back());
  }

  static void add_fabric_fault(const std::string& key, const std::string& value,
                               GpuHealth& health) {
    constexpr auto keys = in_order("Bandwidth", "Route Recovery in progress", "Route Unhealthy",
                                   "Access Timeout Recovery", "Incorrect Configuration");
    const auto position = static_cast<std::size_t>(std::ranges::find(keys, key) - keys.begin());
    if (position < keys.size() &&
        (value == "Degraded" || value == "True" || (key == keys.back() && value != "None")))
      health.fabric_faults.emplace_back(fabric_faults.at(position));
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
    if (key == "Reset Required" && value == "Yes") health.recovery = "reset";
    if (heading_ == "Remapped Rows" && key == "Uncorrectable Error") health.remapped_rows = number;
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
  const Line* line_ = nullptr;
  bool is_open_ = false;
  /// Whether the last GPU began with its own line, and so is no fragment.
  bool has_title_ = false;
  std::string heading_;
  std::string period_;
  std::set<std::string> seen_;
  std::map<std::string, unsigned> link_;
};

Contents read_gpu_query(const Section& section) {
  return GpuQueryReader().read(section);
}

Cue gpu_query_cue(const Line& line) {
  if (line.has("NVSMI LOG") || line.text == "<nvidia_smi_log>") return Cue::title;
  const bool is_own =
      !queried_gpu(line).empty() || is_lost_gpu(line) ||
      is_one_of(line.text, in_order("GPU Link Info", "PCIe Generation", "ECC Errors",
                                    "Remapped Rows", "Fabric", "Volatile")) ||
      (line.has(" : ") &&
       starts_with_any(line.text,
                       in_order("Product Name ", "Bus Id ", "Remapping Failure Occurred ",
                                "GPU Recovery Action ", "Reset Required ", "HW Slowdown ",
                                "HW Thermal Slowdown ", "HW Power Brake Slowdown ",
                                "SW Thermal Slowdown ", "DRAM Uncorrectable ", "SRAM Uncorrectable",
                                "Pending Page ", "GPU Current Temp ")));
  return is_own ? Cue::part : Cue::none;
}

}  // namespace

ToolReader gpu_query() {
  return {pasted_tool::gpu_query, gpu_query_cue, read_gpu_query};
}

}  // namespace gpupath::readers
