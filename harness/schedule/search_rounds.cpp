#include "schedule/search_rounds.hpp"

#include "benchmarks/registry.hpp"
#include "model/hardware/fabrics.hpp"
#include "model/shares.hpp"

namespace gpupath::schedule {

std::string search_kind(const Node& node, const Case& subject) {
  const auto fabric = find_fabric(node);
  auto kind = fabric.empty() ? "" : node.nics[fabric.front()].model;
  const auto gpus = std::ranges::count(node.gpus, "", &Gpu::unusable);
  if (gpus_of(subject).empty() || gpus == 0) return kind;
  return kind + std::ranges::find(node.gpus, "", &Gpu::unusable)->name;
}

std::vector<std::uint32_t> leaves_of(const Cluster& cluster, std::span<const std::size_t> nodes) {
  std::map<std::string, std::uint32_t> numbers{{"", 0}};
  std::vector<std::uint32_t> leaves;
  for (const auto node : nodes)
    leaves.push_back(
        numbers.try_emplace(cluster.nodes[node].leaf_switch, numbers.size()).first->second);
  return leaves;
}

// The two directions of an MPI collective may overlap or take turns, so healthy pairs differ
// twofold.
double proving_share(const Case& subject) {
  return subject.collective() && subject.collective()->library == Library::mpi ? 0.4 : 1;
}

SearchRounds::SearchRounds(const Launch& launch, const Cluster& cluster,
                           const CompletedCases& completed)
    : launch_(launch), cluster_(cluster), completed_(completed) {
  for (const auto& test : launch.all_pairs_tests) add_searches(test.all, &test);
  if (!launch.cases.empty() && launch.cases.front().collective())
    add_searches(launch.cases.front(), nullptr);
}

void SearchRounds::add_searches(const Case& all, const AllPairs* test) {
  struct Kind {
    std::vector<std::size_t> nodes;
    std::vector<std::vector<std::size_t>> roles;
  };
  std::map<std::string, Kind> kinds;
  auto example = all;
  example.participants.resize(1);
  for (std::size_t role = 0; role < all.participants.size(); ++role) {
    const auto node = cluster_.ranks[all.participants[role].rank].node;
    auto& kind = kinds[search_kind(cluster_.nodes[node], example)];
    if (kind.nodes.empty() || kind.nodes.back() != node) {
      kind.nodes.push_back(node);
      kind.roles.emplace_back();
    }
    kind.roles.back().push_back(role);
  }
  for (auto& [name, kind] : kinds)
    searches_.push_back({test, std::move(kind.roles),
                         PairSearch(leaves_of(cluster_, kind.nodes), proving_share(all))});
}

Case SearchRounds::group_case(const Search& search, std::span<const std::size_t> ends) const {
  const auto& all = launch_.cases.front();
  Case subject{all.benchmark, all.metric, all.size,     all.parameters,
               all.kind,      {},         all.sampling, all.time_limit};
  for (const auto end : ends) {
    for (const auto role : search.roles[end])
      subject.participants.push_back(all.participants[role]);
  }
  const auto& collective = benchmarks::collective_of(subject);
  complete(*subject.collective(), collective, subject.participants.size());
  subject.size = rounded_size(collective, subject);
  subject.parameters[round_parameter] = std::to_string(round_);
  return subject;
}

Case SearchRounds::pair_case(const Search& search, Link ends) const {
  if (search.test == nullptr)
    return group_case(search,
                      std::array{std::min(ends.from, ends.to), std::max(ends.from, ends.to)});
  auto subject =
      search.test->between({search.roles[ends.from].front(), search.roles[ends.to].front()});
  subject.parameters[round_parameter] = std::to_string(round_);
  return subject;
}

double SearchRounds::speed_of(const Case& subject) const {
  const auto cost = completed_.cost(subject, 0);
  return cost ? figure_scale(subject) / *cost : 0;
}

void SearchRounds::take_results(Search& search) const {
  std::vector<Trial> trials;
  for (const auto [from, to] : std::exchange(search.running, {}))
    trials.push_back(
        {round_,
         {static_cast<std::uint32_t>(from), static_cast<std::uint32_t>(to)},
         {speed_of(pair_case(search, {from, to})), speed_of(pair_case(search, {to, from}))}});
  if (!trials.empty()) search.state.add(trials);
}

// Some faults, such as a shared uplink, show only in larger groups. The slower half is split again.
std::vector<Case> SearchRounds::next_halves() {
  if (searches_.size() != 1 || searches_.front().test != nullptr) return {};
  const auto& search = searches_.front();
  std::vector<std::size_t> group;
  if (halves_[0].empty()) {
    for (std::size_t end = 0; end < search.roles.size(); ++end) {
      if (search.state.ends()[end].standing == PairSearch::Standing::passed) group.push_back(end);
    }
  } else {
    const std::array speeds{speed_of(group_case(search, halves_[0])),
                            speed_of(group_case(search, halves_[1]))};
    if (std::ranges::min(speeds) < slow_group_share * std::ranges::max(speeds))
      group = halves_.at(speeds[0] < speeds[1] ? 0 : 1);
  }
  const auto half = std::ssize(group) / 2;
  if (half < 3) return {};
  halves_ = {std::vector(group.begin(), group.begin() + half),
             std::vector(group.end() - half, group.end())};
  ++round_;
  return {group_case(search, halves_[0]), group_case(search, halves_[1])};
}

std::deque<std::vector<Case>> SearchRounds::next() {
  for (auto& search : searches_) take_results(search);
  for (auto& search : searches_) search.running = search.state.next_round();
  if (std::ranges::all_of(searches_, [](const Search& search) { return search.running.empty(); })) {
    auto groups = next_halves();
    return groups.empty() ? std::deque<std::vector<Case>>{}
                          : std::deque<std::vector<Case>>(1, groups);
  }
  ++round_;
  std::deque<std::vector<Case>> steps(2);
  for (const auto& search : searches_) {
    for (const auto [from, to] : search.running) {
      steps[0].push_back(pair_case(search, {from, to}));
      if (search.test != nullptr) steps[1].push_back(pair_case(search, {to, from}));
    }
  }
  return steps;
}

std::vector<SearchRounds::Outcome> SearchRounds::outcomes() const {
  using enum PairSearch::Standing;
  std::vector<Outcome> all;
  for (const auto& search : searches_) {
    if (search.test == nullptr) continue;
    auto& outcome = all.emplace_back(Outcome{search.test, {}, {}});
    for (std::size_t end = 0; end < search.roles.size(); ++end) {
      const auto standing = search.state.ends()[end].standing;
      if (standing == slow || standing == passed)
        (standing == slow ? outcome.slow : outcome.passed)
            .push_back(search.test->all.participants[search.roles[end].front()]);
    }
  }
  return all;
}

}  // namespace gpupath::schedule
