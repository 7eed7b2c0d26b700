// Which cases a run has stored, so that none is measured twice and slow pairs can be picked out.
#pragma once

#include <map>
#include <optional>

#include "model/records.hpp"

namespace gpupath::schedule {

class CompletedCases {
 public:
  void add(const Measurement& measurement);

  [[nodiscard]] bool has(const Case& subject, unsigned repeat) const;
  /// The median time for one byte; nothing if the case has no figure.
  [[nodiscard]] std::optional<double> cost(const Case& subject, unsigned repeat) const;

 private:
  /// 0 for no figure.
  std::map<Fingerprint, double> costs_;
};

}  // namespace gpupath::schedule
