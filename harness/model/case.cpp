#include "model/case.hpp"

#include <fmt/format.h>

#include <set>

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

std::string describe_side(const Case& subject, std::size_t Link::*end) {
  std::set<std::size_t> roles;
  std::set<std::string> hosts;
  for (const auto& link : subject.messages()->links) {
    roles.insert(link.*end);
    hosts.insert(subject.participants.at(link.*end).host);
  }
  if (roles.size() == 1) return describe(subject.participants[*roles.begin()]);
  const auto where = hosts.size() > 4 ? counted(hosts.size(), "host")
                                      : join(Words(hosts.begin(), hosts.end()), ",");
  return roles.size() == hosts.size() ? where : fmt::format("{} ranks on {}", roles.size(), where);
}

std::string describe_group(const Case& subject, const CollectiveSettings& collective) {
  const auto hosts = some_hosts(hosts_of(subject));
  if (collective.group == Group::rail) return fmt::format("rail {} of {}", collective.rail, hosts);
  return collective.ranks > 0 ? counted(collective.ranks, "rank") + " on " + hosts : hosts;
}

std::string stated_memory(const Case& subject) {
  return match(
      subject.kind, [](const MessageSettings& messages) { return name_of(messages.memory); },
      [](const CollectiveSettings& collective) {
        return std::string{letter_of(collective.memory)};
      },
      [](const LocalSettings& /*local*/) { return std::string(); });
}

constexpr std::array origin_texts{
    std::pair{"source", &Origin::source}, std::pair{"verb", &Origin::verb},
    std::pair{"device", &Origin::device}, std::pair{"against", &Origin::against}};

}  // namespace

Parameters stored_parameters(const Case& subject) {
  auto stored = subject.parameters;
  if (subject.round > 0) stored["round"] = std::to_string(subject.round);
  if (subject.retest != Retest::no) stored["retest"] = name_of(subject.retest);
  if (subject.slice > 0) stored["slice"] = std::to_string(subject.slice);
  if (!subject.origin) return stored;
  stored["tool"] = name_of(subject.origin->tool);
  if (!subject.origin->names_memory) stored["memory"] = "unknown";
  for (const auto& [name, member] : origin_texts) {
    if (const auto& text = *subject.origin.*member; !text.empty()) stored[name] = text;
  }
  return stored;
}

void set_stored_parameters(Case& subject, Parameters stored) {
  if (const auto tool = stored.extract("tool")) {
    auto& origin = subject.origin.emplace(Origin{parse_name<Tool>("tool", tool.mapped()), {}});
    origin.names_memory = stored.erase("memory") == 0;
    for (const auto& [name, member] : origin_texts) {
      if (const auto text = stored.extract(name)) origin.*member = text.mapped();
    }
  }
  const auto round = stored.extract("round");
  subject.round = round ? parse_count(round.mapped(), 0, 1000) : 0;
  const auto retest = stored.extract("retest");
  subject.retest = retest ? parse_name<Retest>("retest", retest.mapped()) : Retest::no;
  const auto slice = stored.extract("slice");
  subject.slice = slice ? parse_count(slice.mapped(), 0, 1000) : 0;
  subject.parameters = std::move(stored);
}

Parameters settings_of(const Case& subject) {
  auto settings = stored_parameters(subject);
  match(
      subject.kind,
      [&](const LocalSettings& local) {
        if (local.one_process && local.layout == Layout::gpu_set) settings["processes"] = "one";
        if (local.threads > 1 || local.layout == Layout::host)
          settings["threads"] = std::to_string(local.threads);
        if (local.numa.kind != NumaSide::Kind::local) settings["numa"] = name_of(local.numa);
        if (local.cpu_node) settings["cpu_node"] = std::to_string(*local.cpu_node);
        if (local.pattern) settings["pattern"] = name_of(*local.pattern);
        if (local.load) settings["load"] = name_of(*local.load);
      },
      [&](const MessageSettings& messages) {
        if (messages.pattern != Pattern::pair) settings["pattern"] = name_of(messages.pattern);
      },
      [&](const CollectiveSettings& collective) {
        settings["library"] = name_of(collective.library);
        if (collective.group != Group::all) settings["group"] = name_of(collective.group);
      });
  return settings;
}

