#include "analysis/doctor/rule.hpp"

namespace gpupath::doctor {
namespace {

using enum Severity;

using analysis::Rating;

/// Whatever the metric.
double pace(const CaseResult& result, double figure) {
  const auto& subject = result.subject;
  return (subject.size / time_of(subject, figure)).bytes_per_second;
}

/// The slow and the fast end of the interval.
std::pair<double, double> paces(const CaseResult& result) {
  const auto range = result.figures->interval.value_or(
      analysis::Figures::Range{figure_of(&result), figure_of(&result)});
  return std::minmax({pace(result, range.low), pace(result, range.high)});
}

std::string point(const CaseResult& result) {
  const auto* const path = result.path();
  return fmt::format("{} at {}{}", rounded(result.subject.metric, figure_of(&result)),
                     format_bytes(result.subject.size),
                     path != nullptr && !path->protocol.empty() ? " (" + path->protocol + ")" : "");
}

std::string curve_name(const Case& subject) {
  if (!subject.origin) return describe_series(subject);
  return fmt::format(
      "{}{} in {}", name_of_import(subject),
      subject.transport() && has_known_memory(subject) ? " " + memory_name(subject) : "",
      subject.origin->source);
}

/// Each by rising size.
std::vector<Results> curves_of(const RuleInput& input) {
  auto curves = group(input.measured, [](const CaseResult& each) {
    return each.subject.transport() ? series_id(each.subject) : "";
  });
  for (auto& curve : curves)
    std::ranges::sort(curve, {}, [](auto* each) { return each->subject.size; });
  return curves;
}

/// The position of the first size past a cliff.
std::optional<std::size_t> find_cliff(const Results& curve) {
  for (std::size_t i = 1; i < curve.size(); ++i) {
    const auto& before = *curve[i - 1];
    const auto& after = *curve[i];
    const bool told =
        is_imported(after.subject) || (before.figures->interval && after.figures->interval);
    // A collective changes its algorithm at several sizes, and its first calls pay for setting up.
    const double least = after.subject.collective() ? 0.25 : 0.6;
    // Over a wider step, leaving a cache looks the same.
    if (told && after.subject.size <= before.subject.size * 4 &&
        paces(after).second <= least * paces(before).first)
      return i;
  }
  return std::nullopt;
}

/// Curves of one test with a fault at one size are one finding.
class LikeCurves {
 public:
  void add(const Case& subject, const Finding& finding) {
    const auto [known, is_new] =
        found_.try_emplace({subject.benchmark, memory_name(subject), subject.transport()->name,
                            subject.size, finding.fix},
                           finding, 0);
    ++known->second.second;
  }
  void report(RuleOutput& out) {
    for (auto& [key, found] : found_) {
      found.first.subject = and_more(found.first.subject, found.second);
      out.findings.push_back(std::move(found.first));
    }
  }

