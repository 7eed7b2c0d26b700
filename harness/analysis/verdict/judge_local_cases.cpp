// The cases inside one host, against their limits, their ceilings, and like hosts and GPUs.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/figures/contention.hpp"
#include "analysis/figures/copies.hpp"
#include "analysis/verdict/commands.hpp"
#include "analysis/verdict/evidence.hpp"
#include "analysis/verdict/limits.hpp"

namespace gpupath::analysis {
namespace {

using Peers = std::vector<const CaseResult*>;

/// One case on like hosts, or on like GPUs.
struct PeerGroup {
  Peers cases;

  /// The median, of two middle figures the better.
  const CaseResult* usual = nullptr;
  std::size_t normal = 0;
};

double speed_of(const CaseResult* result) {
  return advantage(result->subject.metric, result->figures->median, 1);
}

const char* what_to_check(const Case& subject) {
  if (!gpus_of(subject).empty())
    return "Check the GPU's links and clocks under load, and its NUMA node.";
  if (!subject.participants.empty() && !subject.participants.front().ports.empty())
    return "Check the NIC's PCIe link and firmware, and whether other work was running.";
  return "Check its memory modules, its BIOS settings, and whether other work was running.";
}

class LocalCases {
 public:
  explicit LocalCases(Evidence& evidence)
      : evidence_(evidence), cluster_(evidence.summary.info.cluster) {
    for (std::size_t rank = 0; rank < cluster_.ranks.size(); ++rank)
      first_ranks_.try_emplace(cluster_.ranks[rank].node, rank);
    for (const auto& each : evidence.summary.cases) {
      if (hosts_of(each.subject).size() != 1 ||
          !evidence.position_of(each.subject.participants.front().host))
        continue;
      cases_.push_back(&each);
      if (!each.figures) continue;
      for (const auto& key : {key_of(each.subject), pooled_key_of(each)})
        groups_[key].cases.push_back(&each);
    }
    groups_.erase("");
    for (auto& [key, group] : groups_) {
      std::ranges::sort(group.cases, {}, speed_of);
      group.usual = group.cases[group.cases.size() / 2];
      for (const auto* each : group.cases) {
        group.normal += each->ceiling && each->ceiling->verdict == Rating::normal ? 1U : 0U;
      }
    }
  }

  void judge_all() {
    for (const auto* each : cases_) {
      Check check{each->subject.benchmark, describe(each->subject)};
      if (each->figures) {
        judge_figure(*each, check.unmet);
      } else {
        check.unmet = {describe_absence(*each)};
        if (went_wrong(*each)) add_failure(*each);
      }
      if (each->subject.expect && !is_not_needed(evidence_.summary.info, *each))
        evidence_.checks.push_back(std::move(check));
    }
  }

 private:
  [[nodiscard]] std::uint32_t host_of(const Case& subject) const {
    return *evidence_.position_of(subject.participants.front().host);
  }

  /// The same for the same ranks and GPUs of a like host.
  [[nodiscard]] std::string key_of(Case subject) const {
    const auto host = host_of(subject);
    const auto first = first_ranks_.find(host);
    for (auto& who : subject.participants) {
      who.host.clear();
      who.rank -= first != first_ranks_.end() ? first->second : 0;
    }
    return case_id(subject) + kind_of(cluster_.nodes[host], subject);
  }

  /// The same for any like GPU; empty where their figures may differ by design.
  [[nodiscard]] std::string pooled_key_of(const CaseResult& result) const {
    auto subject = result.subject;
    const auto& gpus = cluster_.nodes[host_of(subject)].gpus;
    if (!is_gpu_set(result) || subject.participants.size() > 1 ||
        subject.local()->numa.kind != NumaSide::Kind::local || gpus_of(subject)[0] >= gpus.size())
      return {};
    const auto& model = gpus[gpus_of(subject)[0]].name;
    subject.participants.clear();
    // A GPU in a narrower slot has a lower ceiling, which the PCIe rules judge.
    return fmt::format("{} {} {}", case_id(subject), model,
                       result.ceiling ? rounded(result.ceiling->rates.high) : "");
  }

