// The errors that were counted while cases ran.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/figures/case_result.hpp"

namespace gpupath::analysis {

/// Of the network, without pauses and congestion marks, which are flow control at work. `flow` is a
/// position in `links_of`.
Counts network_errors(const CaseResult& result, std::optional<std::size_t> flow = {});

/// Those, and PCIe replays. Nothing if no counter could be read.
std::optional<std::uint64_t> error_count(const CaseResult& result,
                                         std::optional<std::size_t> flow = {});

/// Errors that a link counts on its own wire, so that they show where the fault is.
struct LinkErrors {
  /// The most in one case, since cases that run at once read the same counters.
  Counts counts;
  std::uint64_t pcie_replays = 0;
  /// Whether a case that met some expects none.
  bool forbidden = false;
  /// In a burn-in: the first slice that met some.
  std::optional<Moment> began = {};
};

/// By host and device.
using ErrorsByLink = std::map<std::pair<std::string, std::string>, LinkErrors>;

void add_link_errors(ErrorsByLink& known, const CaseResult& result);
void merge(ErrorsByLink& known, const ErrorsByLink& more);

}  // namespace gpupath::analysis
