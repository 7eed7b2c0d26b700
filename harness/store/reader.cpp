#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "core/serialization.hpp"
#include "store/results_directory.hpp"

namespace gpupath::store {
namespace {

namespace fs = std::filesystem;

RunInfo read_info(const fs::path& directory) {
  const auto path = directory / "run.json";
  if (std::error_code error; !fs::exists(path, error)) {
    throw InputError(fmt::format("{} is not a results directory: it has no run.json",
                                 quote(directory.string())));
  }
  const auto text = read_text_file(path, "run description", Bytes{1U << 30U});
  try {
    const auto version = decode<FormatStamp>(text).format_version;
    if (version != FormatStamp{}.format_version) {
      throw InputError(
          fmt::format("it has format version {}, which needs a newer gpupath", version));
    }
    return decode<RunInfo>(text);
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read {}: {}", quote(path.string()), error.what()));
  }
}

/// What analysis relies on.
void require_consistent(const Measurement& measurement) {
  const auto& timing = measurement.timing;
  const auto participants = measurement.subject.participants.size();
  const auto positive = [](Seconds time) { return time.count() > 0; };
  if (participants == 0 || measurement.subject.size.count == 0 ||
      measurement.subject.pair.has_value() == measurement.subject.local.has_value() ||
      (measurement.status == Status::ok) != timing.has_value() ||
      (timing &&
       (timing->samples.empty() || !std::ranges::all_of(timing->samples, positive) ||
        !positive(timing->total) || timing->operations <= 0 ||
        timing->bytes_per_operation.count == 0 ||
        std::ranges::any_of(timing->flows, [&](auto& flow) { return flow.role >= participants; }) ||
        (!timing->sample_ends.empty() && timing->sample_ends.size() != timing->samples.size())))) {
    throw InputError("its fields contradict each other");
  }
}

}  // namespace

Run read_run(const fs::path& directory) {
  Run run{read_info(directory), {}, {}};
  const auto path = directory / "measurements.jsonl";
  std::ifstream file(path);
  if (!file)
    throw InputError(fmt::format("cannot read {}: {}", quote(path.string()), errno_text()));
  std::set<std::pair<std::string, unsigned>> seen;
  std::string line;
  for (std::size_t number = 1; std::getline(file, line); ++number) {
    if (trim(line).empty()) continue;
    try {
      auto measurement = decode<Measurement>(line);
      require_consistent(measurement);
      if (!seen.emplace(case_id(measurement.subject), measurement.repeat).second) {
        throw InputError("it repeats an earlier line's case and repeat");
      }
      run.measurements.push_back(std::move(measurement));
    } catch (const InputError& error) {
      run.damage.push_back(fmt::format("line {} of measurements.jsonl is left out: {}", number,
                                       file.eof() ? "it is cut short" : error.what()));
    }
  }
  return run;
}

}  // namespace gpupath::store