  /// A health check runs beside jobs, whose GPUs may share an uplink or a NIC with the free ones.
  [[nodiscard]] bool was_beside_a_job(const CaseResult& result) const {
    const auto& gpus = cluster_.nodes[host_of(result.subject)].health.gpus;
    return std::ranges::any_of(result.placements,
                               [](const Placement& each) {
                                 return each.gpu_state && each.gpu_state->other_processes > 0U;
                               }) ||
           (evidence_.summary.info.purpose == Purpose::health &&
            std::ranges::any_of(gpus, [](const GpuHealth& each) { return each.processes > 0U; }));
  }

  [[nodiscard]] Fault fault_of(const CaseResult& result, State state, std::string rule,
                               const std::string& text) const {
    const auto& subject = result.subject;
    const auto gpus = gpus_of(subject);
    const bool in_use = was_beside_a_job(result);
    // An import does not say which hosts took part.
    const bool sure =
        state == State::faulty && !is_imported(subject) && !(in_use && result.figures);
    Fault fault{.state = sure ? State::faulty : State::inconclusive,
                .place = Place::host,
                .rule = std::move(rule),
                .hosts = hosts_of(subject),
                .device = gpus.size() == 1 ? fmt::format("GPU{}", gpus.front()) : "",
                .evidence = fmt::format("{}: {}.", describe(subject), text),
                .fix = in_use ? "Another process was using a GPU. Measure again without it."
                              : what_to_check(subject),
                .kind = key_of(subject)};
    if (!sure) fault.command = command_to_confirm(evidence_.summary.info);
    return fault;
  }

  void add_failure(const CaseResult& result) {
    // A full disk or a wrong setting also fails a case, so one failure needs more to be the host's.
    const bool others_pass =
        std::ranges::any_of(std::array{key_of(result.subject), key_with_any_gpu(result.subject)},
                            [&](auto& key) { return passing(key) >= 2; });
    const bool lost = result.reason.cause == Cause::hung || result.reason.cause == Cause::crashed;
    const bool uses_gpu = !gpus_of(result.subject).empty();
    // A health check shares no cause with other hosts, and stops at a copy that hangs.
    const bool is_own = evidence_.summary.info.purpose == Purpose::health &&
                        result.subject.local() && result.reason.cause == Cause::hung;
    const bool sure = result.reason.cause == Cause::corrupt_data ||
                      result.reason.cause == Cause::gpu_error || is_own ||
                      (others_pass && (uses_gpu || lost));
    auto fault = fault_of(result, sure ? State::faulty : State::inconclusive, failure_rule(result),
                          result.reason.text);
    fault.fix =
        !sure ? "Remove the cause, and measure again."
        : uses_gpu
            ? "Drain it, and look for Xid and ECC errors in its kernel log and in 'nvidia-smi -q'."
            : "Drain it, and look for memory errors in its kernel log.";
    if (!sure) fault.command = command_to_resume(evidence_.summary);
    evidence_.add(std::move(fault));
  }

  [[nodiscard]] static std::string key_with_any_gpu(Case subject) {
    const auto count = subject.participants.size();
    const bool uses_gpu = !gpus_of(subject).empty();
    subject.participants.clear();
    return uses_gpu ? fmt::format("{} on {}", case_id(subject), count) : "";
  }

  std::size_t passing(const std::string& key) {
    if (passing_.empty()) {
      for (const auto* each : cases_) {
        for (const auto& own : {key_of(each->subject), key_with_any_gpu(each->subject)})
          passing_[own] += each->figures && !own.empty() ? 1U : 0U;
      }
    }
    return passing_[key];
  }

