#include "analysis/figures/case_result.hpp"

#include <algorithm>

#include "analysis/figures/gpu_states.hpp"

namespace gpupath::analysis {
namespace {

auto weakness(const ObservedPath& path) {
  return std::pair(precedence(path.overall()), precedence(path.carrier));
}

/// Takes the list of the first repeat that has one, and merges each later one in, item by item.
template <typename Item>
void merge_lists(std::vector<Item>& known, std::span<const Measurement> repeats,
                 std::vector<Item> Measurement::*list, void (*merge_item)(Item&, const Item&)) {
  const auto first = std::ranges::find_if(repeats, [&](auto& it) { return !(it.*list).empty(); });
  if (first == repeats.end()) return known.clear();
  known = (*first).*list;
  for (const auto& each : std::span(first + 1, repeats.end())) {
    const auto& more = each.*list;
    for (std::size_t i = 0; i < std::min(known.size(), more.size()); ++i)
      merge_item(known[i], more[i]);
  }
}

void merge_gpu_state(Placement& known, const Placement& more) {
  if (more.gpu_state) merge(known.gpu_state, *more.gpu_state);
}

void keep_weaker_path(ObservedPath& known, const ObservedPath& more) {
  if (weakness(more) < weakness(known)) known = more;
}

/// Traffic counts where it is sent.
bool is_counted(const Placement& placement, Counter counter) {
  if (!counts_traffic(counter)) return true;
  if (counter == Counter::rx_bytes) return false;
  return placement.cpu_use && placement.cpu_use->sent >= placement.cpu_use->received;
}

/// The host's interfaces and TCP stack also lose the packets of storage, of ssh and of unknown
/// protocols. A loss of the case's own makes one of its sockets send again.
bool lost_only_others_packets(const std::vector<Placement>& placements) {
  bool is_known = false;
  for (const auto& each : placements) {
    const auto own = each.counters.find(own_sockets);
    if (own == each.counters.end()) continue;
    if (std::ranges::any_of(own->second, [](auto& count) { return count.second > 0; }))
      return false;
    is_known = true;
  }
  return is_known;
}

bool is_loss_of_ip(std::string_view device, Counter counter) {
  return (counter == Counter::drops || counter == Counter::sequence_errors) &&
         !is_verbs_port(device);
}

/// Ranks on one host read the same counters, so each device counts once.
void add_counts(Counts& total, std::span<const Placement> placements, bool of_others) {
  struct Seen {
    std::string_view host, device;
    Counter counter;
    std::uint64_t value;
  };
  // Of two hosts, no counter is read twice.
  const bool may_repeat =
      placements.size() != 2 || placements.front().hostname == placements.back().hostname;

  std::vector<Seen> all;
  for (const auto& placement : placements) {
    for (const auto& [device, counts] : placement.counters) {
      for (const auto& [counter, value] : counts) {
        if (!is_counted(placement, counter)) continue;
        if (value > 0 && of_others && is_loss_of_ip(device, counter)) {
          total[counter] += 0;
        } else if (may_repeat && device != own_sockets) {
          all.push_back({placement.hostname, device, counter, value});
        } else {
          total[counter] += value;
        }
      }
    }
  }
  const auto key = [](const Seen& seen) { return std::tie(seen.host, seen.device, seen.counter); };
  std::ranges::sort(all, {}, [&](const Seen& seen) { return std::pair(key(seen), ~seen.value); });
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i == 0 || key(all[i]) != key(all[i - 1])) total[all[i].counter] += all[i].value;
  }
}

/// A rank that both sends and receives gives what a sender counts to the flow that it sends, and
/// the rest to the one that it receives. What a hub counts is of none of its many flows.
void add_flow_counts(std::vector<Counts>& flows, const Measurement& measurement, bool of_others) {
  const auto* const messages = measurement.subject.messages();
  const auto& placements = measurement.placements;
  if (messages == nullptr || messages->links.empty() ||
      placements.size() != measurement.subject.participants.size())
    return;
  std::vector<std::array<std::size_t, 2>> uses(placements.size());
  for (const auto link : messages->links) {
    ++uses[link.from][0];
    ++uses[link.to][1];
  }
  flows.resize(messages->links.size());
  for (std::size_t i = 0; i < flows.size(); ++i) {
    for (const std::size_t end : {0U, 1U}) {
      const auto role = end == 0 ? messages->links[i].from : messages->links[i].to;
      Counts own;
      if (uses[role].at(end) == 1) add_counts(own, {&placements[role], 1}, of_others);
      for (const auto& [counter, count] : own) {
        const bool is_senders = counts_traffic(counter) || counter == Counter::retransmits;
        if (is_senders == (end == 0) || uses[role].at(1 - end) == 0) flows[i][counter] += count;
      }
    }
  }
}

