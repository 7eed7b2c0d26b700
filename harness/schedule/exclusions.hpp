// Which hosts, GPUs and curves a run has given up on, so that they stop costing it time.
#pragma once

#include <map>
#include <set>

#include "model/case.hpp"
#include "model/reason.hpp"

namespace gpupath::schedule {

class Exclusions {
 public:
  /// How many cases in a row must hang or crash.
  static constexpr std::size_t patience = 3;

  void leave_out(const std::string& host, const std::string& why) { hosts_out_.emplace(host, why); }
  void leave_out_gpu(const std::string& host, unsigned gpu) { gpus_out_.emplace(host, gpu); }

  void succeeded(const Case& subject);
  /// It hung or crashed.
  void lost(const Case& subject);

  [[nodiscard]] bool is_out(const std::string& host) const { return hosts_out_.contains(host); }
  [[nodiscard]] bool is_out(const std::string& host, unsigned gpu) const {
    return gpus_out_.contains({host, gpu});
  }
  /// Why the case is not tried; empty if it is.
  [[nodiscard]] Reason obstacle(const Case& subject) const;

 private:
  std::map<std::string, std::string> hosts_out_;
  std::set<std::pair<std::string, unsigned>> gpus_out_;
  /// Those that have exchanged data with another.
  std::set<std::string> proven_;
  /// Since a host's last success: the partners that it was lost with, and its losses alone.
  std::map<std::string, std::set<std::string>> lost_with_;
  std::map<std::string, std::size_t> lost_alone_;
  std::map<std::string, std::size_t> lost_in_series_;
};

}  // namespace gpupath::schedule
