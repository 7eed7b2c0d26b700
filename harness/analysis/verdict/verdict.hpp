// The one verdict on a stored run, which every command prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/doctor/doctor.hpp"

namespace gpupath::analysis {

enum class State { healthy, inconclusive, faulty };
constexpr auto names(State /*tag*/) {
  return in_order("healthy", "inconclusive", "faulty");
}

/// Where a fault lies.
enum class Place { host, link, network_switch, setup, unknown };
constexpr auto names(Place /*tag*/) {
  return in_order("host", "link", "switch", "set-up", "unknown");
}

/// One reason why a run is not healthy.
struct Fault {
  State state = State::inconclusive;
  Place place = Place::unknown;
  std::string rule;
  /// One for Place::host. Else those that it leaves in doubt, or the ends of a link.
  Words hosts = {};
  /// "GPU0", a port, a link or a switch; empty for a whole host.
  std::string device = {};
  std::string evidence = {};
  std::string fix = {};
  /// What would settle an inconclusive one.
  std::string command = {};

  /// How many times faster the part could be.
  std::optional<double> gain = {};
  /// What it has in common with the same fault on another host.
  std::string kind = {};
  /// As the doctor lists it; empty if it does not.
  std::string subject = {};
  /// The device with its model, bus id and serial number.
  std::string part = {};

  [[nodiscard]] bool is_of_fabric() const {
    return place == Place::link || place == Place::network_switch;
  }
  [[nodiscard]] bool belongs_to_no_host() const {
    return is_of_fabric() || place == Place::setup || hosts.empty() ||
           (place == Place::unknown && state == State::faulty);
  }
};

struct HostVerdict {
  std::string host;
  State state = State::healthy;
  /// Positions in Verdict::faults.
  std::vector<std::size_t> reasons = {};
};

/// One thing that the user expected.
struct Check {
  /// "inventory", "run", or a benchmark.
  std::string group;
  std::string subject;
  /// Empty if all was met.
  Words unmet = {};
  /// How many cases it stands for: the pairs of a large test that passed are one check.
  std::size_t cases = 1;
};

struct Verdict {
  State state = State::inconclusive;
  /// The gravest first.
  std::vector<Fault> faults;
  /// All that were asked for, also those that never answered.
  std::vector<HostVerdict> hosts;
  std::vector<Check> checks;
  doctor::Diagnosis diagnosis;
  /// How many cases have a figure.
  std::size_t measured = 0;
  Purpose purpose = Purpose::benchmarks;
  /// Of a search.
  unsigned rounds = 0;

  [[nodiscard]] Words hosts_in(State wanted) const;
  [[nodiscard]] std::size_t count_checks(bool met) const;
};

Verdict judge(const Summary& summary, const Pasted& pasted = {});

/// Whether `run` exits 1: a case failed, or a run with expectations misses one, is faulty, or is
/// far below a ceiling.
bool fails_run(const Summary& summary, const Verdict& verdict);

}  // namespace gpupath::analysis
