#include "analysis/verdict/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/figures/errors.hpp"

namespace gpupath::analysis {
namespace {

using Shortfalls = std::vector<Shortfall>;

void check_figure(const Reading& reading, const Expectation& expected, Shortfalls& found) {
  using enum Shortfall::Kind;
  const auto shown = [&] { return format_significant(reading.figure, 4); };
  if (const auto& least = expected.min_bandwidth; least && reading.figure < least->gb_per_second())
    found.push_back({figure, fmt::format("{} GB/s, under {:g}", shown(), least->gb_per_second())});
  if (const auto& most = expected.max_latency; most && reading.figure > microseconds(*most))
    found.push_back({figure, fmt::format("{} us, over {:g}", shown(), microseconds(*most))});
  const auto& least = expected.min_share_of_ceiling;
  if (!least) return;
  if (!reading.ceiling) return found.push_back({unknown, "its ceiling is unknown"});
  const double share = reading.figure / *reading.ceiling;
  if (share < *least) {
    found.push_back(
        {figure, fmt::format("{:.1f}% of its ceiling, under {:g}%", 100 * share, 100 * *least)});
  } else if (reading.rating == Rating::suspect) {
    found.push_back({unknown, fmt::format("{:.0f}% of its ceiling, which cannot be", 100 * share)});
  }
}

}  // namespace

Reading reading_of(const CaseResult& result) {
  Reading reading{result.figures->median};
  if (result.ceiling) {
    reading.ceiling = result.ceiling->rates.high / 1e9;
    reading.rating = result.ceiling->verdict;
  }
  if (!result.paths.empty()) {
    const auto [lowest, highest] = std::ranges::minmax_element(
        result.paths, {}, [](const ObservedPath& path) { return precedence(path.overall()); });
    reading.paths = {lowest->overall(), highest->overall()};
  }
  reading.errors = error_count(result);
  if (reading.errors > 0U) {
    const auto network = network_errors(result);
    auto replays = *reading.errors;
    for (const auto& entry : network) replays -= entry.second;
    Words kinds{describe_trouble(network), replays > 0 ? counted(replays, "PCIe replay") : ""};
    std::erase(kinds, "");
    reading.trouble = join(kinds, ", ");
  }
  return reading;
}

Reading reading_of(const PairCell& cell) {
  Reading reading{cell.figure(), {}, cell.rating, {cell.path, cell.path}};
  if (!std::isnan(cell.ceiling)) reading.ceiling = cell.ceiling;
  if (!std::isnan(cell.errors)) reading.errors = static_cast<std::uint64_t>(cell.errors);
  return reading;
}

std::vector<Shortfall> shortfalls_of(const Reading& reading, const Expectation& expected) {
  using enum Shortfall::Kind;
  Shortfalls found;
  check_figure(reading, expected, found);
  for (const auto wanted : expected.paths) {
    const auto* const other = std::ranges::find_if(reading.paths, [&](Path taken) {
      // Multi-node NVLink is CUDA IPC too.
      return taken != wanted && !(wanted == Path::ipc && taken == Path::mnnvl);
    });
    if (other != reading.paths.end())
      found.push_back({*other == Path::unknown ? unknown : path,
                       fmt::format("its path is {}, not {}", name_of(*other), name_of(wanted))});
  }
  if (expected.no_new_errors && !reading.errors)
    found.push_back({unknown, "its errors are unknown, since no counter could be read"});
  if (expected.no_new_errors && reading.errors > 0U)
    found.push_back({errors, reading.trouble.empty() ? counted(*reading.errors, "new error")
                                                     : reading.trouble});
  return found;
}

std::string describe_against_ceiling(const Reading& reading) {
  const double ceiling = reading.ceiling.value();
  return fmt::format("{} GB/s, {:.0f}% of its ceiling of {}", rounded(reading.figure),
                     100 * reading.figure / ceiling, rounded(ceiling));
}

std::string describe_against_peers(Metric metric, double figure, double usual) {
  return fmt::format("{}, {:.0f}% of the usual {}", rounded(metric, figure), 100 * figure / usual,
                     rounded(usual));
}

bool went_wrong(const CaseResult& result) {
  using enum Cause;
  return result.status == Status::failed &&
         std::ranges::count(std::array{not_started, host_left_out, gpu_left_out, curve_left_out},
                            result.reason.cause) == 0;
}

}  // namespace gpupath::analysis