void allow_for_hypervisor(const Cluster& cluster, CaseResult& result) {
  auto& figures = result.figures.value();
  const double reach = hypervisor_reach(cluster, result.subject);
  if (reach == 1 || !interval_of_launches(figures)) return;
  figures.interval = {std::min(figures.interval->low, figures.median / reach),
                      std::max(figures.interval->high, figures.median * reach)};
}

std::optional<CpuCost> cost_of(std::span<const Measurement> repeats, std::size_t Link::*side) {
  const auto& subject = repeats.front().subject;
  std::vector<bool> on_side(subject.participants.size());
  for (const auto link :
       subject.messages()->links.empty() ? std::vector<Link>(1) : subject.messages()->links)
    on_side.at(link.*side) = true;
  CpuCost cost;
  double gigabytes = 0;
  for (const auto& each : repeats) {
    for (std::size_t role = 0; role < std::min(each.placements.size(), on_side.size()); ++role) {
      const auto& use = each.placements[role].cpu_use;
      if (!use || !on_side[role]) continue;
      cost = {cost.user + use->user, cost.system + use->system};
      gigabytes += static_cast<double>((use->sent + use->received).count) / 1e9;
    }
  }
  return gigabytes > 0 ? std::optional(CpuCost{cost.user / gigabytes, cost.system / gigabytes})
                       : std::nullopt;
}

}  // namespace

const ObservedPath* CaseResult::path() const {
  return paths.empty() ? nullptr : &*std::ranges::min_element(paths, {}, weakness);
}

bool went_wrong(const CaseResult& result) {
  using enum Cause;
  return result.status == Status::failed &&
         std::ranges::count(std::array{not_started, host_left_out, gpu_left_out, curve_left_out},
                            result.reason.cause) == 0;
}

CaseResult combine(std::span<const Measurement> repeats, Ceilings& ceilings, CaseResult&& spent) {
  CaseResult result{.subject = std::move(spent.subject),
                    .placements = std::move(spent.placements),
                    .paths = std::move(spent.paths),
                    .time = std::move(spent.time)};
  result.subject = repeats.front().subject;
  result.time = repeats.front().time;
  merge_lists(result.placements, repeats, &Measurement::placements, merge_gpu_state);
  merge_lists(result.paths, repeats, &Measurement::paths, keep_weaker_path);
  std::vector<const Timing*> timings;
  const auto loads = static_cast<double>(
      std::ranges::count_if(repeats, [](auto& each) { return each.load.has_value(); }));
  for (const auto& each : repeats) {
    if (each.timing) timings.push_back(&*each.timing);
    const bool of_others = lost_only_others_packets(each.placements);
    add_counts(result.counts, each.placements, of_others);
    add_flow_counts(result.flow_counts, each, of_others);
    if (each.load) {
      if (!result.load) result.load = {each.load->workers};
      result.load->per_second += each.load->per_second / loads;
      result.load->counts += each.load->counts;
    }
    result.simulated = result.simulated || is_simulated(each);
    result.once_corrupt = result.once_corrupt || each.follows_corruption;
  }

  const auto failed = std::ranges::find(repeats, Status::failed, &Measurement::status);
  if (failed != repeats.end() || timings.empty()) {
    const auto& decisive = failed != repeats.end() ? *failed : repeats.front();
    result.status = decisive.status;
    result.reason = decisive.reason;
    result.lost_in = decisive.lost_in;
    return result;
  }
  result.figures = figures_of(result.subject, timings);
  allow_for_hypervisor(ceilings.cluster(), result);
  result.disturbance = disturbance_of(ceilings.cluster(), repeats);
  result.ceiling =
      ceilings.of({result.subject, result.placements, result.paths}, result.figures->median);
  if (result.subject.messages() && result.subject.metric == Metric::bandwidth) {
    result.sender_cost = cost_of(repeats, &Link::from);
    result.receiver_cost = cost_of(repeats, &Link::to);
  }
  return result;
}

}  // namespace gpupath::analysis
