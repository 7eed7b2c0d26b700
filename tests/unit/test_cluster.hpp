// Invented machines and results for the tests of ceilings and of the doctor.
#pragma once

#include "report/wording/answer.hpp"
#include "support.hpp"

namespace gpupath {

constexpr Bandwidth gigabits(double count) {
  return {count * 1e9 / 8};
}

inline PciFunction& function_of(Node& node, const std::string& bus_id) {
  return *std::ranges::find(node.pci, bus_id, &PciFunction::bus_id);
}

/// The fixture as a live probe by root would show it, with nothing wrong and no shared uplink:
/// GPU0 meets mlx5_0 at a host bridge, and GPU1 meets mlx5_3 in a switch. All links are Gen4 x16.
inline Node healthy(const std::string& name = "a") {
  auto node = two_socket(name);
  node.gpus = {node.gpus[0], node.gpus[2]};
  node.nics.own().erase(node.nics.begin() + 1);
  for (auto& function : node.pci) {
    function = {function.bus_id,
                PcieLink{4, 16},
                PcieLink{4, 16},
                {},
                256,
                4096,
                true,
                false,
                false,
                0,
                Bytes{std::uint64_t{1} << 36U}};
  }
  for (auto& gpu : node.gpus)
    gpu = {"RTX A5000", gpu.pci, {}, "", true, false, std::vector<NvLinks>{}};
  for (auto& nic : node.nics)
    nic = {nic.name,      nic.pci, true, 1,  PortState::active, "15b3:101d", LinkLayer::ethernet,
           gigabits(100), 4096,    {0},  {1}};
  node.cuda_driver = "12.9";
  node.peer_memory = true;
  node.system = {{"governor", "performance"}};
  node.memory_controllers = {Bytes{1024}, Bytes{1024}};
  return node;
}

inline std::vector<Node> healthy_hosts(int count) {
  std::vector<Node> nodes;
  nodes.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i)
    nodes.push_back(healthy(std::string(1, static_cast<char>('a' + i))));
  return nodes;
}

struct TestCluster {
  explicit TestCluster(std::vector<Node> nodes = healthy_hosts(2)) {
    run.info.cluster = topology::place_cluster(std::move(nodes));
  }

  Node& node(std::size_t host = 0) { return run.info.cluster.nodes[host]; }

  /// Each case of `test` as healthy hardware would have placed it, at `figure`. Returns the new
  /// ones.
  std::span<Measurement> measure(const std::string& test,
                                 const std::function<double(const Case&)>& figure) {
    const auto before = run.measurements.size();
    const auto plan = plan::make_plan(config_from("tests: [{" + test + "}]"), run.info.cluster);
    for (const auto& subject : plan.cases) add(subject, figure(subject));
    for (const auto& all_pairs : plan.all_pairs_tests) {
      for (std::size_t step = 0; step < all_pairs.step_count(); ++step) {
        for (auto& subject : all_pairs.step(step)) {
          add(subject, figure(subject));
          subject.retest = Retest::alone;
          add(subject, figure(subject));
        }
      }
    }
    return std::span(run.measurements).subspan(before);
  }
  std::span<Measurement> measure(const std::string& test, double figure) {
    return measure(test, [=](const Case& /*subject*/) { return figure; });
  }

  void add(const Case& subject, double figure) {
    auto& measurement = run.measurements.emplace_back(measured_at(subject, figure));
    for (const auto& who : subject.participants) {
      const auto& rank = run.info.cluster.ranks[who.rank];
      auto& placement = measurement.placements.emplace_back();
      placement.hostname = who.host;
      placement.cpus = rank.cpus;
      const bool takes_other =
          subject.transport() != nullptr && subject.transport()->options.nic == "farthest";
      placement.env = {{"UCX_NET_DEVICES", who.ports.empty()
                                               ? port_name(node(rank.node).nics.at(
                                                     rank.nic.value() ^ (takes_other ? 1U : 0U)))
                                               : join(who.ports, ",")}};
    }
    if (uses_nccl(subject)) {
      const auto side = is_between_hosts(subject) ? Path::gdr : Path::ipc;
      measurement.paths = {{side, side, side == Path::gdr ? Path::rdma : side}};
      for (auto& each : measurement.placements) each.devices = {each.env["UCX_NET_DEVICES"]};
    }
    for (const auto link : links_of(subject)) {
      const auto side = [&](std::size_t role) {
        return subject.participants[role].gpu ? Path::gdr : Path::rdma;
      };
      measurement.paths.push_back({side(link.from), side(link.to), Path::rdma});
    }
  }

  [[nodiscard]] std::optional<analysis::Ceiling> last_ceiling() const {
    return analysis::summarize(run).cases.back().ceiling;
  }
  [[nodiscard]] report::Answer verdict() const {
    const auto summary = analysis::summarize(run);
    return report::Answer(analysis::judge(summary));
  }
  [[nodiscard]] Words drained() const { return verdict().hosts_in(analysis::State::faulty); }
  [[nodiscard]] std::vector<report::Diagnosis> findings() const { return verdict().findings; }

  HeldRun run;
};

inline void fail(analysis::CaseResult& result, Cause cause) {
  result.status = Status::failed;
  result.reason = {name_of(cause), cause};
  result.figures.reset();
}

inline void fail(Measurement& measurement, Status status, const std::string& text,
                 Cause cause = Cause::other) {
  measurement.status = status;
  measurement.reason = {text, cause};
  measurement.timing.reset();
}

}  // namespace gpupath
