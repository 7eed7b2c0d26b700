// Medians and their 95% confidence intervals, on times. Rates are derived afterwards, because an
// average of rates overstates.
#pragma once

#include <optional>
#include <vector>

#include "core/units.hpp"

namespace gpupath {

struct Interval {
  Seconds low;
  Seconds high;
};

/// `times` must not be empty.
Seconds median(std::vector<Seconds> times);

/// From order statistics, so it assumes no distribution. No pair of them reaches 95% below six
/// values.
std::optional<Interval> median_interval(std::vector<Seconds> times);

/// Over one figure from each launch: `median_interval` from six launches, and below that
/// Student's t on the logarithms, which keeps both ends positive. One launch has none.
std::optional<Interval> launch_interval(const std::vector<Seconds>& times);

}  // namespace gpupath
