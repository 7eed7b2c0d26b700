#include "core/case.hpp"

#include <fmt/format.h>

namespace gpupath {
namespace {

std::string describe_local_ends(const Case& subject, const LocalSettings& local) {
  const auto& host = subject.participants.front().host;
  const auto gpus = gpus_of(subject);
  if (gpus.empty()) return host;
  const auto list = [](std::span<const unsigned> numbers) {
    return (numbers.size() > 1 ? "GPUs " : "GPU") + format_ranges(numbers);
  };
  if (!local.pattern || gpus.size() == 1) return host + " " + list(gpus);
  const auto hub = list(std::span(gpus).first(1));
  const auto others = list(std::span(gpus).subspan(1));
  return local.pattern == PeerPattern::all_to_one ? fmt::format("{} {} -> {}", host, others, hub)
                                                  : fmt::format("{} {} -> {}", host, hub, others);
}

std::string describe_ends(const Case& subject) {
  if (subject.local) return describe_local_ends(subject, *subject.local);
  Words ends;
  for (const auto& each : subject.participants) ends.push_back(describe(each));
  return join(ends, " -> ");
}

}  // namespace

Parameters settings_of(const Case& subject) {
  auto settings = subject.parameters;
  if (const auto& local = subject.local) {
    if (local->one_process && local->layout == Layout::gpu_set) settings["processes"] = "one";
    if (local->threads > 1 || local->layout == Layout::host) {
      settings["threads"] = std::to_string(local->threads);
    }
    if (local->numa.kind != NumaSide::Kind::local) settings["numa"] = name_of(local->numa);
    if (local->cpu_node) settings["cpu_node"] = std::to_string(*local->cpu_node);
    if (local->pattern) settings["pattern"] = name_of(*local->pattern);
    if (local->load) settings["load"] = name_of(*local->load);
  }
  return settings;
}

std::string series_id(const Case& subject) {
  Words parts{subject.benchmark};
  if (const auto& pair = subject.pair) {
    parts.insert(parts.end(), {name_of(pair->memory), pair->transport.name, name_of(pair->scope)});
  }
  for (const auto& [axis, value] : settings_of(subject)) {
    parts.push_back(fmt::format("{}={}", axis, value));
  }
  for (const auto& each : subject.participants) {
    parts.push_back(each.gpu ? fmt::format("{}:{}:gpu{}", each.host, each.rank, *each.gpu)
                             : fmt::format("{}:{}", each.host, each.rank));
  }
  return join(parts, "/");
}

std::string case_id(const Case& subject) {
  return fmt::format("{}/{}", series_id(subject), subject.size.count);
}

std::vector<unsigned> gpus_of(const Case& subject) {
  std::vector<unsigned> gpus;
  for (const auto& each : subject.participants) {
    if (each.gpu) gpus.push_back(*each.gpu);
  }
  return gpus;
}

std::string describe(const Participant& participant) {
  return participant.gpu ? fmt::format("{} GPU{}", participant.host, *participant.gpu)
                         : fmt::format("{} rank {}", participant.host, participant.rank);
}

std::string describe_series(const Case& subject) {
  Words parts{subject.benchmark};
  if (subject.pair) parts.push_back(name_of(subject.pair->memory));
  for (const auto& [axis, value] : settings_of(subject)) {
    parts.push_back(fmt::format("{}={}", axis, value));
  }
  if (subject.pair) parts.push_back("over " + subject.pair->transport.name);

  return fmt::format("{}, {}", join(parts, " "), describe_ends(subject));
}

std::string describe(const Case& subject) {
  return fmt::format("{}, {}", describe_series(subject), format_bytes(subject.size));
}

}  // namespace gpupath
