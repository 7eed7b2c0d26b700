#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/pair_findings.hpp"
#include "model/all_pairs.hpp"

namespace gpupath::analysis {
namespace {

/// A suspect in one test.
struct HostEvidence {
  const JudgedPairs* pairs;
  Suspect suspect;
  /// Its middle cell by speed, and the shares of the pairs without a suspect.
  std::uint32_t cell = 0;
  std::vector<double> peers = {};

  [[nodiscard]] const Case& example() const { return pairs->test.example(); }
  [[nodiscard]] bool is_of_speed() const {
    return pairs->criterion == Criterion::peers || pairs->criterion == Criterion::limit;
  }
  [[nodiscard]] double share() const { return pairs->test.share(pairs->test.cells()[cell]); }
  [[nodiscard]] PairEnd end() const {
    return pairs->test.end_at(cell, pairs->test.cells()[cell].from == suspect.host ? 0 : 1);
  }

  [[nodiscard]] bool is_proof() const {
    if (suspect.kind != Suspect::Kind::proven) return false;
    if (!is_of_speed() || (pairs->criterion == Criterion::limit && has_limit(example())))
      return true;
    // The flows of a ring can meet on an uplink by chance, and are not retested.
    return !has_independent_flows(example()) && pairs->test.can_prove_slowness() &&
           share() < fleet_share_of(example()).value_or(slow_pair_threshold) &&
           is_beyond_noise(share(), peers);
  }
};

std::string describe_evidence(const Evidence& evidence, const HostEvidence& found) {
  const auto& pairs = *found.pairs;
  const auto partners = counted(found.suspect.partners, "partner host");
  if (!found.is_of_speed())
    return fmt::format("It fails with {}, which work with others, as in {}.", partners,
                       pairs.describe(evidence, found.cell));
  const auto [sends, receives] = found.suspect.roles;
  auto text =
      fmt::format("It {} {} with {} ({}).",
                  sends && receives ? "reaches"
                  : sends           ? "sends"
                                    : "receives",
                  pairs.test.complaint(found.cell, pairs.criterion), partners, pairs.test.name());
  if (!found.peers.empty() && pairs.criterion == Criterion::peers &&
      found.example().metric == Metric::bandwidth) {
    const auto [least, most] = std::ranges::minmax(found.peers);
    const double usual = pairs.test.usual(pairs.test.cells()[found.cell]);
    text = fmt::format("It {} {} GB/s with {}; the other pairs reach {} to {} ({}).",
                       sends && receives ? "reaches"
                       : sends           ? "sends"
                                         : "receives",
                       rounded(found.share() * usual), partners, rounded(least * usual),
                       rounded(most * usual), pairs.test.name());
  }
  return text;
}

Fault fault_of(const Evidence& evidence, const HostEvidence& found) {
  const auto& host = evidence.nodes[found.suspect.host].name;
  return {.state = State::faulty,
          .place = Place::host,
          .rule = found.is_of_speed() ? "slow-host" : found.pairs->rule_of(found.cell),
          .hosts = {host},
          .evidence = describe_evidence(evidence, found),
          .fix = found.pairs->criterion == Criterion::path
                     ? "Compare its drivers and settings with those of the other hosts."
                     : "Drain it, and read its kernel log for errors of its memory, GPUs and NICs.",
          .gain = found.is_of_speed() && found.share() > 0 ? std::optional(1 / found.share())
                                                           : std::nullopt};
}

void add_doubt(Evidence& evidence, const HostEvidence& found) {
  auto fault = fault_of(evidence, found);
  fault.state = State::inconclusive;
  fault.command =
      command_to_place(evidence.summary, found.example(), fault.hosts, evidence.clear_hosts());
  switch (found.suspect.kind) {
    case Suspect::Kind::unconfirmed:
      fault.rule = "slow-in-company";
      fault.subject = fault.hosts.front();
      fault.fix = "Its pairs were not retested alone, so a shared uplink may be the cause.";
      break;
    case Suspect::Kind::in_group:
      fault.fix =
          "It is normal with another host that has the same fault. If they share a switch, check "
          "its uplinks.";
      break;
    case Suspect::Kind::proven:
      fault.fix =
          has_independent_flows(found.example())
              ? "Flows that run at once may share an uplink, so measure its pairs alone."
          : !found.pairs->test.can_prove_slowness()
              ? "Small messages show the CPU more than the link. Measure large ones."
              : "The other pairs vary too much to be sure. Measure again when the hosts are idle.";
      break;
  }
  evidence.add(std::move(fault));
}

/// The whole host if it is slow in every test, and else the NIC or the GPU of each slow rail.
void add_slow_parts(Evidence& evidence, std::span<const PairTest> tests,
                    const std::vector<HostEvidence>& all) {
  const auto& node = evidence.nodes[all.front().suspect.host];
  std::map<unsigned, std::vector<const HostEvidence*>> rails;
  std::set<const PairTest*> slow_in;
  for (const auto& each : all) {
    rails[each.example().messages()->rail].push_back(&each);
    slow_in.insert(&each.pairs->test);
  }
  const bool everywhere = std::ranges::all_of(tests, [&](const PairTest& test) {
    return slow_in.contains(&test) || !test.is_all_pairs() ||
           test.example().metric != Metric::bandwidth ||
           std::ranges::all_of(test.cells(),
                               [](const PairCell& cell) { return std::isnan(cell.figure()); });
  });
  for (const auto& [rail, found] : rails) {
    const auto& worst = *std::ranges::min(
        found, {}, [](auto* each) { return std::pair(each->pairs->criterion, each->share()); });
    const bool only_gpus =
        std::ranges::none_of(found, [](auto* each) { return gpus_of(each->example()).empty(); });
    const bool host_memory_is_fine =
        only_gpus && std::ranges::any_of(tests, [&, own = rail](const PairTest& test) {
          const auto& subject = test.example();
          return test.is_all_pairs() && gpus_of(subject).empty() &&
                 subject.messages()->rail == own && subject.metric == worst.example().metric &&
                 subject.size == worst.example().size;
        });
    auto fault = fault_of(evidence, worst);
    fault.subject = everywhere ? node.name
                               : fmt::format("the {} of rail {} on {}",
                                             host_memory_is_fine ? "GPU" : "NIC", rail, node.name);
    if (everywhere && rails.size() > 1) {
      fault.fix =
          "All its rails are slow. Drain it, and check its CPU, memory, BIOS settings and other "
          "load.";
    } else if (host_memory_is_fine) {
      fault.device = worst.end().gpu;
      fault.fix =
          "Host memory is normal on that rail, so check the PCIe link of that GPU, and its path to "
          "the NIC.";
    } else {
      auto interfaces = node.interfaces;
      std::erase(interfaces, "lo");
      fault.device = worst.end().port.empty() && node.nics.empty() && interfaces.size() == 1
                         ? interfaces.front()
                         : worst.end().port;
      fault.fix = only_gpus
                      ? "Drain it, and check the cable, the port's rate, and the PCIe links of the "
                        "NIC and of its GPU."
                      : "Drain it, and check the cable, the port's rate and the NIC's PCIe link.";
    }
    evidence.add(std::move(fault));
  }
}

std::vector<HostEvidence> weigh_suspects(const Evidence& evidence, const JudgedPairs& pairs) {
  if (pairs.criterion == Criterion::errors || pairs.criterion == Criterion::unknown) return {};
  auto suspects = find_suspects(pairs.edges, evidence.nodes.size(), pairs.is_either_way());
  if (suspects.empty()) return {};
  std::set<std::uint32_t> hosts;
  for (const auto& each : suspects) hosts.insert(each.host);
  const auto peers = pairs.shares_without(hosts);
  std::vector<HostEvidence> all;
  for (auto& each : suspects) {
    auto& cells = each.cells;
    if (pairs.criterion != Criterion::failure)
      std::ranges::sort(cells, {}, [&](auto cell) { return pairs.test.cells()[cell].figure(); });
    const auto middle = cells[cells.size() / 2];
    all.push_back({&pairs, std::move(each), middle, peers});
  }
  // Suspects that prove to be noise are part of it, and the others must stand out from them too.
  for (const auto& each : all) {
    if (each.suspect.kind == Suspect::Kind::proven && !each.is_proof())
      hosts.erase(each.suspect.host);
  }
  if (hosts.size() < all.size()) {
    const auto wider = pairs.shares_without(hosts);
    for (auto& each : all) {
      if (hosts.contains(each.suspect.host)) each.peers = wider;
    }
  }
  return all;
}

}  // namespace

void blame_hosts(Evidence& evidence, std::span<const PairTest> tests, std::span<JudgedPairs> all) {
  std::map<std::uint32_t, std::vector<HostEvidence>> slow;
  std::vector<HostEvidence> doubts;
  for (const auto& pairs : all) {
    for (auto& found : weigh_suspects(evidence, pairs)) {
      if (!found.is_proof()) {
        doubts.push_back(std::move(found));
      } else if (found.is_of_speed()) {
        slow[found.suspect.host].push_back(std::move(found));
      } else {
        evidence.add(fault_of(evidence, found));
      }
    }
  }
  for (const auto& entry : slow) add_slow_parts(evidence, tests, entry.second);

  std::vector<bool> faulty;
  faulty.reserve(evidence.nodes.size());
  for (const auto& node : evidence.nodes) faulty.push_back(evidence.is_faulty(node.name));
  for (const auto& found : doubts) {
    if (!faulty[found.suspect.host]) add_doubt(evidence, found);
  }
  for (auto& pairs : all) {
    auto explains = faulty;
    for (const auto& found : doubts) {
      if (&found.pairs->test == &pairs.test && found.pairs->criterion <= pairs.criterion)
        explains[found.suspect.host] = true;
    }
    std::erase_if(pairs.edges, [&](const Edge& edge) {
      return edge.bad && (explains[edge.ends[0]] || explains[edge.ends[1]]);
    });
  }
}

}  // namespace gpupath::analysis
