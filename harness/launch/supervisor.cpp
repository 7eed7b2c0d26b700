#include "launch/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "launch/grouping.hpp"
#include "launch/host_probe.hpp"

namespace gpupath::launch {

Supervisor::Supervisor(const Launcher& launcher, const Plan& plan, Health& health, Agenda& agenda,
                       const Listener& listener)
    : launcher_(launcher), plan_(plan), health_(health), agenda_(agenda), listener_(listener) {
  listener_.finished = [&health, tell = listener.finished](Measurement measurement) {
    if (measurement.status == Status::ok) health.succeeded(measurement.subject);
    tell(std::move(measurement));
  };
}

void Supervisor::fail(const Case& subject, std::string why, std::optional<Phase> phase) const {
  listener_.finished(
      {.subject = subject, .status = Status::failed, .reason = std::move(why), .lost_in = phase});
}

Batch Supervisor::next_batch() {
  for (auto batch = agenda_.next(); !batch.empty(); batch = agenda_.next()) {
    std::erase_if(batch, [&](const Case& subject) {
      auto why = health_.obstacle(subject);
      if (why.empty()) why = reachability_.obstacle(subject);
      if (!why.empty()) fail(subject, why);
      return !why.empty();
    });
    if (!batch.empty()) return batch;
  }
  return {};
}

Launch Supervisor::remaining_ranks(const Launch& launch) const {
  Launch kept;
  for (std::size_t i = 0; i < launch.ranks.size(); ++i) {
    const auto& rank = plan_.cluster.ranks[launch.ranks[i]];
    const auto& host = plan_.cluster.nodes[rank.node].name;
    if (health_.is_out(host) || reachability_.is_cut_off(host)) continue;
    kept.ranks.push_back(launch.ranks[i]);
    kept.setups.push_back(launch.setups[i]);
    if (rank.gpu && health_.is_out(host, *rank.gpu)) kept.setups.back().gpu.reset();
  }
  return kept;
}

bool Supervisor::clean_up(const Launch& ranks, const Attempt& attempt) {
  const auto& cluster = plan_.cluster;
  const auto host_of = [&](std::size_t rank) {
    return cluster.nodes[cluster.ranks[rank].node].name;
  };
  std::map<std::string, Words> processes;
  for (const auto rank : ranks.ranks) processes[host_of(rank)];
  for (const auto& [rank, identity] : attempt.processes())
    processes[host_of(rank)].push_back(identity);
  const auto answers = reap_hosts(launcher_, processes, std::max(plan_.timeout, Seconds{15}));

  bool found = false;
  std::set<std::pair<std::string, std::string>> survivors;
  auto answer = answers.begin();
  for (const auto& entry : processes) {
    if (!answer->record) health_.leave_out(entry.first, "it stopped answering: " + answer->failure);
    found = found || !answer->record;
    for (const auto& identity : answer->record.value_or(Words{}))
      survivors.emplace(entry.first, identity);
    ++answer;
  }
  for (const auto& [rank, identity] : attempt.processes()) {
    const auto host = host_of(rank);
    if (!survivors.contains({host, identity})) continue;
    listener_.warn(fmt::format("process {} on {} survived SIGKILL, and is left behind",
                               identity.substr(0, identity.find(':')), host));
    auto gpus = std::vector<unsigned>{};
    const auto position = std::ranges::lower_bound(ranks.ranks, rank) - ranks.ranks.begin();
    if (ranks.setups[static_cast<std::size_t>(position)].gpu)
      gpus.push_back(*cluster.ranks[rank].gpu);
    for (const auto& entry : attempt.pending()) {
      const auto& subject = entry.second.subject;
      if (subject.local && subject.local->one_process) gpus = gpus_of(subject);
    }
    for (const auto gpu : gpus) {
      found = found || !health_.is_out(host, gpu);
      health_.leave_out_gpu(host, gpu);
    }
  }
  return found;
}

bool Supervisor::note_unreachable(const Launch& ranks, const Attempt& attempt,
                                  const std::string& why) {
  const auto hosts = hosts_of(ranks, plan_.cluster);
  const auto end = [&](std::size_t rank) {
    const auto devices = lookup(ranks.setups[rank].env, "UCX_NET_DEVICES");
    return hosts[rank] + (devices ? " (" + devices->substr(0, devices->find(',')) + ")" : "");
  };
  for (const auto rank : attempt.contacts().reached()) reachability_.reached(hosts[rank]);
  bool news = false;
  for (const auto link : attempt.contacts().failed()) {
    // A host that went away explains it better.
    if (health_.is_out(hosts[link.from]) || health_.is_out(hosts[link.to])) continue;
    news |= reachability_.failed(hosts[link.from], hosts[link.to],
                                 fmt::format("{} and {} cannot reach each other: {}; check that "
                                             "they share a subnet or a route (see {})",
                                             end(link.from), end(link.to), why, listener_.log_name),
                                 std::set(hosts.begin(), hosts.end()).size());
  }
  return news && !reachability_.is_hopeless();
}

// Of cases that ran at once, those on a broken host are to blame; else those that had not finished.
// If that leaves several, each half runs again on its own.
void Supervisor::assign_blame(const Attempt& attempt, const std::string& why) {
  std::vector<const Attempt::Pending*> suspects;
  const auto collect = [&](auto test) {
    if (!suspects.empty()) return;
    for (const auto& entry : attempt.pending()) {
      if (test(entry.second)) suspects.push_back(&entry.second);
    }
  };
  collect([&](const auto& each) { return !health_.obstacle(each.subject).empty(); });
  const bool proven = !suspects.empty();
  collect([](const auto& each) { return each.phase != Phase::done; });
  collect([](const auto& /*each*/) { return true; });

  std::array<Batch, 3> again;
  for (const auto& entry : attempt.pending()) {
    const auto& [subject, leader, phase] = entry.second;
    const auto position =
        static_cast<std::size_t>(std::ranges::find(suspects, &entry.second) - suspects.begin());
    if (position == suspects.size()) {
      again[0].push_back(subject);
    } else if (!proven && suspects.size() > 1) {
      again.at(1 + position % 2).push_back(subject);
    } else {
      std::vector<unsigned> ranks;
      for (const auto& who : subject.participants) ranks.push_back(static_cast<unsigned>(who.rank));
      std::ranges::sort(ranks);
      const auto hosts = hosts_of(subject);
      fail(subject,
           fmt::format("{} (phase {}, {} {} on {}; see {})", why, name_of(phase),
                       ranks.size() > 1 ? "ranks" : "rank", format_ranges(ranks),
                       hosts.size() > 8 ? counted(hosts.size(), "host") : join(hosts, ", "),
                       listener_.log_name),
           phase);
      health_.lost(subject);
    }
  }
  for (auto& batch : again) agenda_.put_back(std::move(batch));
}

bool Supervisor::run(const Launch& launch) {
  int failed_starts = 0;
  for (auto first = next_batch(); !first.empty(); first = next_batch()) {
    listener_.starting(first);
    agenda_.put_back(std::move(first));
    const auto ranks = remaining_ranks(launch);
    Attempt attempt(ranks, plan_, listener_);
    was_suspended();
    auto why = attempt.run(command_for(launcher_, ranks, plan_, reachability_),
                           [&] { return next_batch(); });
    if (attempt.started()) failed_starts = 0;
    if (!why) continue;
    listener_.log("Lost: " + *why);
    if (!launch.own_settings.empty() &&
        (!attempt.started() || !attempt.contacts().failed().empty()))
      *why += "; " + launch.own_settings;
    // The deadlines ran on while this process stood still, which is no fault of the case.
    const bool excused = was_suspended();
    const bool explained = clean_up(ranks, attempt);
    if (excused || note_unreachable(ranks, attempt, *why)) {
      Batch batch;
      for (const auto& entry : attempt.pending()) batch.push_back(entry.second.subject);
      agenda_.put_back(std::move(batch));
    } else if (attempt.started()) {
      assign_blame(attempt, *why);
    } else if (!explained && ++failed_starts == 2) {
      for (auto batch = next_batch(); !batch.empty(); batch = next_batch()) {
        for (const auto& subject : batch)
          fail(subject,
               fmt::format("the ranks did not start: {} (see {})", *why, listener_.log_name),
               Phase::start);
      }
      return false;
    }
  }
  return true;
}

}  // namespace gpupath::launch
