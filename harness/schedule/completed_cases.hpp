// Which cases a run has stored, so that none is measured twice.
#pragma once

#include <set>

#include "model/records.hpp"

namespace gpupath::schedule {

class CompletedCases {
 public:
  void add(const Measurement& measurement) {
    stored_.insert(key_of(measurement.subject, measurement.repeat));
  }
  [[nodiscard]] bool has(const Case& subject, unsigned repeat) const {
    return stored_.contains(key_of(subject, repeat));
  }

 private:
  static Fingerprint key_of(const Case& subject, unsigned repeat) {
    return fingerprint(case_id(subject) + "#" + std::to_string(repeat));
  }

  std::set<Fingerprint> stored_;
};

}  // namespace gpupath::schedule
