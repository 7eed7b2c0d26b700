// What the copies that a case's benchmark declares have in common.
#pragma once

#include <algorithm>
#include <optional>

#include "benchmarks/registry.hpp"

namespace gpupath::analysis {

/// Nothing unless the case copies between a GPU and the host.
inline std::optional<MemoryKind> host_memory_of(const Case& subject) {
  for (const auto& copy : benchmarks::copies_of(subject)) {
    for (const auto& end : {copy.from, copy.to}) {
      if (end.kind != MemoryKind::device) return end.kind;
    }
  }
  return std::nullopt;
}

inline bool uses_peer_access(const Case& subject) {
  return std::ranges::any_of(benchmarks::copies_of(subject), &Copy::peer_access);
}

inline bool copies_both_ways(const Case& subject) {
  const auto copies = benchmarks::copies_of(subject);
  return copies.size() > 1 && std::ranges::any_of(copies, [&](const Copy& each) {
           return each.from.role == copies[0].to.role && each.from.kind == copies[0].to.kind &&
                  each.to.role == copies[0].from.role;
         });
}

/// Such a figure varies widely, with where its pages and threads happen to lie.
inline bool is_copied_by_cpu(const Case& subject) {
  return match(
      subject.kind,
      [](const MessageSettings& messages) { return messages.scope == Scope::intra_node; },
      [](const CollectiveSettings& collective) {
        return collective.library == Library::mpi &&
               (collective.scope == Scope::intra_node || collective.reduces_on_cpu);
      },
      [&](const LocalSettings& /*local*/) {
        return gpus_of(subject).empty() || host_memory_of(subject) == MemoryKind::host;
      });
}

}  // namespace gpupath::analysis
