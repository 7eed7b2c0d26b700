#include "analysis/verdict/blame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace gpupath::analysis {
namespace {

using Checks = std::vector<const Check*>;

std::string reason_of(const Check& check) {
  return check.subject + ": " + join(check.unmet, "; ");
}

struct Record {
  Checks failed;
  std::set<std::string> partners;
  double share = 0;
};

/// The hosts that fail most, in at least half of their cases: with several partners, or with one
/// that passes with others.
std::map<std::string, Record> worst_hosts(const Checks& failed, const Passes& passes) {
  const auto passes_of = [&](const std::string& host) {
    const auto found = passes.find({failed.front()->test, host});
    return found != passes.end() ? found->second : 0;
  };
  std::map<std::string, Record> records;
  for (const auto* check : failed) {
    for (const std::size_t end : {0U, 1U}) {
      records[check->hosts[end]].failed.push_back(check);
      records[check->hosts[end]].partners.insert(check->hosts[1 - end]);
    }
  }
  double worst = 0.5;
  for (auto& [host, record] : records) {
    const bool alone = passes_of(host) == 0 && passes_of(*record.partners.begin()) > 0;
    if (record.partners.size() < 2 && !alone) continue;
    record.share = static_cast<double>(record.failed.size()) /
                   static_cast<double>(record.failed.size() + passes_of(host));
    worst = std::max(worst, record.share);
  }
  std::erase_if(records, [&](const auto& entry) { return entry.second.share < worst; });
  return records;
}

}  // namespace

void assign_blame(Acceptance& acceptance, const Passes& passes) {
  auto& drain = acceptance.drain;
  const auto is_explained = [&](const Check* check) {
    return std::ranges::any_of(check->hosts, [&](auto& host) { return drain.contains(host); });
  };
  std::map<std::string, Checks> between_two;
  for (const auto& check : acceptance.checks) {
    if (check.unmet.empty()) continue;
    if (check.hosts.size() == 1) drain[check.hosts.front()].push_back(reason_of(check));
    if (check.hosts.size() == 2) between_two[check.test].push_back(&check);
  }
  for (auto& entry : between_two) {
    // Each culprit takes its cases along, which clears its partners.
    for (auto& failed = entry.second;;) {
      std::erase_if(failed, is_explained);
      const auto culprits = worst_hosts(failed, passes);
      if (culprits.empty()) break;
      for (const auto& [host, record] : culprits) {
        drain[host].push_back(fmt::format("falls short with {}, as in {}",
                                          counted(record.partners.size(), "partner"),
                                          reason_of(*record.failed.front())));
      }
    }
  }
  for (const auto& check : acceptance.checks) {
    if (!check.unmet.empty() && check.hosts.size() > 1 && !is_explained(&check))
      ++acceptance.unexplained;
  }
}

}  // namespace gpupath::analysis
