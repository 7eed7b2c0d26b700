// What a rule is given. To add one: write it in the file of its group, list it at the end of that
// file, and give it an entry in docs/doctor.md.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "analysis/doctor/doctor.hpp"
#include "analysis/figures/copies.hpp"
#include "fabric/advice.hpp"

namespace gpupath::doctor {

using analysis::CaseResult;
using Results = std::vector<const CaseResult*>;

struct Host {
  const Node& node;
  /// Those that it took part in, failed and skipped ones too.
  Results cases = {};
  /// For each GPU, under load.
  std::vector<std::optional<GpuState>> gpu_states = {};
};

struct RuleInput {
  const analysis::Summary& summary;
  const Pasted& pasted;
  std::vector<Host> hosts;
  /// The cases that have figures.
  Results measured;
};

struct RuleOutput {
  std::vector<Finding> findings;
  std::vector<Unchecked> unchecked;
  /// As in Diagnosis.
  std::set<std::string> judged;

  void add(Severity severity, std::string subject, std::string evidence, std::string fix,
           std::optional<double> gain = {}) {
    findings.push_back({severity, std::move(subject), std::move(evidence), std::move(fix), gain});
  }
  /// For a rule on all hosts: where its last finding lies.
  void place(const std::string& host, const std::string& device = {}) {
    findings.back().sites.push_back({host, device});
  }
  void skip(std::string what, std::string why) {
    unchecked.push_back({std::move(what), std::move(why)});
  }
};

/// It has one function, or both. The subject of a host's finding gets the host's name before it.
struct Rule {
  std::string_view name;
  void (*on_host)(const RuleInput&, const Host&, RuleOutput&) = nullptr;
  void (*on_all)(const RuleInput&, RuleOutput&) = nullptr;
  Blame blame = Blame::none;
};

// Each is defined in the file of its name.
std::vector<Rule> pcie_rules(), gdr_rules(), peer_rules(), network_rules(), host_rules(),
    curve_rules(), collective_rules(), fleet_rules(), nccl_rules(), health_rules(), import_rules();

constexpr const char* module_fix =
    "Run 'modprobe nvidia_peermem', or install the open kernel modules, which offer dmabuf.";

/// A GPU or an RDMA NIC.
struct Device {
  std::string name;
  const PciLocation& pci;
  const PciFunction& function;
  /// Exactly one of these.
  std::optional<unsigned> gpu;
  const Nic* nic;
};

/// One function of each card whose PCIe link carries data.
std::vector<Device> devices_of(const Node& node);

inline bool has_data_direct(const Node& node) {
  return std::ranges::any_of(node.gpus, [](const Gpu& gpu) { return gpu.data_direct.has_value(); });
}

/// Of the cases that `key` gives a name: those of each name.
template <typename Key>
std::vector<Results> group(const Results& results, Key key) {
  std::map<std::string, Results> groups;
  for (const auto* each : results) {
    if (auto name = key(*each); !name.empty()) groups[name].push_back(each);
  }
  std::vector<Results> all;
  all.reserve(groups.size());
  for (auto& entry : groups) all.push_back(std::move(entry.second));
  return all;
}

/// The subject of a finding that stands for `count` like ones.
inline std::string and_more(const std::string& first, std::size_t count) {
  return count > 1 ? fmt::format("{}, and {} more", first, count - 1) : first;
}

inline double figure_of(const CaseResult* result) {
  return result->figures->median;
}

inline std::string setting(const CaseResult& result, std::string_view name) {
  return lookup(result.subject.parameters, name).value_or("");
}

}  // namespace gpupath::doctor
