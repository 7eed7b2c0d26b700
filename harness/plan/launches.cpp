#include "plan/launches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "fabric/nccl/settings.hpp"
#include "fabric/pml/choice.hpp"
#include "fabric/variables.hpp"
#include "plan/jobs.hpp"

namespace gpupath::plan {
namespace {

/// Whether the like cases of all hosts share a launch, in which they run at the same time.
bool joins_hosts(const Case& subject) {
  return is_gpu_work(subject) || runs_at_once(subject);
}

/// Of the case's hosts: one without a GPU if there is one, since that is what a sender must allow
/// for.
const Node& least_able_host(const Case& subject, const Cluster& cluster) {
  const auto& who = *std::ranges::min_element(
      subject.participants, {},
      [&](const Participant& each) { return cluster.ranks[each.rank].gpu.has_value(); });
  return cluster.nodes[cluster.ranks[who.rank].node];
}

fabric::Endpoint::Use use_of(const Case& subject) {
  using enum fabric::Endpoint::Use;
  if (tests_congestion(subject)) return pattern;
  return match(
      subject.kind,
      [&](const LocalSettings& /*local*/) { return joins_hosts(subject) ? pair : local_cases; },
      [](const CollectiveSettings& collective) {
        return collective.scope == Scope::inter_node && collective.library == Library::mpi ? pattern
                                                                                           : pair;
      },
      [](const MessageSettings& messages) {
        return messages.scope == Scope::inter_node && messages.pattern != Pattern::pair ? pattern
                                                                                        : pair;
      });
}

Transport control_transport(const Case& subject, const Cluster& cluster,
                            const Environment& ambient) {
  const std::span all(cluster.nodes);
  const auto first = cluster.ranks[subject.participants.front().rank].node;
  return fabric::PmlChoice(subject.local() && !joins_hosts(subject) ? all.subspan(first, 1) : all)
      .for_control(ambient);
}

using CopyingRanks = std::map<std::string, std::set<std::size_t>>;

/// The ranks of a case's launch, and whether each gives GPU memory to MPI. All GPU sets of a host
/// share one launch, with a rank for each GPU in use.
std::map<std::size_t, bool> ranks_to_launch(const Case& subject, const Cluster& cluster,
                                            const CopyingRanks& copying_ranks) {
  std::map<std::size_t, bool> ranks;
  if (!subject.local() || joins_hosts(subject)) {
    for (const auto& each : subject.participants)
      ranks[each.rank] = each.gpu && !subject.local() && !uses_nccl(subject);
    return ranks;
  }
  for (const auto rank : subject.local()->one_process
                             ? std::set{sole_rank(subject, cluster)}
                             : copying_ranks.at(subject.participants.front().host))
    ranks[rank] = false;
  return ranks;
}

/// A launch for this case alone.
Launch launch_for(const Case& subject, const Plan& plan, const CopyingRanks& copying_ranks,
                  const Environment& ambient, bool is_outline = false) {
  // Beside NCCL, MPI carries only gpupath's own messages.
  const auto transport = subject.local() || uses_nccl(subject)
                             ? control_transport(subject, plan.cluster, ambient)
                             : *subject.transport();
  const auto holds_gpu_memory = ranks_to_launch(subject, plan.cluster, copying_ranks);
  std::map<std::size_t, Words> ports;
  std::unordered_map<std::string_view, std::size_t> ranks_on;
  for (const auto& each : subject.participants) {
    ports[each.rank] = each.ports;
    ++ranks_on[each.host];
  }
  const auto& peer = least_able_host(subject, plan.cluster);
  Launch launch;
  launch.transport = subject.transport() ? subject.transport()->name : "";
  for (const auto& [index, holds] : holds_gpu_memory) {
    const auto& rank = plan.cluster.ranks[index];
    launch.ranks.push_back(index);
    if (is_outline && launch.ranks.size() > outlined_ranks &&
        launch.ranks.size() + outlined_ranks <= holds_gpu_memory.size())
      continue;
    const auto& node = plan.cluster.nodes[rank.node];
    const bool eager = holds && fabric::must_send_eagerly(transport.path, node, peer);
    fabric::Endpoint endpoint{node, rank, holds, eager, ports[index], use_of(subject)};
    endpoint.has_neighbours =
        endpoint.use == fabric::Endpoint::Use::pattern && ranks_on[node.name] > 1;
    endpoint.calls_collectives = subject.collective() != nullptr && !uses_nccl(subject);
    launch.setups.push_back(make_setup(transport, endpoint, ambient));
    if (uses_nccl(subject))
      fabric::add_nccl_settings(launch.setups.back(), *subject.transport(), node, rank, ambient,
                                subject.collective()->group == Group::rail);
    if (joins_hosts(subject)) fabric::add_library_places(launch.setups.back(), ambient);
    if (launch.own_settings.empty())
      launch.own_settings =
          fabric::describe_own_settings(transport, node, launch.setups.back().env, ambient);
  }
  return launch;
}

/// The pairs of a host's GPUs share a launch, as a case that has all of them.
Case with_all_gpus(Case subject, const Plan& plan) {
  const auto host = subject.participants.front().host;
  for (const auto& other : plan.cases) {
    if (pattern_of(other) != Pattern::gpu_pairs || other.participants.front().host != host)
      continue;
    for (const auto& who : other.participants) {
      if (std::ranges::count(subject.participants, who.rank, &Participant::rank) == 0)
        subject.participants.push_back(who);
    }
  }
  return subject;
}

/// Cases of one kind share a launch of all their ranks; it is empty for the rest. Collectives share
/// one only with their like, so that a reduction slows no other case, and all groups can run at
/// once. A quiet case and a loaded one share it, since launches differ.
std::string joint_kind(const Case& subject) {
  if (joins_hosts(subject)) return runs_at_once(subject) ? at_once_key : "gpu work";
  const auto* const collective = subject.collective();
  if (tests_congestion(subject))
    return fmt::format("{} {} {} {}", congestion_key, subject.transport()->name,
                       memory_name(subject),
                       collective != nullptr ? name_of(collective->library) : "");
  if (collective == nullptr) return {};
  return fmt::format(
      "{} {} {} {} {} {} {}", name_of(collective->library), name_of(collective->transport.pml()),
      name_of(collective->memory), collective->reduces_on_cpu, collective->transport.name,
      uses_nccl(subject) && collective->group == Group::rail,
      fabric::is_intra_node_only(collective->transport.path) ? subject.participants.front().host
                                                             : "");
}

/// For each kind, a case with the ranks of all. Messages come first, since they need most of MPI.
std::map<std::string, Case> join_cases(const Plan& plan) {
  std::map<std::string, Case> joined;
  std::map<std::string, std::map<std::size_t, std::size_t>> roles;
  const auto join = [&](const Case& subject) {
    const auto kind = joint_kind(subject);
    if (kind.empty()) return;
    const auto [entry, is_new] = joined.try_emplace(kind, subject);
    auto& all = entry->second;
    if (is_new) all.participants.clear();
    auto ranks = subject.participants;
    if (in_one_process(subject)) ranks = {{ranks[0].host, sole_rank(subject, plan.cluster), {}}};
    if (subject.fabric_load) append(ranks, subject.fabric_load->participants);
    for (auto& who : ranks) {
      if (subject.local()) who.gpu.reset();
      const auto role = roles[kind].try_emplace(who.rank, all.participants.size()).first->second;
      if (role == all.participants.size()) all.participants.push_back(who);
      if (all.participants[role].ports.empty()) all.participants[role].ports = who.ports;
      if (all.collective() && who.host != all.participants.front().host)
        all.collective()->scope = Scope::inter_node;
    }
  };
  for (const bool of_messages : {true, false}) {
    for (const auto& each : plan.cases) {
      if ((each.messages() != nullptr) == of_messages && each.slice <= 1) join(each);
    }
  }
  return joined;
}

/// Opening a GPU takes time, and a broken one must not cost the cases that do not use it. The host
/// side of D-H opens its own, as in OSU: without a context UCX takes a far slower way.
void close_unused_gpus(Launch& launch, const Cluster& cluster) {
  std::set<std::size_t> users;
  const auto add = [&](const Case& subject) {
    if (gpus_of(subject).empty() || in_one_process(subject)) return;
    for (const auto& each : subject.participants) {
      const auto& rank = cluster.ranks[each.rank];
      const auto shares_it = [&](const Participant& other) {
        return other.host == each.host && other.gpu == rank.gpu;
      };
      const bool barred = !each.gpu && rank.gpu &&
                          cluster.nodes[rank.node].gpus[*rank.gpu].exclusive &&
                          std::ranges::any_of(subject.participants, shares_it);
      if (!barred) users.insert(each.rank);
    }
  };
  std::ranges::for_each(launch.cases, add);
  std::ranges::for_each(launch.all_pairs_tests, add, &AllPairs::all);
  for (std::size_t i = 0; i < launch.ranks.size(); ++i) {
    if (!users.contains(launch.ranks[i])) launch.setups[i].gpu.reset();
  }
}

/// Launches without their work, and the position of the launch of each case and all-pairs test.
struct Grouping {
  std::vector<Launch> launches;
  std::vector<std::size_t> of_case = {};
  std::vector<std::size_t> of_test = {};

