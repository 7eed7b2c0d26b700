#include <fmt/format.h>

#include <algorithm>

#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/pair_findings.hpp"

namespace gpupath::analysis {
namespace {

class Leftovers {
 public:
  Leftovers(Evidence& evidence, const JudgedPairs& pairs)
      : evidence_(evidence),
        pairs_(pairs),
        test_(pairs.test),
        tallies_(tally_edges(pairs.edges, evidence.nodes.size(), test_.is_symmetric())),
        peers_(pairs.shares_without({})) {}

  void add() {
    std::vector<Edge> links;
    std::vector<Edge> unplaced;
    for (const auto& edge : pairs_.edges) {
      if (edge.bad && !is_noise(edge)) (is_link(edge) ? links : unplaced).push_back(edge);
    }
    if (!links.empty()) add_links(links);
    if (!unplaced.empty()) add_unplaced(unplaced);
  }

 private:
  [[nodiscard]] double share(const Edge& edge) const {
    return test_.share(test_.cells()[edge.cell]);
  }

  /// Whether the bad pair is a rare exception for this end of it.
  [[nodiscard]] bool is_clear(const Edge& edge, std::size_t role) const {
    const auto& tally = tallies_[edge.ends.at(role)].at(role);
    return tally.good > 0 && (tally.bad == 1 || 9 * tally.bad <= tally.good);
  }

  /// Among thousands of pairs, some are a little slow by chance.
  [[nodiscard]] bool is_noise(const Edge& edge) const {
    return pairs_.criterion == Criterion::peers && !test_.expects(Criterion::peers) &&
           share(edge) > 0.85 && is_clear(edge, 0) && is_clear(edge, 1);
  }

  [[nodiscard]] bool is_link(const Edge& edge) const {
    if (!is_clear(edge, 0) || !is_clear(edge, 1) || edge.unconfirmed || !test_.is_all_pairs())
      return false;
    if (pairs_.criterion == Criterion::failure)
      return test_.result_of(edge.cell)->reason.cause == Cause::unreachable;
    if (pairs_.criterion == Criterion::limit) return test_.expects(Criterion::limit);
    return pairs_.criterion == Criterion::peers && test_.can_prove_slowness() &&
           share(edge) < 0.85 && is_beyond_noise(share(edge), peers_);
  }

  [[nodiscard]] std::uint32_t worst_of(const std::vector<Edge>& edges) const {
    return std::ranges::min(
               edges, {},
               [&](const Edge& edge) {
                 if (pairs_.criterion == Criterion::failure)
                   return test_.result_of(edge.cell)->reason.cause == Cause::corrupt_data ? 0.0
                                                                                          : 1.0;
                 return advantage(test_.example().metric, test_.cells()[edge.cell].figure(), 1);
               })
        .cell;
  }

  [[nodiscard]] std::string describe(const std::vector<Edge>& edges) const {
    return pairs_.describe(evidence_, worst_of(edges)) +
           (edges.size() > 1 ? fmt::format("; and {}", counted(edges.size() - 1, "more pair"))
                             : "") +
           ".";
  }

  void add_links(const std::vector<Edge>& edges) {
    Words names;
    for (const auto& edge : edges)
      names.push_back(evidence_.nodes[edge.ends[0]].name + "->" +
                      evidence_.nodes[edge.ends[1]].name);
    const bool slow = pairs_.criterion != Criterion::failure;
    const double least = test_.share(test_.cells()[worst_of(edges)]);
    evidence_.add({.state = State::faulty,
                   .place = Place::link,
                   .rule = slow ? "slow-link" : "broken-link",
                   .device = some_of(names),
                   .evidence = describe(edges) + " Both ends are normal with other partner hosts.",
                   .fix = slow ? "Check the links between the switches on that route."
                               : "Check the routes, the firewalls and the switches between them.",
                   .gain = least > 0 ? std::optional(1 / least) : std::nullopt,
                   .subject = slow ? some_of(names) : ""});
  }

  void add_unplaced(const std::vector<Edge>& edges) {
    std::map<std::uint32_t, std::size_t> doubted;
    for (const auto& edge : edges) {
      for (const std::size_t role : {0U, 1U}) {
        if (!is_clear(edge, role) || is_clear(edge, 1 - role)) ++doubted[edge.ends.at(role)];
      }
    }
    Fault fault{.rule = pairs_.rule_of(worst_of(edges)), .evidence = describe(edges)};
    for (const auto& entry : doubted) fault.hosts.push_back(evidence_.nodes[entry.first].name);
    fault.command =
        command_to_place(evidence_.summary, test_.example(), fault.hosts, evidence_.clear_hosts());
    const bool failed = pairs_.criterion == Criterion::failure;
    const bool everywhere =
        doubted.size() >= 3 && std::ranges::all_of(pairs_.edges, &Edge::bad) &&
        std::ranges::none_of(doubted, [&](auto& entry) { return entry.second == edges.size(); });
    if (pairs_.criterion == Criterion::unknown) {
      fault.fix = "Measure where that can be known, or do not expect it.";
      fault.command = command_to_confirm(evidence_.summary.info);
    } else if (pairs_.criterion == Criterion::errors) {
      fault.fix =
          "Lost packets do not show where they were lost. Read the drop counters of the switches.";
    } else if (everywhere) {
      fault.place = Place::setup;
      fault.state = failed || test_.expects(pairs_.criterion) ? State::faulty : State::inconclusive;
      fault.fix =
          "Every pair has this fault, so check what they share: the settings, the software and the "
          "fabric.";
      fault.command = failed ? command_to_resume(evidence_.summary)
                             : command_to_confirm(evidence_.summary.info);
    } else {
      fault.fix =
          evidence_.nodes.size() == 2
              ? "Two hosts cannot show which of them, or the link, is at fault. Add two more."
              : "These pairs do not show which end, or which link, is at fault.";
    }
    // Wrong data is a fault, wherever it lies.
    if (fault.rule == "wrong-data") fault.state = State::faulty;
    evidence_.add(std::move(fault));
  }

  Evidence& evidence_;
  const JudgedPairs& pairs_;
  const PairTest& test_;
  std::vector<std::array<Tally, 2>> tallies_;
  std::vector<double> peers_;
};

}  // namespace

void blame_links(Evidence& evidence, const JudgedPairs& pairs) {
  if (std::ranges::any_of(pairs.edges, &Edge::bad)) Leftovers(evidence, pairs).add();
}

}  // namespace gpupath::analysis
