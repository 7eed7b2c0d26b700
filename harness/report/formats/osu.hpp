// OSU's text layout, which existing scripts parse.
#pragma once

#include <string>
#include <vector>

#include "model/records.hpp"

namespace gpupath::report {

/// What OSU's flags add to its text, and gpupath's --path.
struct OsuColumns {
  bool validation = false;
  std::vector<unsigned> percentiles;
  bool path = false;
  /// -f, for a collective.
  bool full = false;
  /// -R, for many pairs.
  bool message_rate = true;
  std::string datatype = "MPI_CHAR";
};

/// As OSU 7 prints it.
std::string osu_header(const Case& subject, bool simulated, const OsuColumns& columns);

/// By OSU's statistic: total bytes over total time. The measurement must have a timing.
std::string osu_row(const Measurement& measurement, const OsuColumns& columns);

}  // namespace gpupath::report
