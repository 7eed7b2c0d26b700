// A verdict in words, as every format prints it. Like findings are folded into one.
#pragma once

#include "analysis/verdict/aspects.hpp"
#include "report/wording/text.hpp"

namespace gpupath::report {

/// One reason why a run is not healthy.
struct Fault {
  analysis::State state = analysis::State::inconclusive;
  analysis::Place place = analysis::Place::unknown;
  analysis::Rule rule = {};
  /// As in analysis::Finding.
  Words hosts = {};
  std::string device = {};
  /// The device with its model, bus id and serial number.
  std::string part = {};
  std::string evidence = {};
  std::string fix = {};
  /// What would settle it; empty if nothing is in doubt.
  std::string command = {};

  [[nodiscard]] bool belongs_to_no_host() const {
    using enum analysis::Place;
    return place != host && (place != unknown || hosts.empty() || state == analysis::State::faulty);
  }
};

/// A finding as the doctor lists it, for all devices and hosts that have it alike.
struct Diagnosis {
  analysis::Severity severity = {};
  analysis::Rule rule = {};
  std::string subject;
  std::string evidence;
  std::string fix;
  std::optional<double> gain = {};
  /// Whether it is one of the faults too.
  bool in_verdict = false;
  /// All of it in a few sentences that stand alone.
  std::string reply = {};
};

struct HostAnswer {
  std::string host;
  analysis::State state = {};
  /// Positions in Answer::faults.
  std::vector<std::size_t> reasons = {};
};

/// One thing that the user expected.
struct Expected {
  /// "inventory", "run", or a benchmark.
  std::string group;
  std::string subject;
  /// Empty if all was met.
  Words unmet = {};
};

struct Answer {
  explicit Answer(const analysis::Verdict& verdict);

  [[nodiscard]] Words hosts_in(analysis::State wanted) const;
  /// As "gpupath check results/survey".
  [[nodiscard]] std::string command_on_run(const std::string& command) const;

  analysis::State state;
  Purpose purpose;
  /// The gravest first, with one for each rule and part.
  std::vector<Fault> faults;
  /// By severity, then by gain.
  std::vector<Diagnosis> findings;
  std::vector<HostAnswer> hosts;
  std::vector<Expected> checks;
  std::vector<Gap> unchecked;
  analysis::Aspects aspects;
  /// How many cases have a figure, and how many expectations are met and unmet.
  std::size_t measured;
  std::size_t met;
  std::size_t unmet;
  /// The first, and each of retests.
  unsigned rounds = 1;
  /// Whether any figure came from a simulated GPU.
  bool simulated;
  /// Whether the hosts are Kubernetes nodes.
  bool on_kubernetes;
  /// As in Summary.
  std::string directory;
};

/// One finding on its own.
Fault fault_of(const analysis::Verdict& verdict, const analysis::Finding& finding);

}  // namespace gpupath::report