std::string series_id(const Case& subject) {
  std::string id;
  id.reserve(128);
  id = subject.benchmark;
  const auto add = [&](std::string_view mark, std::string_view part) {
    id.append(mark).append(part);
  };
  if (const auto* transport = subject.transport()) {
    add("/", stated_memory(subject));
    add("/", transport->name);
    add("/", name_of(scope_of(subject)));
  }
  for (const auto& [axis, value] : settings_of(subject)) {
    add("/", axis);
    add("=", value);
  }
  const auto ends = id.size();
  for (const auto& each : subject.participants) {
    add("/", each.host);
    add(":", std::to_string(each.rank));
    if (each.gpu) add(":gpu", std::to_string(*each.gpu));
    if (!each.ports.empty()) add(":", join(each.ports, ","));
  }
  constexpr std::size_t most_listed = 32;
  if (subject.participants.size() <= most_listed) return id;
  return fmt::format("{}/{}-ranks-{:016x}", id.substr(0, ends), subject.participants.size(),
                     stable_hash(id.substr(ends)));
}

std::string case_id(const Case& subject) {
  return series_id(subject) + "/" + std::to_string(subject.size.count);
}

Case as_planned(Case subject) {
  subject.round = 0;
  subject.slice = 0;
  subject.retest = Retest::no;
  return subject;
}

std::string test_id(const Case& subject) {
  return case_id({subject.benchmark,
                  subject.metric,
                  subject.size,
                  subject.parameters,
                  subject.kind,
                  {},
                  {},
                  {},
                  {},
                  subject.origin});
}

std::string name_of(const Case& subject, Link link) {
  const auto end = [&](std::size_t role) {
    const auto& who = subject.participants.at(role);
    return who.gpu ? fmt::format("{}:GPU{}", who.host, *who.gpu)
                   : fmt::format("{}:{}", who.host, who.rank);
  };
  return end(link.from) + "->" + end(link.to);
}

std::string memory_name(const Case& subject) {
  return has_known_memory(subject) ? stated_memory(subject) : "unknown";
}

std::vector<Link> links_of(const Case& subject) {
  using Links = std::vector<Link>;
  return match(
      subject.kind,
      [](const MessageSettings& messages) {
        return !messages.links.empty() ? messages.links
               : messages.two_way      ? Links{{0, 1}, {1, 0}}
                                       : Links{{0, 1}};
      },
      [](const CollectiveSettings& /*collective*/) { return Links{}; },
      [](const LocalSettings& /*local*/) { return Links{}; });
}

Words hosts_of(const Case& subject) {
  Words hosts;
  std::set<std::string_view> seen;
  for (const auto& each : subject.participants) {
    if (seen.insert(each.host).second) hosts.push_back(each.host);
  }
  return hosts;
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

std::string describe_ends(const Case& subject) {
  return match(
      subject.kind,
      [&](const CollectiveSettings& collective) { return describe_group(subject, collective); },
      [&](const LocalSettings& local) { return describe_local_ends(subject, local); },
      [&](const MessageSettings& messages) {
        if (!messages.links.empty())
          return describe_side(subject, &Link::from) + " -> " + describe_side(subject, &Link::to);
        Words ends;
        for (const auto& each : subject.participants) ends.push_back(describe(each));
        return join(ends, " -> ");
      });
}

std::string describe_test(const Case& subject) {
  Words parts{subject.benchmark};
  if (subject.transport() && has_known_memory(subject)) parts.push_back(stated_memory(subject));
  for (const auto& [axis, value] : settings_of(subject)) {
    parts.push_back(fmt::format("{}={}", axis, value));
  }
  if (subject.transport()) parts.push_back("over " + subject.transport()->name);

  return join(parts, " ");
}

std::string describe_series(const Case& subject) {
  return describe_test(subject) + ", " + describe_ends(subject);
}

std::string describe_gpus(const Case& subject) {
  auto gpus = gpus_of(subject);
  if (gpus.size() == 2 && (subject.messages() || (subject.local() && subject.local()->pattern)))
    return fmt::format("GPU{}->GPU{}", gpus[0], gpus[1]);
  std::ranges::sort(gpus);
  return gpus.empty() ? "" : (gpus.size() > 1 ? "GPUs " : "GPU") + format_ranges(gpus);
}

std::string name_of_import(const Case& subject) {
  const auto& origin = subject.origin.value();
  if (subject.local() && subject.local()->pattern == PeerPattern::local)
    return name_of(origin.tool) + " local copy";
  return name_of(origin.tool) + " " +
         (origin.tool == Tool::qperf ? origin.verb : subject.benchmark);
}

std::string describe(const Case& subject) {
  if (!moves_data(subject)) return describe_series(subject);
  return fmt::format("{}, {}", describe_series(subject), describe_size(subject));
}

}  // namespace gpupath