  std::vector<Launch> filled_with(std::vector<Case> cases, std::vector<AllPairs> tests) && {
    for (std::size_t i = 0; i < cases.size(); ++i)
      launches[of_case[i]].cases.push_back(std::move(cases[i]));
    for (std::size_t i = 0; i < tests.size(); ++i)
      launches[of_test[i]].all_pairs_tests.push_back(std::move(tests[i]));
    return std::move(launches);
  }
};

Grouping group_cases(const Plan& plan, const Environment& ambient, bool is_outline) {
  CopyingRanks copying_ranks;
  for (const auto& subject : plan.cases) {
    if (!subject.local() || in_one_process(subject) || joins_hosts(subject)) continue;
    for (const auto& each : subject.participants) copying_ranks[each.host].insert(each.rank);
  }
  Grouping grouping;
  auto& launches = grouping.launches;
  std::map<std::pair<std::string, std::vector<std::size_t>>, std::vector<std::size_t>> by_ranks;
  std::map<std::string, std::size_t> by_kind;
  const auto joined = join_cases(plan);
  const auto launch_of = [&](const Case& subject) -> std::size_t {
    // Cases of one kind need the same launch, and it is slow to work out.
    const auto joint = joint_kind(subject);
    const auto kind =
        !joint.empty()
            ? joint
            : match(
                  subject.kind,
                  [&](const MessageSettings& messages) {
                    return messages.pattern == Pattern::gpu_pairs
                               ? subject.participants.front().host + " " + test_id(subject)
                               : series_id(subject);
                  },
                  [&](const CollectiveSettings& /*collective*/) { return std::string(); },
                  [&](const LocalSettings& local) {
                    return fmt::format("{} {}", subject.participants.front().host,
                                       local.one_process);
                  });
    const auto [known, is_new] = by_kind.try_emplace(kind, launches.size());
    if (!is_new) return known->second;
    if (!joint.empty()) {
      launches.push_back(launch_for(joined.at(kind), plan, {}, ambient, is_outline));
      return known->second;
    }
    auto launch = launch_for(
        pattern_of(subject) == Pattern::gpu_pairs ? with_all_gpus(subject, plan) : subject, plan,
        copying_ranks, ambient, is_outline);
    auto& candidates = by_ranks[{launch.transport, launch.ranks}];
    const auto same = std::ranges::find_if(
        candidates, [&](std::size_t index) { return launches[index].setups == launch.setups; });
    // With one exclusive GPU, D-H and H-D open it on different ranks.
    const auto exclusive = std::ranges::any_of(subject.participants, [&](const Participant& who) {
      return subject.messages() && who.gpu &&
             plan.cluster.nodes[plan.cluster.ranks[who.rank].node].gpus[*who.gpu].exclusive;
    });
    if (same != candidates.end() && !exclusive) return known->second = *same;
    candidates.push_back(launches.size());
    launches.push_back(std::move(launch));
    return known->second;
  };
  for (const auto& subject : plan.cases) grouping.of_case.push_back(launch_of(subject));
  for (const auto& test : plan.all_pairs_tests) grouping.of_test.push_back(launch_of(test.all));
  return grouping;
}

}  // namespace

RankSetup make_setup(const Transport& transport, const fabric::Endpoint& endpoint,
                     const Environment& ambient) {
  const auto& rank = endpoint.rank;
  RankSetup setup;
  setup.cpus = rank.cpus;
  setup.numa = rank.numa;
  if (rank.gpu) setup.gpu = endpoint.node.gpus.at(*rank.gpu).pci.bus_id;
  setup.env = fabric::settings(transport, endpoint, ambient);
  setup.unset = fabric::overridden_variables(transport, endpoint);
  return setup;
}

std::vector<Launch> group_launches(const Plan& plan, const Environment& ambient) {
  auto launches = group_cases(plan, ambient, false).filled_with(plan.cases, plan.all_pairs_tests);
  for (auto& launch : launches) close_unused_gpus(launch, plan.cluster);
  return launches;
}

std::vector<Launch> outline_launches(Plan& plan, const Environment& ambient) {
  auto grouping = group_cases(plan, ambient, true);
  return std::move(grouping).filled_with(std::exchange(plan.cases, {}),
                                         std::exchange(plan.all_pairs_tests, {}));
}

std::vector<Launch> join_rails(const Plan& plan, const Environment& ambient) {
  if (plan.all_pairs_tests.empty()) return group_launches(plan, ambient);
  struct Rails {
    Case all;
    std::set<std::size_t> ranks;
    std::vector<AllPairs> tests;
  };
  std::vector<Rails> joined;
  for (const auto& test : plan.all_pairs_tests) {
    const auto& ends = test.all.participants;
    auto rails = std::ranges::find_if(joined, [&](const Rails& each) {
      return each.all.transport()->name == test.all.transport()->name &&
             memory_name(each.all) == memory_name(test.all) &&
             std::ranges::none_of(
                 ends, [&](const Participant& who) { return each.ranks.contains(who.rank); });
    });
    if (rails == joined.end()) {
      rails = joined.insert(rails, {test.all, {}, {}});
    } else {
      append(rails->all.participants, ends);
    }
    for (const auto& who : ends) rails->ranks.insert(who.rank);
    rails->tests.push_back(test);
  }
  std::vector<Launch> launches;
  for (auto& rails : joined) {
    auto& launch = launches.emplace_back(launch_for(rails.all, plan, {}, ambient));
    launch.all_pairs_tests = std::move(rails.tests);
    close_unused_gpus(launch, plan.cluster);
  }
  return launches;
}

Launch join_hosts(const Plan& plan, const Transport& transport, const Environment& ambient) {
  std::vector<Case> cases;
  Case all{.benchmark = {},
           .size = {},
           .parameters = {},
           .kind = MessageSettings{{}, transport, Scope::inter_node, Pattern::all_pairs},
           .participants = {},
           .sampling = {}};
  for (const auto& each : plan.cases) {
    if (!in_one_process(each)) continue;
    cases.push_back(each);
    const auto& host = each.participants.front().host;
    if (all.participants.empty() || all.participants.back().host != host)
      all.participants.push_back({host, sole_rank(each, plan.cluster), std::nullopt});
  }
  if (cases.empty()) return {};
  auto launch = launch_for(all, plan, {}, ambient);
  launch.cases = cases;
  launch.steps = in_steps(std::move(cases));
  close_unused_gpus(launch, plan.cluster);
  return launch;
}

std::vector<Batch> in_steps(std::vector<Case> cases) {
  std::vector<Batch> steps;
  using Places = std::set<std::pair<std::string, std::size_t>>;
  std::vector<Places> busy;
  for (auto& subject : cases) {
    Places own;
    for (const auto& who : subject.participants)
      own.emplace(who.host, subject.local() && !is_gpu_work(subject) ? 0 : who.rank);
    auto step = std::ranges::find_if(busy, [&](const Places& taken) {
      return std::ranges::none_of(own, [&](auto& each) { return taken.contains(each); });
    });
    if (step == busy.end()) step = busy.emplace(step);
    step->merge(own);
    steps.resize(busy.size());
    steps.begin()[step - busy.begin()].push_back(std::move(subject));
  }
  return steps;
}

Launch part_of(const Launch& whole, std::vector<Batch> steps, const Cluster& cluster) {
  std::set<std::size_t> nodes;
  for (const auto& step : steps) {
    for (const auto& subject : step) {
      for_each_rank(subject, [&](auto& who) { nodes.insert(cluster.ranks[who.rank].node); });
    }
  }
  Launch part{whole.transport, {}, {}, {}, {}, whole.own_settings, std::move(steps)};
  for (std::size_t i = 0; i < whole.ranks.size(); ++i) {
    if (!nodes.contains(cluster.ranks[whole.ranks[i]].node)) continue;
    part.ranks.push_back(whole.ranks[i]);
    part.setups.push_back(whole.setups[i]);
  }
  return part;
}

bool includes(const Launch& whole, const Launch& part) {
  for (std::size_t i = 0; i < part.ranks.size(); ++i) {
    const auto rank = std::ranges::lower_bound(whole.ranks, part.ranks[i]);
    if (rank == whole.ranks.end() || *rank != part.ranks[i] ||
        whole.setups.begin()[rank - whole.ranks.begin()] != part.setups[i])
      return false;
  }
  return whole.transport == part.transport;
}

Words hosts_of(const Launch& launch, const Cluster& cluster) {
  Words hosts;
  for (const auto rank : launch.ranks)
    hosts.push_back(cluster.nodes[cluster.ranks[rank].node].name);
  return hosts;
}

}  // namespace gpupath::plan
