// What in a run makes its figures mean less, or something other, than they seem to.
#pragma once

#include <set>

#include "model/records.hpp"

namespace gpupath::analysis {

/// Each once, from what was read back and stored.
class Warnings {
 public:
  explicit Warnings(const RunInfo& info) : info_(info) {}

  /// The repeats of one case.
  void add(std::span<const Measurement> repeats);
  void merge(const Warnings& other) {
    stored_ += other.stored_;
    found_.insert(other.found_.begin(), other.found_.end());
  }
  [[nodiscard]] Words all() const;
  [[nodiscard]] std::size_t stored() const { return stored_; }
  [[nodiscard]] bool complete() const { return stored_ >= info_.planned; }

 private:
  const RunInfo& info_;
  std::size_t stored_ = 0;
  std::set<std::string> found_;
};

}  // namespace gpupath::analysis
