#include "analysis/verdict/searched_tests.hpp"

#include "plan/search_plan.hpp"
#include "schedule/search_rounds.hpp"

namespace gpupath::analysis {
namespace {

/// What is stored of one test.
struct StoredRounds {
  SearchedTest test;
  std::map<std::size_t, PairEnd> parts;
  /// By round, then by the positions of the two hosts, ascending. NaN was not measured.
  std::map<unsigned, std::map<std::pair<std::size_t, std::size_t>, std::array<double, 2>>> speeds;

  void add(unsigned round, std::size_t from, std::size_t to, double speed) {
    speeds[round]
        .try_emplace(std::minmax({from, to}), std::array<double, 2>{NAN, NAN})
        .first->second.at(from < to ? 0 : 1) = speed;
    for (const auto node : {from, to}) parts[node];
  }

  SearchedTest replay(const Cluster& cluster) {
    for (const auto& [node, part] : parts) {
      test.nodes.push_back(node);
      test.parts.push_back(part);
    }
    test.search = schedule::PairSearch(schedule::leaves_of(cluster, test.nodes),
                                       schedule::proving_share(*test.example));
    const auto end_of = [&](std::size_t node) {
      return static_cast<std::uint32_t>(std::ranges::lower_bound(test.nodes, node) -
                                        test.nodes.begin());
    };
    for (const auto& [round, pairs] : speeds) {
      std::vector<schedule::Trial> trials;
      for (const auto& [ends, both] : pairs) {
        if (!std::isnan(both[0] + both[1]))
          trials.push_back({round, {end_of(ends.first), end_of(ends.second)}, both});
      }
      if (!trials.empty()) test.search.add(trials);
    }
    return std::move(test);
  }
};

class SearchGatherer {
 public:
  explicit SearchGatherer(const Summary& summary) : cluster_(summary.info.cluster) {
    for (const auto& each : summary.cases) {
      if (hosts_of(each.subject).size() == 2 && each.status != Status::skipped &&
          each.reason.cause != Cause::not_started)
        add(each);
    }
    for (const auto& matrix : summary.matrices) add(matrix);
  }

  std::vector<SearchedTest> replay() {
    std::vector<SearchedTest> tests;
    const bool screens_gpus = std::ranges::any_of(
        tests_, [](auto& entry) { return !gpus_of(*entry.second.test.example).empty(); });
    for (auto& entry : tests_) {
      auto& test = tests.emplace_back(entry.second.replay(cluster_));
      test.narrows = (screens_gpus && gpus_of(*test.example).empty()) ||
                     test.example->transport()->name == plan::other_nic_transport;
    }
    return tests;
  }

 private:
  StoredRounds& test_of(const Case& subject, std::size_t node) {
    const auto [kind, is_new] = kinds_.try_emplace({node, gpus_of(subject).empty()});
    if (is_new) kind->second = schedule::search_kind(cluster_.nodes[node], subject);
    auto& stored = tests_[{memory_name(subject), subject.transport()->name,
                           subject.messages() ? subject.messages()->rail : 0, kind->second}];
    if (stored.test.example == nullptr) stored.test.example = &subject;
    return stored;
  }

  /// A collective of two hosts, or a pair that failed.
  void add(const CaseResult& result) {
    const auto& all = result.subject.participants;
    if (std::max(all.front().rank, all.back().rank) >= cluster_.ranks.size()) return;
    const auto from = cluster_.ranks[all.front().rank].node;
    const auto to = cluster_.ranks[all.back().rank].node;
    auto& stored = test_of(result.subject, from);
    const double speed = result.figures ? result.figures->median : 0;
    stored.add(round_of(result.subject), from, to, speed);
    if (result.subject.collective()) stored.add(round_of(result.subject), to, from, speed);
    if (!result.figures) stored.test.failures.emplace(std::pair(from, to), &result);
    if (result.ceiling && result.ceiling->verdict) ++stored.test.ratings[*result.ceiling->verdict];
  }

  void add(const PairMatrix& matrix) {
    for (const auto& cell : matrix.cells) {
      if (std::isnan(cell.figure())) continue;
      auto& stored = test_of(matrix.example, cell.from);
      stored.add(round_of(matrix.example), cell.from, cell.to, cell.figure());
      for (const auto node : {cell.from, cell.to}) stored.parts[node] = matrix.ends.at(node);
      if (cell.rating) ++stored.test.ratings[*cell.rating];
    }
  }

  const Cluster& cluster_;
  std::map<std::pair<std::size_t, bool>, std::string> kinds_;
  std::map<std::tuple<std::string, std::string, unsigned, std::string>, StoredRounds> tests_;
};

}  // namespace

std::string SearchedTest::name() const {
  const auto* const messages = example->messages();
  return fmt::format("{} {} over {}{}", example->benchmark, memory_name(*example),
                     example->transport()->name,
                     messages != nullptr && messages->transport.path != RequestedPath::tcp
                         ? fmt::format(", rail {}", messages->rail)
                         : "");
}

std::optional<schedule::PairSearch::Standing> SearchedTest::standing_of(std::size_t node) const {
  const auto found = std::ranges::lower_bound(nodes, node);
  if (found == nodes.end() || *found != node) return std::nullopt;
  return search.ends()[static_cast<std::size_t>(found - nodes.begin())].standing;
}

std::vector<SearchedTest> searched_tests(const Summary& summary) {
  return SearchGatherer(summary).replay();
}

unsigned round_of(const Case& subject) {
  return static_cast<unsigned>(std::strtoul(
      lookup(subject.parameters, schedule::round_parameter).value_or("0").c_str(), nullptr, 10));
}

}  // namespace gpupath::analysis
