// Which hosts of one launch cannot reach each other, so that their later cases cost no time.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/case.hpp"
#include "model/reason.hpp"

namespace gpupath::schedule {

class Reachability {
 public:
  void reached(const std::string& host) { proven_.insert(host); }
  /// A rank that is killed or stopped also fails a first message, so it takes a second failure
  /// with one of the hosts to show that a pair is cut.
  void doubt(const std::string& first, const std::string& second) {
    doubted_.insert({first, second});
  }
  [[nodiscard]] bool is_doubted(const std::string& first, const std::string& second) const {
    return doubted_.contains(first) || doubted_.contains(second);
  }
  /// `hosts` is how many the launch has. Returns whether this is news.
  bool failed(const std::string& first, const std::string& second, const std::string& why,
              std::size_t hosts);

  /// It reaches no other host, or fails with several that reach others.
  [[nodiscard]] bool is_cut_off(const std::string& host) const { return cut_off_.contains(host); }
  /// So many pairs failed, and none worked, that trying the rest would be a waste.
  [[nodiscard]] bool is_hopeless() const { return proven_.empty() && pairs_.size() >= 6; }
  /// Why the case cannot run; empty if it may.
  [[nodiscard]] Reason obstacle(const Case& subject) const;
  /// By positions in `hosts`.
  [[nodiscard]] std::vector<Link> among(const Words& hosts) const;

 private:
  std::map<std::pair<std::string, std::string>, std::string> pairs_;
  std::map<std::string, Words> partners_;
  std::set<std::string> proven_;
  std::set<std::string> doubted_;
  std::set<std::string> cut_off_;
};

}  // namespace gpupath::schedule