 private:
  std::map<std::tuple<std::string, std::string, std::string, Bytes, std::string>,
           std::pair<Finding, std::size_t>>
      found_;
};

void cliff(const RuleInput& input, RuleOutput& out) {
  LikeCurves found;
  for (const auto& curve : curves_of(input)) {
    const auto at = find_cliff(curve);
    if (!at) continue;
    const auto& before = *curve[*at - 1];
    const auto& after = *curve[*at];
    const bool same_protocol = after.subject.messages() && before.path() != nullptr &&
                               after.path() != nullptr && !before.path()->protocol.empty() &&
                               before.path()->protocol == after.path()->protocol;
    const bool recovers =
        *at + 1 < curve.size() && paces(*curve[*at + 1]).first >= paces(before).first;
    const bool has_protocols = !after.subject.origin || after.subject.origin->tool == Tool::osu ||
                               after.subject.origin->tool == Tool::ucx_perftest;
    const auto* const fix = after.subject.collective() ||
                                    after.subject.origin.value_or(Origin{}).tool == Tool::nccl_tests
                                ? fabric::advice::poor_algorithm
                            : same_protocol ? "The protocol is the same, so suspect a cache, a "
                                              "buffer limit or noise; repeat the run."
                            : has_protocols ? fabric::advice::protocol_threshold
                                            : "This tool has one protocol, so repeat the run, and "
                                              "look for lost packets and a translating IOMMU.";
    found.add(after.subject,
              {same_protocol ? note : warning, curve_name(after.subject),
               fmt::format("It goes from {} to {}{}.", point(before), point(after),
                           recovers ? ", and is back at the next size" : ""),
               fix, pace(before, figure_of(&before)) / pace(after, figure_of(&after))});
  }
  found.report(out);
}

void decline(const RuleInput& input, RuleOutput& out) {
  LikeCurves found;
  for (const auto& curve : curves_of(input)) {
    const auto& last = *curve.back();
    const auto peak = std::ranges::max_element(curve, {}, figure_of);
    if (last.subject.metric != Metric::bandwidth || !last.subject.messages() ||
        !is_between_hosts(last.subject) || curve.end() - peak < 4 ||
        paces(last).second > 0.55 * paces(**peak).first || find_cliff(curve))
      continue;
    // OSU does not say whether its ranks shared a host.
    const bool may_be_cache = last.path() != nullptr && last.path()->carrier != Path::rdma &&
                              !is_gpu_memory(last.subject.messages()->memory.sender) &&
                              has_known_memory(last.subject);
    found.add(
        last.subject,
        {may_be_cache ? note : warning, curve_name(last.subject),
         fmt::format("It sinks step by step, from {} to {} ({:.0f}%).", point(**peak), point(last),
                     100 * figure_of(&last) / figure_of(*peak)),
         may_be_cache ? "That is usual where the CPU copies, once the buffers outgrow its caches."
                      : fabric::advice::slow_decline,
         figure_of(*peak) / figure_of(&last)});
  }
  found.report(out);
}

double share_of(const CaseResult* result) {
  return figure_of(result) * 1e9 / result->ceiling->rates.high;
}

/// For each curve, its judged case that comes nearest to the ceiling.
Results peaks(const RuleInput& input) {
  Results found;
  const auto curve_of = [](const CaseResult& each) {
    return each.ceiling && each.ceiling->verdict &&
                   !(each.subject.local() && each.subject.local()->load)
               ? series_id(each.subject)
               : "";
  };
  for (const auto& curve : group(input.measured, curve_of))
    found.push_back(std::ranges::max(curve, {}, share_of));
  return found;
}

/// One finding for each hop.
void report_peaks(const RuleInput& input, Rating verdict, Severity severity, const char* fix,
                  RuleOutput& out) {
  for (const auto& results : group(peaks(input), [&](const CaseResult& each) {
         return each.ceiling->verdict == verdict ? describe(each.ceiling->hop) : "";
       })) {
    const auto& each = *results.front();
    out.add(severity, and_more(curve_name(each.subject), results.size()),
            fmt::format("{} is {:.0f}% of the ceiling of {} GB/s that {} sets.", point(each),
                        100 * share_of(&each), analysis::describe_range(each.ceiling->rates),
                        describe(each.ceiling->hop)),
            fix);
  }
}

void above(const RuleInput& input, RuleOutput& out) {
  report_peaks(input, Rating::suspect, warning,
               "Distrust the figure: the data took another route or stayed in a cache, or the "
               "link's rate is misreported, as in a virtual machine.",
               out);
}

void below(const RuleInput& input, RuleOutput& out) {
  report_peaks(input, Rating::low, warning,
               "The links as trained allow more. See the other findings, the counters in 'show', "
               "and whether something else was running.",
               out);
}

void device_below_host(const RuleInput& input, RuleOutput& out) {
  const auto without_memory = [](const CaseResult& each) {
    const auto& pair = each.subject.messages();
    if (!pair || pair->scope != Scope::inter_node ||
        pair->transport.path == RequestedPath::staged || each.subject.metric != Metric::bandwidth ||
        each.subject.size.count < 1U << 20U)
      return std::string();
    auto bare = each.subject;
    bare.messages()->memory = {};
    for (auto& who : bare.participants) who.gpu.reset();
    return series_id(bare);
  };
  for (const auto& results : group(input.measured, without_memory)) {
    std::map<std::string, const CaseResult*> best;
    for (const auto* each : results) {
      auto& known = best[memory_name(each->subject)];
      if (known == nullptr || figure_of(each) > figure_of(known)) known = each;
    }
    const auto* const device = best["D-D"];
    const auto* const host = best["H-H"];
    // A GPU's own link may be the narrower one.
    if (device == nullptr || host == nullptr || figure_of(device) > 0.65 * figure_of(host) ||
        (device->ceiling && device->ceiling->verdict == Rating::normal))
      continue;
    out.add(
        warning, describe_series(device->subject),
        fmt::format(
            "It reaches {} GB/s, where host memory gets {} over the same NICs; its path is {}.",
            rounded(figure_of(device)), rounded(figure_of(host)),
            device->path() != nullptr ? analysis::describe(*device->path()) : "unknown"),
        "The network is fine, so look between GPU and NIC: staging, their distance, ACS and the "
        "IOMMU.");
  }
}

}  // namespace

std::vector<Rule> curve_rules() {
  return {{"curve-cliff", nullptr, cliff},
          {"curve-decline", nullptr, decline},
          {"above-ceiling", nullptr, above},
          {"device-below-host", nullptr, device_below_host},
          {"below-ceiling", nullptr, below}};
}

}  // namespace gpupath::doctor
