#include "core/case.hpp"

#include <fmt/format.h>

namespace gpupath {

std::string series_id(const Case& subject) {
  Words parts{subject.benchmark};
  if (const auto& pair = subject.pair) {
    parts.insert(parts.end(), {name_of(pair->memory), pair->transport.name, name_of(pair->scope)});
  }
  for (const auto& [axis, value] : subject.parameters) {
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
  for (const auto& [axis, value] : subject.parameters) {
    parts.push_back(fmt::format("{}={}", axis, value));
  }
  if (subject.pair) parts.push_back("over " + subject.pair->transport.name);

  Words ends;
  if (const auto gpus = gpus_of(subject); !subject.pair && gpus.size() > 1) {
    ends.push_back(
        fmt::format("{} GPUs {}", subject.participants.front().host, format_ranges(gpus)));
  } else {
    for (const auto& each : subject.participants) ends.push_back(describe(each));
  }
  return fmt::format("{}, {}", join(parts, " "), join(ends, " -> "));
}

std::string describe(const Case& subject) {
  return fmt::format("{}, {}", describe_series(subject), format_bytes(subject.size));
}

}  // namespace gpupath
