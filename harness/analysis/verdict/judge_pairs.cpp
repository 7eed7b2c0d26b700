#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/pair_findings.hpp"

namespace gpupath::analysis {
namespace {

constexpr std::array criteria{Criterion::failure, Criterion::peers,  Criterion::limit,
                              Criterion::path,    Criterion::errors, Criterion::unknown};

/// Only some of the slow pairs are retested. Where one of a host's was normal alone, its others
/// shared an uplink too.
void drop_shared_uplinks(JudgedPairs& pairs, std::size_t hosts) {
  if (pairs.criterion != Criterion::peers) return;
  const auto tallies = tally_edges(pairs.edges, hosts, pairs.is_either_way());
  std::erase_if(pairs.edges, [&](const Edge& edge) {
    return edge.unconfirmed &&
           tallies[edge.ends[0]][0].recovered + tallies[edge.ends[1]][1].recovered > 0;
  });
}

unsigned bit(Criterion criterion) {
  return 1U << static_cast<unsigned>(criterion);
}

/// For each cell, a bit for each expectation that it misses.
std::vector<unsigned char> unmet_criteria(const PairTest& test,
                                          std::span<const JudgedPairs> judged) {
  std::vector<unsigned char> unmet(test.cells().size());
  for (const auto& pairs : judged) {
    for (const auto& edge : pairs.edges) {
      if (edge.bad && test.expects(pairs.criterion))
        unmet[edge.cell] |= static_cast<unsigned char>(bit(pairs.criterion));
    }
  }
  return unmet;
}

Words complaints(const PairTest& test, std::uint32_t cell, unsigned unmet,
                 const std::string& ends) {
  const auto prefix = has_independent_flows(test.example()) ? ends + ": " : "";
  Words texts;
  for (const auto criterion : criteria) {
    if ((unmet & bit(criterion)) != 0) texts.push_back(prefix + test.complaint(cell, criterion));
  }
  return texts;
}

void add_pair_checks(Evidence& evidence, const PairTest& test,
                     std::span<const JudgedPairs> judged) {
  const auto& example = test.example();
  if (!example.expect) return;
  constexpr std::size_t most_listed = 1000;
  const auto unmet = unmet_criteria(test, judged);
  Check passing{example.benchmark, "the passing pairs of " + test.name(), {}, 0};
  Check unlisted{example.benchmark,
                 "the other failing pairs of " + test.name(),
                 {"they are too many to list"},
                 0};
  const auto before = evidence.checks.size();
  for (std::uint32_t i = 0; i < unmet.size(); ++i) {
    const auto& cell = test.cells()[i];
    const auto* const result = test.result_of(i);
    const bool absent = result != nullptr && !result->figures;
    if (absent && is_not_needed(evidence.summary.info, *result)) continue;
    const bool met = !absent && unmet[i] == 0;
    if (test.is_all_pairs() && (met || evidence.checks.size() - before >= most_listed)) {
      ++(met ? passing : unlisted).cases;
      continue;
    }
    const auto ends = evidence.nodes[cell.from].name + " -> " + evidence.nodes[cell.to].name;
    if (i == 0 || result == nullptr || result != test.result_of(i - 1))
      evidence.checks.push_back({example.benchmark, result != nullptr ? describe(result->subject)
                                                                      : test.name() + ", " + ends});
    auto& texts = evidence.checks.back().unmet;
    append(texts, absent ? Words{describe_absence(*result)} : complaints(test, i, unmet[i], ends));
  }
  for (const auto* check : {&unlisted, &passing}) {
    if (check->cases > 0) evidence.checks.push_back(*check);
  }
}

/// Notes which hosts were judged, and which were seen to work. Returns those that had a bad pair,
/// in each role.
std::vector<std::array<bool, 2>> note_hosts(Evidence& evidence, const PairTest& test,
                                            std::span<const JudgedPairs> judged) {
  std::vector<bool> bad(test.cells().size());
  for (const auto& pairs : judged) {
    for (const auto& edge : pairs.edges) {
      if (edge.bad && pairs.criterion <= Criterion::path) bad[edge.cell] = true;
    }
  }
  auto& works = evidence.works[memory_name(test.example())];
  works.resize(evidence.nodes.size());
  std::vector<std::array<bool, 2>> had_bad(evidence.nodes.size());
  for (std::size_t i = 0; i < bad.size(); ++i) {
    const auto& cell = test.cells()[i];
    if (!bad[i] && std::isnan(cell.figure())) continue;
    const bool is_judged = bad[i] || test.is_judged(cell);
    for (const auto& [role, host] : {std::pair{0U, cell.from}, {1U, cell.to}}) {
      evidence.measured(host, TestArea::network, is_judged);
      auto& roles = (bad[i] ? had_bad : works)[host];
      roles.at(role) = true;
      if (test.is_symmetric()) roles = {true, true};
    }
  }
  return had_bad;
}

/// A faulty partner explains a bad pair, and does not show that the other end is good.
void add_unverified(Evidence& evidence, const PairTest& test,
                    const std::vector<std::array<bool, 2>>& had_bad, std::set<std::string>& named) {
  const auto& works = evidence.works[memory_name(test.example())];
  Fault fault{.rule = "not-measured",
              .evidence = fmt::format("No pair of {} shows that it works.", test.name()),
              .fix = "Measure it with partner hosts that are healthy."};
  for (std::size_t host = 0; host < had_bad.size(); ++host) {
    const auto& name = evidence.nodes[host].name;
    if (((had_bad[host][0] && !works[host][0]) || (had_bad[host][1] && !works[host][1])) &&
        named.insert(name).second)
      fault.hosts.push_back(name);
  }
  if (fault.hosts.empty()) return;
  fault.command =
      command_to_place(evidence.summary, test.example(), fault.hosts, evidence.clear_hosts());
  evidence.add(std::move(fault));
}

/// Where most hosts are slow, theirs is the usual figure, and only a few fast ones show it.
void add_slow_majority(Evidence& evidence, const PairTest& test,
                       const std::set<std::string>& named) {
  if (!test.is_all_pairs() || has_limit(test.example())) return;
  std::map<std::uint32_t, double> best;
  const PairCell* top = nullptr;
  for (const auto& cell : test.cells()) {
    const double share = test.share(cell);
    if (std::isnan(share)) continue;
    for (const auto host : {cell.from, cell.to}) best[host] = std::max(best[host], share);
    if (top == nullptr || share > test.share(*top)) top = &cell;
  }
  if (top == nullptr) return;
  Fault fault{.rule = "slow-pair"};
  for (const auto& [host, share] : best) {
    if (share < 0.85 * test.share(*top) && test.share(*top) > 1.2 &&
        !named.contains(evidence.nodes[host].name))
      fault.hosts.push_back(evidence.nodes[host].name);
  }
  if (fault.hosts.empty()) return;
  const Words fastest{evidence.nodes[top->from].name, evidence.nodes[top->to].name};
  fault.evidence = fmt::format("Most pairs reach {}, but {} reaches {} ({}).",
                               rounded(test.example().metric, test.usual(*top)),
                               join(fastest, " -> "), rounded(top->figure()), test.name());
  fault.fix = "Most hosts may be slow. Compare them with the fast ones, or set min_bandwidth.";
  fault.command =
      command_to_place(evidence.summary, test.example(), {fault.hosts.front()}, fastest);
  evidence.add(std::move(fault));
}

}  // namespace

std::string JudgedPairs::describe(const Evidence& evidence, std::uint32_t cell) const {
  const auto& pair = test.cells()[cell];
  return fmt::format("{}, {} -> {}: {}", test.name(), evidence.nodes[pair.from].name,
                     evidence.nodes[pair.to].name, test.complaint(cell, criterion));
}

std::string JudgedPairs::rule_of(std::uint32_t cell) const {
  switch (criterion) {
    case Criterion::failure: return failure_rule(*test.result_of(cell));
    case Criterion::peers: return "slow-pair";
    case Criterion::limit: return has_limit(test.example()) ? "limit" : "below-ceiling";
    case Criterion::path: return "wrong-path";
    case Criterion::errors: return "new-errors";
    case Criterion::unknown: break;
  }
  return "not-judged";
}

std::vector<double> JudgedPairs::shares_without(const std::set<std::uint32_t>& left_out) const {
  // Enough to show the spread.
  constexpr std::size_t most = 2000;
  std::vector<double> shares;
  for (std::size_t i = 0; i < edges.size(); i += 1 + edges.size() / most) {
    const double share = test.share(test.cells()[edges[i].cell]);
    if (share > 0 && !edges[i].unconfirmed && !left_out.contains(edges[i].ends[0]) &&
        !left_out.contains(edges[i].ends[1]))
      shares.push_back(share);
  }
  return shares;
}

void judge_pairs(Evidence& evidence) {
  const auto tests = PairTest::all_of(evidence);
  std::vector<JudgedPairs> all;
  std::vector<std::vector<std::array<bool, 2>>> had_bad;
  for (const auto& test : tests) {
    for (const auto criterion : criteria) all.push_back({test, criterion, test.edges(criterion)});
    const auto own = std::span(all).last(criteria.size());
    had_bad.push_back(note_hosts(evidence, test, own));
    for (auto& pairs : own) drop_shared_uplinks(pairs, evidence.nodes.size());
    add_pair_checks(evidence, test, own);
  }
  for (auto& pairs : all) blame_switches(evidence, pairs);
  blame_hosts(evidence, tests, all);
  for (const auto& pairs : all) blame_links(evidence, pairs);

  std::set<std::string> named;
  for (const auto& fault : evidence.faults) named.insert(fault.hosts.begin(), fault.hosts.end());
  for (std::size_t i = 0; i < tests.size(); ++i) {
    add_unverified(evidence, tests[i], had_bad[i], named);
    add_slow_majority(evidence, tests[i], named);
  }
}

}  // namespace gpupath::analysis
