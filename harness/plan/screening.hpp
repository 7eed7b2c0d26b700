// The first round of `gpupath locate`, in which each host meets one partner.
#pragma once

#include <span>

#include "model/plan.hpp"

namespace gpupath::plan {

/// A test whose hosts can be grouped freely: all pairs of one rail, or a search's collective.
class FreeTest {
 public:
  /// `all` has the participants of every host.
  FreeTest(const Case& all, const Cluster& cluster);

  /// As positions in Cluster::nodes, in the order of the participants.
  [[nodiscard]] const std::vector<std::uint32_t>& hosts() const { return hosts_; }
  [[nodiscard]] bool has(std::uint32_t host) const { return ranks_.contains(host); }
  /// For messages, from the first host to the second.
  [[nodiscard]] Case on(std::span<const std::uint32_t> hosts) const;

 private:
  Case bare_;
  std::vector<std::uint32_t> hosts_;
  std::map<std::uint32_t, std::vector<Participant>> ranks_;
};

/// For each of the launch's all-pairs tests, or its collective: disjoint pairs of like hosts. They
/// stay within a leaf switch, but for two of its hosts, which test its uplinks.
std::vector<Batch> screening_steps(const Launch& launch, const Cluster& cluster);

}  // namespace gpupath::plan
