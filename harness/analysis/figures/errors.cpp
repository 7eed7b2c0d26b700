#include "analysis/figures/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gpupath::analysis {

namespace {

bool is_network_error(Counter kind) {
  using enum Counter;
  return kind == retransmits || kind == sequence_errors || kind == drops || kind == symbol_errors ||
         kind == link_downs;
}

}  // namespace

Counts network_errors(const CaseResult& result, std::optional<std::size_t> flow) {
  Counts errors;
  for (const auto& [counter, count] : counts_of(result, flow)) {
    if (is_network_error(counter)) errors[counter] = count;
  }
  return errors;
}

std::optional<std::uint64_t> error_count(const CaseResult& result,
                                         std::optional<std::size_t> flow) {
  std::optional<std::uint64_t> total;
  for (const auto& [counter, count] : counts_of(result, flow)) {
    if (is_network_error(counter)) total = total.value_or(0) + count;
  }
  const auto add_replays = [&](const Placement& placement) {
    if (placement.gpu_state && placement.gpu_state->pcie_replays)
      total = total.value_or(0) + *placement.gpu_state->pcie_replays;
  };
  if (flow && *flow < result.flow_counts.size()) {
    const auto link = result.subject.messages()->links[*flow];
    for (const auto role : {link.from, link.to}) add_replays(result.placements.at(role));
  } else {
    std::ranges::for_each(result.placements, add_replays);
  }
  return total;
}

void add_link_errors(ErrorsByLink& known, const CaseResult& result) {
  const auto& subject = result.subject;
  const bool forbidden = subject.expect && subject.expect->no_new_errors;
  for (std::size_t role = 0; role < std::min(subject.participants.size(), result.placements.size());
       ++role) {
    const auto& who = subject.participants[role];
    const auto& placement = result.placements[role];
    const auto add = [&](const std::string& device, const Counts& counts, std::uint64_t replays) {
      merge(known, {{{who.host, device}, {counts, replays, forbidden, moment_of(result)}}});
    };
    if (who.gpu && placement.gpu_state && placement.gpu_state->pcie_replays > 0U)
      add(fmt::format("GPU{}", *who.gpu), {}, *placement.gpu_state->pcie_replays);
    for (const auto& [device, counts] : placement.counters) {
      for (const auto& [counter, count] : counts) {
        if (count > 0 && (counter == Counter::symbol_errors || counter == Counter::link_downs))
          add(device, {{counter, count}}, 0);
      }
    }
  }
}

void merge(ErrorsByLink& known, const ErrorsByLink& more) {
  for (const auto& [link, errors] : more) {
    auto& own = known[link];
    own.forbidden = own.forbidden || errors.forbidden;
    own.pcie_replays = std::max(own.pcie_replays, errors.pcie_replays);
    if (!own.began) own.began = errors.began;
    for (const auto& [counter, count] : errors.counts)
      own.counts[counter] = std::max(own.counts[counter], count);
  }
}

}  // namespace gpupath::analysis
