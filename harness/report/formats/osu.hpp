// OSU's text layout, which existing scripts parse.
#pragma once

#include <string>
#include <vector>

#include "model/records.hpp"

namespace gpupath::report {

/// The columns that OSU's -c and -z add, and gpupath's --path.
struct OsuColumns {
  bool validation = false;
  std::vector<unsigned> percentiles;
  bool path = false;
};

/// Four lines, as OSU 7 prints.
std::string osu_header(const Case& subject, bool simulated, const OsuColumns& columns);

/// By OSU's statistic: total bytes over total time. The measurement must have a timing.
std::string osu_row(const Measurement& measurement, const OsuColumns& columns);

}  // namespace gpupath::report
