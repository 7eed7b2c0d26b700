#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "core/serialization.hpp"
#include "store/line_index.hpp"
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

bool is_sound(const Timing& timing, std::size_t participants) {
  const auto positive = [](Seconds time) { return time.count() > 0; };
  return !timing.samples.empty() && std::ranges::all_of(timing.samples, positive) &&
         positive(timing.total) && timing.operations > 0 && timing.bytes_per_operation.count > 0 &&
         std::ranges::all_of(timing.flows, [&](auto& flow) { return flow.role < participants; }) &&
         (timing.sample_ends.empty() || timing.sample_ends.size() == timing.samples.size());
}

/// What analysis relies on.
void require_consistent(const Measurement& measurement) {
  const auto& subject = measurement.subject;
  const auto& timing = measurement.timing;
  const auto participants = subject.participants.size();
  bool sound = participants > 0 && subject.size.count > 0 &&
               subject.pair.has_value() != subject.local.has_value() &&
               (measurement.status == Status::ok) == timing.has_value() &&
               (!timing || is_sound(*timing, participants)) &&
               measurement.placements.size() <= participants;
  if (sound && subject.pair &&
      (timing || !subject.pair->links.empty() || !measurement.paths.empty())) {
    const auto links = links_of(subject);
    sound = std::ranges::all_of(
                links, [&](Link link) { return std::max(link.from, link.to) < participants; }) &&
            (measurement.paths.empty() || measurement.paths.size() == links.size());
  }
  if (!sound) throw InputError("its fields contradict each other");
}

struct Decoded {
  std::vector<Measurement> measurements;
  /// How many of them each case has.
  std::vector<std::size_t> counts;
  Words damage;
};

Decoded decode_lines(const FileDescriptor& file, std::span<const Line> lines) {
  Decoded decoded;
  decoded.measurements.reserve(lines.size());
  std::string text;
  for (const auto& line : lines) {
    if (line.number == line.first || decoded.counts.empty()) decoded.counts.push_back(0);
    text.resize(line.length);
    try {
      if (::pread(file.number(), text.data(), text.size(), static_cast<off_t>(line.offset)) !=
          std::ssize(text))
        throw InputError("it cannot be read");
      auto measurement = decode<Measurement>(text);
      require_consistent(measurement);
      const auto earlier = std::span(decoded.measurements).last(decoded.counts.back());
      if (std::ranges::count(earlier, measurement.repeat, &Measurement::repeat) > 0)
        throw InputError("it repeats an earlier line's case and repeat");
      if (!earlier.empty() && case_id(earlier.front().subject) != case_id(measurement.subject))
        throw InputError("its case_id is another case's");
      decoded.measurements.push_back(std::move(measurement));
      ++decoded.counts.back();
    } catch (const InputError& error) {
      decoded.damage.push_back(fmt::format("line {} of measurements.jsonl is left out: {}",
                                           line.number,
                                           line.ended ? error.what() : "it is cut short"));
    }
  }
  return decoded;
}

Words read_cases(const fs::path& path, const Run::Visitor& visit) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open())
    throw InputError(fmt::format("cannot read {}: {}", quote(path.string()), errno_text()));
  const auto index = index_by_case(file);
  std::span<const Line> rest = index;
  // The next block of whole cases is decoded while the visitor takes this one.
  const auto start_block = [&] {
    auto count = std::min<std::size_t>(rest.size(), 512);
    while (count < rest.size() && rest[count].number != rest[count].first) ++count;
    const auto lines = std::exchange(rest, rest.subspan(count)).first(count);
    return std::async(std::launch::async, decode_lines, std::cref(file), lines);
  };
  Words damage;
  for (auto coming = start_block(); coming.valid();) {
    const auto block = coming.get();
    if (!rest.empty()) coming = start_block();
    std::span<const Measurement> unseen = block.measurements;
    for (const auto count : block.counts) {
      if (count > 0) visit(std::exchange(unseen, unseen.subspan(count)).first(count));
    }
    constexpr std::size_t most_told = 20;
    for (const auto& line : block.damage) {
      if (damage.size() <= most_told)
        damage.push_back(damage.size() < most_told ? line : "more lines are left out");
    }
  }
  return damage;
}

}  // namespace

Run read_run(const fs::path& directory) {
  return {read_info(directory), std::bind_front(read_cases, directory / "measurements.jsonl")};
}

}  // namespace gpupath::store
