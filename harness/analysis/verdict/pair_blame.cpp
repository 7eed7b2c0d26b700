#include "analysis/verdict/pair_blame.hpp"

#include <algorithm>
#include <set>

namespace gpupath::analysis {
namespace {

/// A host in one role, with the partners that are good with someone.
struct PartnerRecord {
  std::size_t good = 0;
  std::vector<std::uint32_t> bad_cells;
  std::set<std::uint32_t> bad_with;
  std::set<std::uint32_t> confirmed_with;

  [[nodiscard]] bool is_mostly_bad() const {
    return bad_with.size() >= 2 && bad_cells.size() >= 3 * good;
  }
};
using PartnerRecords = std::vector<std::array<PartnerRecord, 2>>;

template <typename Trusted>
PartnerRecords record_partners(std::span<const Edge> edges, std::size_t hosts, bool either_way,
                               Trusted is_trusted) {
  PartnerRecords records(hosts);
  for (const auto& edge : edges) {
    for (const std::size_t role : {0U, 1U}) {
      const auto partner = edge.ends.at(1 - role);
      auto& record = records[edge.ends.at(role)].at(either_way ? 0 : role);
      record.good += edge.bad ? 0 : 1;
      if (!edge.bad || !is_trusted(partner, either_way ? 0 : 1 - role)) continue;
      record.bad_cells.push_back(edge.cell);
      record.bad_with.insert(partner);
      if (!edge.unconfirmed) record.confirmed_with.insert(partner);
    }
  }
  return records;
}

}  // namespace

std::vector<std::array<Tally, 2>> tally_edges(std::span<const Edge> edges, std::size_t hosts,
                                              bool either_way) {
  std::vector<std::array<Tally, 2>> tallies(hosts);
  for (const auto& edge : edges) {
    for (const std::size_t role : {0U, 1U}) {
      auto& tally = tallies[edge.ends.at(role)].at(either_way ? 0 : role);
      ++(edge.bad ? tally.bad : tally.good);
      tally.recovered += !edge.bad && edge.retested ? 1 : 0;
    }
  }
  if (either_way) {
    for (auto& roles : tallies) roles[1] = roles[0];
  }
  return tallies;
}

std::vector<Suspect> find_suspects(std::span<const Edge> edges, std::size_t hosts,
                                   bool either_way) {
  const auto tallies = tally_edges(edges, hosts, either_way);
  const auto works = [&](std::uint32_t host, std::size_t role) {
    return tallies[host].at(role).good > 0;
  };
  const auto first = record_partners(edges, hosts, either_way, works);
  const auto is_candidate = [&](std::uint32_t host, std::size_t role) {
    return first[host].at(either_way ? 0 : role).is_mostly_bad();
  };
  // One suspect is no evidence against another.
  const auto records =
      record_partners(edges, hosts, either_way, [&](std::uint32_t host, std::size_t role) {
        return works(host, role) && !is_candidate(host, role);
      });

  std::set<std::uint32_t> in_group;
  for (const auto& edge : edges) {
    if (!edge.bad && is_candidate(edge.ends[0], 0) && is_candidate(edge.ends[1], 1))
      in_group.insert(edge.ends.begin(), edge.ends.end());
  }

  // Chance does not share an uplink in every one of so many rounds.
  constexpr std::size_t partners_without_retests = 7;
  const bool shares_uplinks =
      std::ranges::any_of(edges, [](const Edge& edge) { return edge.retested && !edge.bad; });
  std::vector<Suspect> suspects;
  for (std::uint32_t host = 0; host < hosts; ++host) {
    Suspect suspect{host, Suspect::Kind::unconfirmed};
    for (const std::size_t role : {0U, 1U}) {
      const auto& record = records[host].at(role);
      const auto confirmed = record.confirmed_with.size();
      if (!record.is_mostly_bad() || 3 * tallies[host].at(role).recovered > confirmed) continue;
      if (confirmed >= 2 || (!shares_uplinks && record.good == 0 &&
                             record.bad_with.size() >= partners_without_retests))
        suspect.kind = Suspect::Kind::proven;
      suspect.roles.at(role) = true;
      suspect.roles[1] = suspect.roles[1] || either_way;
      suspect.cells.insert(suspect.cells.end(), record.bad_cells.begin(), record.bad_cells.end());
      suspect.partners = std::max(suspect.partners, record.bad_with.size());
    }
    if (in_group.contains(host)) suspect.kind = Suspect::Kind::in_group;
    if (!suspect.cells.empty()) suspects.push_back(std::move(suspect));
  }
  return suspects;
}

}  // namespace gpupath::analysis
