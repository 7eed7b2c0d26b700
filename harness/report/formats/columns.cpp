#include "report/formats/columns.hpp"

#include <algorithm>

#include "analysis/figures/contention.hpp"
#include "benchmarks/registry.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;
using analysis::Figures;

Content when(bool applies, const Content& content) {
  return applies ? content : Content{};
}
Content text(std::string_view value) {
  return when(!value.empty(), value);
}
Content number(std::optional<unsigned> value) {
  return when(value.has_value(), std::uint64_t{value.value_or(0)});
}

template <Named Enum>
Content word(Enum value) {
  return names(value).at(static_cast<std::size_t>(value));
}

template <typename Item>
Content list(const std::vector<Item>& items) {
  return when(!items.empty(), std::span(items));
}

/// A side with several hosts has no name, and one with several GPUs no number.
Participant side_of(const Case& subject, std::size_t Link::*end) {
  const auto& all = subject.participants;
  const auto links = subject.messages() ? subject.messages()->links : std::vector<Link>{};
  if (links.empty()) {
    if (all.empty() || (subject.messages() && end == &Link::to && all.size() == 1)) return {};
    auto side = end == &Link::from ? all.front() : all.back();
    return match(
        subject.kind, [&](const MessageSettings& /*messages*/) { return side; },
        [&](const CollectiveSettings& /*collective*/) {
          return Participant{is_between_hosts(subject) ? "" : side.host, 0, std::nullopt};
        },
        [&](const LocalSettings& local) {
          if (!is_of_pairs(local.pattern) && local.pattern != PeerPattern::local &&
              !is_gpu_work(subject))
            side.gpu.reset();
          return side;
        });
  }
  auto side = all.at(links.front().*end);
  for (const auto& link : links) {
    if (all.at(link.*end).host != side.host) side.host.clear();
    if (link.*end != links.front().*end) side.gpu.reset();
  }
  return side;
}

/// A collective has both.
Content figure_as(Metric metric, const CaseResult& result) {
  const auto& subject = result.subject;
  if (!result.figures) return {};
  if (subject.metric == metric) return result.figures->median;
  const auto* const collective = subject.collective();
  if (collective == nullptr || !collective->moves_data || metric == Metric::compute ||
      (metric == Metric::bandwidth && collective->ranks == 0))
    return {};
  return figure_from(metric, subject.size, time_of(subject, result.figures->median)) *
         (metric == Metric::bandwidth ? collective->bus_factor : 1);
}

Content ceiling_as(Metric metric, const CaseResult& result,
                   double analysis::Rates::*which = &analysis::Rates::high) {
  return result.ceiling && result.ceiling->metric == metric ? Content(result.ceiling->figure(which))
                                                            : Content{};
}

void work_fields(const CaseResult& result, const FieldSink& field) {
  static const Placement none;
  const auto& subject = result.subject;
  const auto& own =
      is_gpu_work(subject) && !result.placements.empty() ? result.placements[0] : none;
  const auto state = own.gpu_state.value_or(GpuState{});
  const auto count = [](auto value) { return when(value.has_value(), value.value_or(0)); };
  for (const std::string_view name : {"precision", at_once_key, congestion_key}) {
    const auto found = subject.parameters.find(name);
    field(name, found != subject.parameters.end() ? text(found->second) : Content{});
  }
  field("matrix_side", when(subject.metric == Metric::compute, subject.size.count));
  field("tflops", figure_as(Metric::compute, result));
  field("ceiling_tflops", ceiling_as(Metric::compute, result));
  field("checksum", text(own.checksum));
  field("tested_bytes",
        when(own.tested_memory.has_value(), own.tested_memory.value_or(Bytes{}).count));
  field("sm_clock_mhz", number(state.sm_clock_mhz));
  field("watts", number(state.watts));
  field("degrees", number(state.degrees));
  field("throttle_reasons", own.gpu_state && own.gpu_state->throttle_reasons
                                ? list(*own.gpu_state->throttle_reasons)
                                : Content{});
  field("corrected_errors", count(state.corrected_errors));
  field("uncorrected_errors", count(state.uncorrected_errors));
}

void collective_fields(const CaseResult& result, const FieldSink& field) {
  const auto& subject = result.subject;
  const auto* const collective = subject.collective();
  const auto settings = collective != nullptr ? all_settings_of(subject) : Parameters{};
  const auto setting = [&](std::string_view name) {
    field(name, text(lookup(settings, name).value_or("")));
  };
  const bool has_rate = collective != nullptr && result.figures && collective->moves_data;
  setting("library");
  field("ranks",
        collective != nullptr && collective->ranks > 0 ? number(collective->ranks) : Content{});
  field("algbw_gb_s",
        has_rate ? (subject.size / time_of(subject, result.figures->median)).gb_per_second()
                 : Content{});
  field("busbw_gb_s", has_rate ? figure_as(Metric::bandwidth, result) : Content{});
  for (const auto* name : {"group", "datatype", "operation", "in_place"}) setting(name);
  field("library_version",
        text(result.placements.empty() ? "" : result.placements.front().library_version));
}

