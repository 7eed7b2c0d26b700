#include "report/columns.hpp"

namespace gpupath::report {
namespace {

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

Content parameter(const Case& subject, std::string_view name) {
  return text(lookup(subject.parameters, name).value_or(""));
}

}  // namespace

std::vector<double> flow_figures(const analysis::Figures& figures) {
  auto flows = figures.shares;
  for (auto& flow : flows) flow *= figures.median;
  return flows;
}

std::vector<Field> fields_of(const RunInfo& info, const analysis::CaseResult& result) {
  const auto& subject = result.subject;
  const bool paired = subject.pair.has_value();
  const auto pair = subject.pair.value_or(PairSettings{});
  const auto& ends = subject.participants;
  const auto source = ends.empty() ? Participant{} : ends.front();
  const auto destination = !paired ? source : ends.size() > 1 ? ends[1] : Participant{};
  const auto gpus = gpus_of(subject);

  const bool ok = result.figures.has_value();
  const auto figures = result.figures.value_or(analysis::Figures{});
  const auto interval = figures.interval.value_or(analysis::Figures::Range{});
  return {
      {"benchmark", subject.benchmark},
      {"memory", when(paired, name_of(pair.memory))},
      {"transport", when(paired, pair.transport.name)},
      {"path", when(paired && ok, std::string("unknown"))},
      {"src_host", text(source.host)},
      {"dst_host", text(destination.host)},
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
      {"src_gpu", when(paired, number(source.gpu))},
      {"dst_gpu", when(paired, number(destination.gpu))},
      {"window", number(figures.window)},
      {"buffers", parameter(subject, "buffers")},
      {"direction", parameter(subject, "direction")},
      {"host_memory", parameter(subject, "host_memory")},
      {"gpus", when(!paired && !gpus.empty(), gpus)},
      {"gpu_count", when(!paired && !gpus.empty(), std::uint64_t{gpus.size()})},
      {"gpu_gb_s", when(!figures.shares.empty(), flow_figures(figures))},
      {"simulated", result.simulated},
      {"label", text(info.label)},
      {"case_id", case_id(subject)},
  };
}

}  // namespace gpupath::report
