// What the steps of the verdict gather, and the tests that they share.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "analysis/verdict/verdict.hpp"

namespace gpupath::analysis {

/// A host is healthy only if, in each of these that it was tested in, some figure was judged.
enum class TestArea { network, gpu, host };

TestArea area_of(const Case& subject);

struct Evidence {
  explicit Evidence(const Summary& its_summary);

  void add(Fault fault);
  /// After that, no host is faulty.
  std::vector<Fault> take_faults() {
    faulty_.clear();
    return std::exchange(faults, {});
  }
  [[nodiscard]] bool is_faulty(const std::string& host) const { return faulty_.contains(host); }
  /// Those that are not faulty so far.
  [[nodiscard]] Words clear_hosts() const;
  /// Its position in the cluster; nothing for a host that never answered.
  [[nodiscard]] std::optional<std::uint32_t> position_of(const std::string& host) const;

  /// Whether it is the best point of its curve, and still below what its links allow.
  [[nodiscard]] bool is_below_ceiling(const CaseResult& result) const {
    return low_peaks_.contains(&result);
  }

  /// Notes a figure of `host`, and whether there was anything to hold it against.
  void measured(std::uint32_t host, TestArea area, bool judged) { areas[host][area] |= judged; }

  const Summary& summary;
  const std::vector<Node>& nodes;
  std::vector<Fault> faults;
  std::vector<Check> checks;
  std::vector<doctor::Unchecked> unchecked;
  std::vector<std::map<TestArea, bool>> areas;
  /// By the kinds of memory, then by host: whether it sent, and received, with nothing wrong.
  std::map<std::string, std::vector<std::array<bool, 2>>> works;

 private:
  std::set<std::string> faulty_;
  std::map<std::string, std::uint32_t> positions_;
  std::set<const CaseResult*> low_peaks_;
};

/// Hosts are compared only with those of the same kind: CPU, NIC, and GPU if the case uses one.
std::string kind_of(const Node& node, const Case& subject);

/// Whether a part is too far below its `peers` to be noise. All are shares of the usual figure.
bool is_beyond_noise(double share, const std::vector<double>& peers);

// Each is defined in the file of its name.
void judge_inventory(Evidence& evidence);
void judge_findings(Evidence& evidence, doctor::Diagnosis& diagnosis);
void judge_local_cases(Evidence& evidence);
void judge_pairs(Evidence& evidence);
void judge_shared_cases(Evidence& evidence);
void judge_errors(Evidence& evidence);
void judge_silent_hosts(Evidence& evidence);
void judge_imports(Evidence& evidence, const doctor::Diagnosis& diagnosis);
void judge_coverage(Evidence& evidence);
void judge_health(Evidence& evidence, doctor::Diagnosis& diagnosis);
/// Returns the number of rounds.
unsigned judge_search(Evidence& evidence);

/// How many cases have a figure.
std::size_t count_measured(const Summary& summary);

}  // namespace gpupath::analysis
