// nccl-tests' table, which existing scripts parse.
#pragma once

#include "model/records.hpp"

namespace gpupath::report {

/// What its header repeats of the command line.
struct NcclTestsRun {
  unsigned gpus = 1;
  Bytes smallest{32U << 20U};
  Bytes largest{32U << 20U};
  /// Sizes grow by the factor if it is above 1, and else by the step.
  Bytes step{1U << 20U};
  unsigned factor = 1;
  FixedCounts counts{1, 20};
  bool shows_check = true;
  /// How the times of the ranks become one.
  enum class Average { first, mean, least, most };
  Average average = Average::mean;
};

class NcclTestsTable {
 public:
  explicit NcclTestsTable(const NcclTestsRun& run) : run_(run) {}

  /// Takes the out-of-place and then the in-place measurement of each size, and returns the text
  /// that follows. Each must have a timing, or have failed with wrong data.
  std::string add(const Measurement& measurement);
  [[nodiscard]] std::string footer() const;

 private:
  [[nodiscard]] std::string header(const Measurement& first) const;

  NcclTestsRun run_;
  std::string program_;
  double total_ = 0;
  std::size_t count_ = 0;
  std::size_t wrong_ = 0;
};

}  // namespace gpupath::report
