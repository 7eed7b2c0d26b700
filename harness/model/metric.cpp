#include "model/metric.hpp"

namespace gpupath {

const MetricInfo& info_of(Metric metric) {
  static constexpr MetricInfo bandwidth{
      "GB/s",
      false,
      [](Bytes size, Seconds time) { return (size / time).gb_per_second(); },
      [](Bytes size, double figure) {
        return Seconds{static_cast<double>(size.count) / (figure * 1e9)};
      },
      "Bandwidth (MB/s)",
      "BW(MB/s)",
      1e3};
  static constexpr MetricInfo latency{
      "us",
      true,
      [](Bytes /*size*/, Seconds time) { return microseconds(time); },
      [](Bytes /*size*/, double figure) { return Seconds{figure / 1e6}; },
      "Avg Latency(us)",
      "Lat(us)",
      1};
  switch (metric) {
    case Metric::bandwidth: break;
    case Metric::latency: return latency;
  }
  return bandwidth;
}

std::string describe_interval(double figure, double low, double high) {
  return high > 100 * figure ? "unknown" : rounded(low) + " to " + rounded(high);
}

}  // namespace gpupath