void main_fields(const CaseResult& result, const Figures& figures, const FieldSink& field) {
  const auto& subject = result.subject;
  const auto* const transport = subject.transport();
  const auto source = side_of(subject, &Link::from);
  const auto destination = side_of(subject, &Link::to);
  const bool ok = result.figures.has_value();
  const auto interval = figures.interval.value_or(Figures::Range{});
  const auto* const path = result.path();
  field("benchmark", subject.benchmark);
  field("memory", text(transport != nullptr ? memory_name(subject) : ""));
  field("transport", transport != nullptr ? text(transport->name) : Content{});
  field("path", path != nullptr ? word(path->overall())
                                : when(transport != nullptr && ok, word(Path::unknown)));
  field("src_host", text(source.host));
  field("dst_host", text(destination.host));
  field("size_bytes",
        moves_data(subject) && subject.metric != Metric::compute ? subject.size.count : 0);
  field("status", word(result.status));
  field("reason", text(result.reason.text));
  field("bandwidth_gb_s", figure_as(Metric::bandwidth, result));
  field("latency_us", figure_as(Metric::latency, result));
  field("ci_low", when(figures.interval.has_value(), interval.low));
  field("ci_high", when(figures.interval.has_value(), interval.high));
  field("ceiling_gb_s", ceiling_as(Metric::bandwidth, result));
  field("ci_covers", when(figures.interval.has_value(), word(figures.coverage)));
  field("mean", when(ok, figures.mean));
  field("p99", when(figures.spread.count > 0, figures.p99));
  field("worst", when(figures.spread.count > 0, figures.worst));
  field("samples", when(ok, std::uint64_t{figures.samples}));
  field("launches", when(ok, std::uint64_t{figures.launches}));
  field("stopped_by", when(ok && !is_imported(subject), word(figures.stopped_by)));
  field("scope",
        transport != nullptr && !is_imported(subject) ? word(scope_of(subject)) : Content{});
  field("src_gpu", number(source.gpu));
  field("dst_gpu", number(destination.gpu));
  field("window", number(figures.window));
}

void setting_fields(const Case& subject, const FieldSink& field) {
  const auto settings = all_settings_of(subject);
  for (const std::string_view name :
       {"buffers", "wait", "pattern", "retest", "direction", "host_memory", "engine", "peer_access",
        "access", "kernel", "processes", "numa", "load", "tool", "source", "against"}) {
    const auto found = settings.find(name);
    field(name, found != settings.end() ? text(found->second) : Content{});
  }
  for (const std::string_view name : {"streams", "threads", "cpu_node"}) {
    const auto value = lookup(settings, name);
    field(name, value ? number(parse_count(*value, 0, ~0U)) : Content{});
  }
  const auto* const collective = subject.collective();
  field("rail", pattern_of(subject) == Pattern::all_pairs ? number(subject.messages()->rail)
                : collective != nullptr && collective->group == Group::rail
                    ? number(collective->rail)
                    : Content{});
}

void flow_fields(const CaseResult& result, const Figures& figures, const FieldSink& field) {
  const auto& subject = result.subject;
  const bool ok = figures.spread.count > 0;
  const auto gpus = subject.local() ? gpus_of(subject) : std::vector<unsigned>{};
  Words names;
  std::vector<double> flows;
  for (const auto& flow : figures.flows) {
    if (subject.metric != Metric::bandwidth) break;
    names.push_back(flow.name);
    flows.push_back(flow.figure);
  }
  const auto shares = shares_of(result);
  const auto load = result.load.value_or(LoadResult{});
  field("gpus", list(gpus));
  field("gpu_count", when(!gpus.empty(), std::uint64_t{gpus.size()}));
  field("gpu_gb_s", when(analysis::is_gpu_set(result), list(shares)));
  field("gpu_alone_gb_s", list(result.alone));
  field("gpu_slowdown", list(analysis::slowdowns(result)));
  field("fairness", shares.size() > 1 ? analysis::fairness(shares) : Content{});
  field("flows", list(names));
  field("flow_gb_s", list(flows));
  field("operations", when(ok, figures.spread.count));
  field("op_median_us", when(ok, microseconds(figures.spread.median)));
  field("op_p99_us", when(ok, microseconds(figures.spread.p99)));
  field("op_worst_us", when(ok, microseconds(figures.spread.worst)));
  field("stalls", when(ok, figures.spread.stalls));
  field("over_time", list(figures.over_time));
  field("unstable",
        when(!figures.over_time.empty(), analysis::is_unstable(subject.metric, figures)));
  field("load_threads", when(result.load.has_value(), number(load.workers)));
  field("load_achieved", when(result.load.has_value(), load.per_second / 1e9));
  field("load_unit", text(result.load ? load_unit(subject) : ""));
}

