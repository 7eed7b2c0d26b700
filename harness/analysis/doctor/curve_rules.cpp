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

void cliff(const RuleInput& input, RuleOutput& out) {
  for (auto& curve : group(input.measured, [](const CaseResult& each) {
         return each.subject.messages() ? series_id(each.subject) : "";
       })) {
    std::ranges::sort(curve, {}, [](auto* each) { return each->subject.size; });
    for (std::size_t i = 1; i < curve.size(); ++i) {
      const auto& before = *curve[i - 1];
      const auto& after = *curve[i];
      const bool told =
          is_imported(after.subject) || (before.figures->interval && after.figures->interval);
      // Over a wider step, leaving a cache looks the same.
      if (!told || after.subject.size > before.subject.size * 4 ||
          paces(after).second > 0.6 * paces(before).first)
        continue;
      const bool same_protocol = before.path() != nullptr && after.path() != nullptr &&
                                 !before.path()->protocol.empty() &&
                                 before.path()->protocol == after.path()->protocol;
      out.add(same_protocol ? note : warning, describe_series(after.subject),
              fmt::format("It goes from {} to {}.", point(before), point(after)),
              same_protocol ? "The protocol is the same, so suspect a cache, a buffer limit or "
                              "noise; repeat the run."
                            : fabric::advice::protocol_threshold,
              pace(before, figure_of(&before)) / pace(after, figure_of(&after)));
      break;
    }
  }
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
    out.add(severity,
            describe_series(each.subject) +
                (results.size() > 1 ? fmt::format(", and {} more", results.size() - 1) : ""),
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
          {"above-ceiling", nullptr, above},
          {"device-below-host", nullptr, device_below_host},
          {"below-ceiling", nullptr, below}};
}

}  // namespace gpupath::doctor
