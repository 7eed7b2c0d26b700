#include "report/columns.hpp"

#include "analysis/contention.hpp"

namespace gpupath::report {
namespace {

using analysis::CaseResult;
using Content = Field::Content;

Content when(bool applies, Content content) {
  return applies ? std::move(content) : Content{};
}

Content text(const std::string& value) {
  return when(!value.empty(), value);
}

Content number(std::optional<unsigned> value) {
  return when(value.has_value(), std::uint64_t{value.value_or(0)});
}

template <typename Item>
Content list(const std::vector<Item>& items) {
  return when(!items.empty(), items);
}

struct Ends {
  Participant source;
  Participant destination;
  /// Whether their GPUs are the two ends of the transfer.
  bool directed;
};

Ends ends_of(const Case& subject) {
  const auto& all = subject.participants;
  if (all.empty()) return {};
  if (subject.pair) return {all.front(), all.size() > 1 ? all[1] : Participant{}, true};
  const auto pattern = subject.local.value_or(LocalSettings{}).pattern;
  return {all.front(), all.back(), pattern == PeerPattern::matrix || pattern == PeerPattern::local};
}

std::vector<Field> main_fields(const CaseResult& result, const analysis::Figures& figures) {
  const auto& subject = result.subject;
  const bool paired = subject.pair.has_value();
  const auto pair = subject.pair.value_or(PairSettings{});
  const auto ends = ends_of(subject);
  const bool ok = result.figures.has_value();
  const auto interval = figures.interval.value_or(analysis::Figures::Range{});
  return {
      {"benchmark", subject.benchmark},
      {"memory", when(paired, name_of(pair.memory))},
      {"transport", when(paired, pair.transport.name)},
      {"path", when(paired && ok, std::string("unknown"))},
      {"src_host", text(ends.source.host)},
      {"dst_host", text(ends.destination.host)},
      {"size_bytes", subject.size.count},
      {"status", name_of(result.status)},
      {"reason", text(result.reason)},
      {"bandwidth_gb_s", when(ok && subject.metric == Metric::bandwidth, figures.median)},
      {"latency_us", when(ok && subject.metric == Metric::latency, figures.median)},
      {"ci_low", when(figures.interval.has_value(), interval.low)},
      {"ci_high", when(figures.interval.has_value(), interval.high)},
      {"ceiling_gb_s", {}},
      {"ci_covers", when(figures.interval.has_value(), name_of(figures.coverage))},
      {"mean", when(ok, figures.mean)},
      {"p99", when(ok, figures.p99)},
      {"worst", when(ok, figures.worst)},
      {"samples", when(ok, std::uint64_t{figures.samples})},
      {"launches", when(ok, std::uint64_t{figures.launches})},
      {"stopped_by", when(ok, name_of(figures.stopped_by))},
      {"scope", when(paired, name_of(pair.scope))},
      {"src_gpu", when(ends.directed, number(ends.source.gpu))},
      {"dst_gpu", when(ends.directed, number(ends.destination.gpu))},
      {"window", number(figures.window)},
  };
}

std::vector<Field> setting_fields(const Case& subject) {
  const auto settings = all_settings_of(subject);
  std::vector<Field> fields;
  for (const auto* name : {"buffers", "pattern", "direction", "host_memory", "engine",
                           "peer_access", "access", "kernel", "processes", "numa", "load"}) {
    fields.push_back({name, text(lookup(settings, name).value_or(""))});
  }
  for (const auto* name : {"streams", "threads", "cpu_node"}) {
    const auto value = lookup(settings, name);
    fields.push_back({name, value ? number(parse_count(*value, 0, ~0U)) : Content{}});
  }
  return fields;
}

std::vector<Field> flow_fields(const CaseResult& result, const analysis::Figures& figures) {
  const auto& subject = result.subject;
  const bool ok = result.figures.has_value();
  const auto gpus = subject.local ? gpus_of(subject) : std::vector<unsigned>{};
  Words names;
  std::vector<double> flows;
  for (const auto& flow :
       subject.metric == Metric::bandwidth ? figures.flows : std::vector<analysis::FlowFigures>{}) {
    names.push_back(flow.name);
    flows.push_back(flow.figure);
  }
  const auto shares = shares_of(result);
  const auto load = result.load.value_or(LoadResult{});
  return {
      {"gpus", list(gpus)},
      {"gpu_count", when(!gpus.empty(), std::uint64_t{gpus.size()})},
      {"gpu_gb_s", when(analysis::is_gpu_set(result), shares)},
      {"gpu_alone_gb_s", list(result.alone)},
      {"gpu_slowdown", list(analysis::slowdowns(result))},
      {"fairness", shares.size() > 1 ? analysis::fairness(shares) : Content{}},
      {"flows", list(names)},
      {"flow_gb_s", list(flows)},
      {"operations", when(ok, figures.spread.count)},
      {"op_median_us", when(ok, microseconds(figures.spread.median))},
      {"op_p99_us", when(ok, microseconds(figures.spread.p99))},
      {"op_worst_us", when(ok, microseconds(figures.spread.worst))},
      {"stalls", when(ok, figures.spread.stalls)},
      {"over_time", list(figures.over_time)},
      {"load_threads", when(result.load.has_value(), number(load.workers))},
      {"load_achieved", when(result.load.has_value(), load.per_second / 1e9)},
      {"load_unit", when(result.load.has_value(), load_unit(subject))},
  };
}

}  // namespace

Parameters all_settings_of(const Case& subject) {
  auto settings = settings_of(subject);
  if (const auto& local = subject.local) {
    settings.emplace("load", "none");
    if (local->layout != Layout::host) settings.emplace("streams", "1");
    if (local->layout != Layout::gpu_peers) settings.insert({{"numa", "local"}, {"threads", "1"}});
    if (local->layout == Layout::gpu_set) settings.emplace("processes", "per-gpu");
  }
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
  const auto kind = subject.local.value_or(LocalSettings{}).load.value_or(Load{}).kind;
  return kind == LoadKind::cpu || kind == LoadKind::gpu ? "GFLOP/s" : "GB/s";
}

std::vector<Field> fields_of(const RunInfo& info, const CaseResult& result) {
  const auto figures = result.figures.value_or(analysis::Figures{});
  auto fields = main_fields(result, figures);
  const auto append = [&](const std::vector<Field>& more) {
    fields.insert(fields.end(), more.begin(), more.end());
  };
  append(setting_fields(result.subject));
  append(flow_fields(result, figures));
  append({{"simulated", result.simulated},
          {"label", text(info.label)},
          {"case_id", case_id(result.subject)}});
  return fields;
}

}  // namespace gpupath::report