void network_fields(const CaseResult& result, const Figures& figures, const FieldSink& field) {
  static const ObservedPath unobserved;
  const bool observed = result.path() != nullptr;
  const auto& path = observed ? *result.path() : unobserved;
  // The sides are those of the case's own direction.
  const auto& forward = observed && result.subject.messages() && result.subject.messages()->two_way
                            ? result.paths.front()
                            : path;
  field("src_path", when(observed, word(forward.sender)));
  field("dst_path", when(observed, word(forward.receiver)));
  field("carrier", when(observed, word(path.carrier)));
  field("protocol", text(path.protocol));
  field("devices", list(path.devices));
  field("rails", when(path.rails > 0, number(path.rails)));
  field("path_evidence", text(path.evidence));
  field("messages_per_s",
        when(result.figures && result.subject.messages() &&
                 result.subject.metric == Metric::bandwidth,
             figures.median * 1e9 / static_cast<double>(result.subject.size.count)));
  const auto cost = [](const std::optional<analysis::CpuCost>& side,
                       Seconds analysis::CpuCost::*part) {
    return side ? Content((*side.*part).count() * 1e3) : Content{};
  };
  field("src_user_ms_per_gb", cost(result.sender_cost, &analysis::CpuCost::user));
  field("src_system_ms_per_gb", cost(result.sender_cost, &analysis::CpuCost::system));
  field("dst_user_ms_per_gb", cost(result.receiver_cost, &analysis::CpuCost::user));
  field("dst_system_ms_per_gb", cost(result.receiver_cost, &analysis::CpuCost::system));
  constexpr auto counters = names(Counter{});
  for (std::size_t place = 0; place < counters.size(); ++place) {
    const auto kind = static_cast<Counter>(place);
    const auto count = result.counts.find(kind);
    if (kind != Counter::rx_bytes) field(counters.at(place), count ? Content(*count) : Content{});
  }
}

void ceiling_fields(const CaseResult& result, const Figures& figures, const FieldSink& field) {
  static const analysis::Ceiling none;
  const auto& ceiling = result.ceiling ? *result.ceiling : none;
  field("ceiling_low_gb_s", ceiling_as(Metric::bandwidth, result, &analysis::Rates::low));
  field("ceiling_capable_gb_s", ceiling_as(Metric::bandwidth, result, &analysis::Rates::capable));
  field("ceiling_hop", text(result.ceiling ? describe(ceiling.hop) : ""));
  field("unknown_hop", text(ceiling.unknown_hop ? describe(*ceiling.unknown_hop) : ""));
  field("share_of_ceiling",
        ceiling.verdict ? Content(figures.median / ceiling.figure()) : Content{});
  field("verdict", ceiling.verdict ? word(*ceiling.verdict) : Content{});
}

}  // namespace

Parameters all_settings_of(const Case& subject) {
  auto settings = settings_of(subject);
  if (const auto* const spec = benchmarks::find(subject.benchmark)) {
    for (const auto& axis : spec->axes) {
      if (axis.shows_neutral) settings.emplace(axis.name, axis.neutral);
    }
  }
  match(
      subject.kind,
      [&](const MessageSettings& /*messages*/) { settings.emplace("pattern", "pair"); },
      [&](const CollectiveSettings& /*collective*/) { settings.emplace("group", "all"); },
      [&](const LocalSettings& local) {
        if (local.layout == Layout::gpu_work) return;
        settings.emplace("load", "none");
        if (local.layout != Layout::gpu_peers)
          settings.insert({{"numa", "local"}, {"threads", "1"}});
        if (local.layout == Layout::gpu_set) settings.emplace("processes", "per-gpu");
      });
  return settings;
}

std::vector<double> shares_of(const CaseResult& result) {
  if (!result.figures || result.subject.metric != Metric::bandwidth) return {};
  if (analysis::is_gpu_set(result))
    return analysis::figure_of_each(result.subject, *result.figures);
  std::vector<double> shares;
  for (const auto& flow : result.figures->flows) shares.push_back(flow.figure);
  return shares;
}

std::string load_unit(const Case& subject) {
  const auto kind =
      subject.local() ? subject.local()->load.value_or(Load{}).kind : LoadKind::memory;
  return kind == LoadKind::cpu || kind == LoadKind::gpu ? "GFLOP/s" : "GB/s";
}

void for_each_field(const RunInfo& info, const CaseResult& result, const FieldSink& sink) {
  static const Figures none;
  const auto& figures = result.figures ? *result.figures : none;
  main_fields(result, figures, sink);
  setting_fields(result.subject, sink);
  flow_fields(result, figures, sink);
  network_fields(result, figures, sink);
  ceiling_fields(result, figures, sink);
  sink("lost_in", result.lost_in ? word(*result.lost_in) : Content{});
  sink("simulated", result.simulated);
  sink("label", text(info.label));
  sink("case_id", case_id(result.subject));
  collective_fields(result, sink);
  sink("measured_at", text(result.time));
  work_fields(result, sink);
}

}  // namespace gpupath::report
