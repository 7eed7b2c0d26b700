#include "launch/agenda.hpp"

#include <algorithm>

namespace gpupath::launch {

Batch Agenda::next() {
  while (!queue_.empty() || refill()) {
    if (queue_.empty()) continue;
    auto batch = std::move(queue_.front());
    queue_.pop_front();
    std::erase_if(batch, [&](const Case& subject) { return ledger_.has(subject, repeat_); });
    if (!batch.empty()) return batch;
  }
  return {};
}

void Agenda::put_back(Batch batch) {
  queue_.push_front(std::move(batch));
}

bool Agenda::refill() {
  if (next_case_ < launch_.cases.size()) {
    queue_.push_back({launch_.cases[next_case_++]});
    return true;
  }
  if (tournament_ == launch_.tournaments.size()) return false;
  const auto& tournament = launch_.tournaments[tournament_];
  if (leg_ < tournament.leg_count()) {
    queue_.push_back(tournament.leg(leg_++));
  } else {
    queue_retests(tournament);
    leg_ = 0;
    ++tournament_;
  }
  return true;
}

void Agenda::queue_retests(const Tournament& tournament) {
  const auto players = tournament.all.participants.size();
  if (players < 4) return;  // Each pair ran alone.
  struct Played {
    double cost;
    Link players;
  };
  std::vector<Played> played;
  for (std::size_t leg = 0; leg < tournament.leg_count(); ++leg) {
    for (const auto link : tournament.links(leg)) {
      if (const auto cost = ledger_.cost(tournament.between(link), repeat_))
        played.push_back({*cost, link});
    }
  }
  if (played.empty()) return;
  std::ranges::stable_sort(played, std::greater{}, &Played::cost);
  const double limit =
      played[(played.size() - 1) - (played.size() - 1) / 4].cost / slow_pair_threshold;
  // Enough for all pairs of two slow hosts. More would make the time quadratic.
  played.resize(std::min(played.size(), 4 * players));
  for (const auto& each : played) {
    if (each.cost <= limit) break;
    queue_.push_back({tournament.between(each.players)});
    queue_.back().front().pair->retest = true;
  }
}

Seconds estimate_time(const Plan& plan, const std::vector<Launch>& launches) {
  // Warm-up and verification, and for a launch its start.
  const auto time_of = [](const Case& subject) {
    return 1.1 * subject.sampling.max_time + Seconds{subject.local ? 0.3 : 0.05};
  };
  Seconds total{};
  for (const auto& launch : launches) {
    total += Seconds{3 + 0.01 * static_cast<double>(launch.ranks.size())};
    for (const auto& subject : launch.cases) total += time_of(subject);
    for (const auto& tournament : launch.tournaments)
      total += time_of(tournament.all) * static_cast<double>(tournament.leg_count());
  }
  return total * plan.repeats;
}

}  // namespace gpupath::launch
