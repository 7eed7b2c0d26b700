#include "report/document/document.hpp"

#include <cmath>

namespace gpupath::report {

HeatMap HeatMap::coarser(std::size_t step) const {
  HeatMap map{unit, lower_is_better};
  for (std::size_t first = 0; first < names.size(); first += step) {
    const auto last = std::min(first + step, names.size()) - 1;
    map.names.push_back(first == last ? names[first] : names[first] + " to " + names[last]);
  }
  map.values.assign(map.names.size() * map.names.size(), NAN);
  for (std::size_t i = 0; i < values.size(); ++i) {
    auto& worst = map.values[i / names.size() / step * map.names.size() + i % names.size() / step];
    const bool any_failed = worst == failed || values[i] == failed;
    worst = any_failed        ? failed
            : lower_is_better ? std::fmax(worst, values[i])
                              : std::fmin(worst, values[i]);
  }
  return map;
}

}  // namespace gpupath::report
