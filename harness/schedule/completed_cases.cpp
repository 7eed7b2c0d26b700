#include "schedule/completed_cases.hpp"

#include "base/statistics.hpp"

namespace gpupath::schedule {
namespace {

Fingerprint key_of(const Case& subject, unsigned repeat) {
  return fingerprint(case_id(subject) + "#" + std::to_string(repeat));
}

}  // namespace

void CompletedCases::add(const Measurement& measurement) {
  const auto& timing = measurement.timing;
  costs_[key_of(measurement.subject, measurement.repeat)] =
      timing
          ? median(timing->samples).count() / static_cast<double>(timing->bytes_per_operation.count)
          : 0;
}

bool CompletedCases::has(const Case& subject, unsigned repeat) const {
  return costs_.contains(key_of(subject, repeat));
}

std::optional<double> CompletedCases::cost(const Case& subject, unsigned repeat) const {
  const auto found = costs_.find(key_of(subject, repeat));
  return found != costs_.end() && found->second > 0 ? std::optional(found->second) : std::nullopt;
}

}  // namespace gpupath::schedule