  void judge_figure(const CaseResult& result, Words& unmet) {
    const auto& subject = result.subject;
    const auto reading = reading_of(result);
    const auto& same_place = groups_.at(key_of(subject));
    const auto pool = groups_.find(pooled_key_of(result));
    const bool pooled = same_place.cases.size() < 3 && pool != groups_.end();
    const auto& group = pooled ? pool->second : same_place;

    const auto least = least_share(subject, pooled);
    const bool judged = has_limit(subject) || reading.rating == Rating::normal ||
                        reading.rating == Rating::low || (least && group.cases.size() >= 3);
    evidence_.measured(host_of(subject), area_of(subject), judged);
    if (!judged && fleet_share_of(subject))
      add_unmet(result, {Shortfall::Kind::unknown, too_few_peers}, unmet);
    for (const auto& each :
         subject.expect ? shortfalls_of(reading, *subject.expect) : std::vector<Shortfall>{})
      add_unmet(result, each, unmet);

    const double share = speed_of(&result) / speed_of(group.usual);
    if (least && share < *least) {
      const auto text =
          describe_against_peers(subject.metric, reading.figure, group.usual->figures->median);
      if (fleet_share_of(subject)) unmet.push_back(text);
      add_slow(result, group, pooled, text);
    } else if (!has_limit(subject) && evidence_.is_below_ceiling(result)) {
      // With most like parts as slow, it is the usual figure that is low.
      const double best = speed_of(&result) / speed_of(group.cases.back());
      evidence_.add(fault_of(result,
                             group.normal >= 2 && best < 0.75 ? State::faulty : State::inconclusive,
                             "below-ceiling", describe_against_ceiling(reading)));
    }
  }

  static std::optional<double> least_share(const Case& subject, bool pooled) {
    if (const auto given = fleet_share_of(subject)) return given;
    if (subject.metric != Metric::bandwidth || subject.size.count < 1U << 20U ||
        (subject.local() && subject.local()->load))
      return std::nullopt;
    return is_copied_by_cpu(subject) ? 0.7 : pooled ? 0.85 : 0.9;
  }

  void add_unmet(const CaseResult& result, const Shortfall& shortfall, Words& unmet) {
    using enum Shortfall::Kind;
    unmet.push_back(shortfall.text);
    const auto kind = shortfall.kind;
    auto fault =
        fault_of(result, kind == figure || kind == path ? State::faulty : State::inconclusive,
                 kind == figure   ? "limit"
                 : kind == path   ? "wrong-path"
                 : kind == errors ? "new-errors"
                                  : "not-judged",
                 shortfall.text);
    if (kind == path) fault.fix = "Check its drivers, and the settings of the transport.";
    if (kind == unknown)
      fault.fix =
          shortfall.text == too_few_peers
              ? "Measure three or more like hosts, or give 'gpupath check' a limit with --expect."
              : "Measure where that can be known, or do not expect it.";
    evidence_.add(std::move(fault));
  }

  void add_slow(const CaseResult& result, const PeerGroup& group, bool pooled,
                const std::string& text) {
    const auto& subject = result.subject;
    const double share = speed_of(&result) / speed_of(group.usual);
    std::vector<double> others;
    for (const auto* each : group.cases) {
      if (each != &result) others.push_back(speed_of(each) / speed_of(group.usual));
    }
    // A case whose own samples reach the usual figure was disturbed.
    const auto& interval = result.figures->interval;
    const double usual = group.usual->figures->median;
    const bool steady =
        !interval || std::max(advantage(subject.metric, interval->low, usual),
                              advantage(subject.metric, interval->high, usual)) < 0.95;
    // Without a ceiling, a narrower slot may explain a GPU that is slower than its neighbours.
    const bool sure =
        steady && is_beyond_noise(share, others) && (!pooled || result.ceiling) &&
        (!is_copied_by_cpu(subject) || result.figures->launches >= 3 || others.size() >= 7);
    auto fault = fault_of(result, sure ? State::faulty : State::inconclusive,
                          gpus_of(subject).empty() ? "slow-host" : "slow-gpu", text);
    fault.gain = 1 / share;
    fault.subject =
        fault.device.empty() ? fault.hosts.front() : describe(subject.participants.front());
    evidence_.add(std::move(fault));
  }

  Evidence& evidence_;
  const Cluster& cluster_;
  std::map<std::size_t, std::size_t> first_ranks_;
  Peers cases_;
  std::map<std::string, PeerGroup> groups_;
  std::map<std::string, std::size_t> passing_;
};

}  // namespace

void judge_local_cases(Evidence& evidence) {
  LocalCases(evidence).judge_all();
}

}  // namespace gpupath::analysis
