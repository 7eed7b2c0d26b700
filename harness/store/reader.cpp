#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>

#include "benchmarks/registry.hpp"
#include "config/secrets.hpp"
#include "fabric/variables.hpp"
#include "model/json/serialization.hpp"
#include "store/line_index.hpp"
#include "store/older_fields.hpp"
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
    if (version == 0 || version > FormatStamp::with_packed_pairs) {
      throw InputError(
          fmt::format("it has format version {}, which needs a newer gpupath", version));
    }
    auto info = decode<RunInfo>(text);
    complete_older_fields(info);
    // Earlier releases stored more.
    config::hide_secrets(info);
    return info;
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

               (measurement.status == Status::ok) == timing.has_value() &&
               (!timing || is_sound(*timing, participants)) &&
               measurement.placements.size() <= participants;
  sound = sound &&
          match(
              subject.kind, [](const LocalSettings& /*local*/) { return true; },
              [&](const MessageSettings& messages) {
                if (!timing && messages.links.empty() && measurement.paths.empty()) return true;
                const auto links = links_of(subject);
                return std::ranges::all_of(links,
                                           [&](Link link) {
                                             return std::max(link.from, link.to) < participants;
                                           }) &&
                       (measurement.paths.empty() || measurement.paths.size() == links.size());
              },
              [&](const CollectiveSettings& collective) {
                (void)benchmarks::collective_of(subject);
                return measurement.paths.size() <= 1 && (!timing || collective.bus_factor > 0);
              });
  if (!sound) throw InputError("its fields contradict each other");
  (void)benchmarks::copies_of(subject);  // It refuses a setting that the benchmark does not have.
}

struct IndexedFile {
  FileDescriptor file;
  std::vector<Line> lines;
  SharedParts shared;
  /// The lines that it had at the last --retry-failed.
  std::size_t retried = 0;
};

/// Reads ahead, since most lines follow the one before.
class LineSource {
 public:
  explicit LineSource(const FileDescriptor& file) : file_(file) {}

  std::string_view text_of(const Line& line) {
    if (line.offset < start_ || line.offset + line.length > start_ + block_.size()) {
      start_ = line.offset;
      block_.resize(std::max<std::size_t>(line.length, 1U << 14U));
      const auto count =
          ::pread(file_.number(), block_.data(), block_.size(), static_cast<off_t>(start_));
      block_.resize(count > 0 ? static_cast<std::size_t>(count) : 0);
      if (block_.size() < line.length) throw InputError("it cannot be read");
    }
    return std::string_view(block_).substr(line.offset - start_, line.length);
  }

 private:
  const FileDescriptor& file_;
  std::uint64_t start_ = 0;
  std::string block_;
};

void read_line(std::string_view text, const IndexedFile& source,
               std::span<const Measurement> earlier, Measurement& measurement) {
  if (is_packed(text)) {
    const auto packed = decode<PackedPair>(text);
    unpack_pair(packed, source.shared, measurement);
    complete_older_fields(measurement);
    if (case_id(measurement.subject) != packed.case_id)
      throw InputError(
          "shared.jsonl gives it other hosts or another test than its case_id, and may be another "
          "run's");
  } else {
    measurement = decode<Measurement>(text);
    fabric::hide_values(measurement);
    complete_older_fields(measurement);
  }
  require_consistent(measurement);
  // Only a failure is ever measured again.
  if (const auto same = std::ranges::find(earlier, measurement.repeat, &Measurement::repeat);
      same != earlier.end()) {
    if (same->status != Status::failed)
      throw InputError("it repeats an earlier line's case and repeat");
    measurement.follows_corruption =
        same->follows_corruption || same->reason.cause == Cause::corrupt_data;
  }
  if (!earlier.empty() && case_id(earlier.front().subject) != case_id(measurement.subject))
    throw InputError("its case_id is another case's");
}

/// No plan holds a retest, so nothing replaces a failed one. The blame asks anew for what it needs.
bool is_void_after_retry(const Measurement& measurement) {
  return measurement.status == Status::failed && is_retest(measurement.subject) &&
         measurement.reason.cause != Cause::corrupt_data;
}

Words read_cases(const std::shared_ptr<const IndexedFile>& source, std::span<const Line> lines,
                 const Run::Visitor& visit) {
  Words damage;
  std::vector<Measurement> repeats;
  LineSource texts(source->file);
  Measurement measurement;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    try {
      read_line(texts.text_of(lines[i]), *source, repeats, measurement);
      if (lines[i].number > source->retried || !is_void_after_retry(measurement)) {
        std::erase_if(repeats,
                      [&](const Measurement& each) { return each.repeat == measurement.repeat; });
        std::swap(repeats.emplace_back(), measurement);
      }
    } catch (const InputError& error) {
      damage.push_back(fmt::format("line {} of measurements.jsonl is left out: {}", lines[i].number,
                                   lines[i].ended ? error.what() : "it is cut short"));
    }
    if (repeats.empty() || (i + 1 < lines.size() && lines[i + 1].first == lines[i].first)) continue;
    visit(repeats);
    // For its memory.
    std::swap(repeats.back(), measurement);
    repeats.clear();
  }
  return damage;
}

std::vector<Run::Part> parts_of(const fs::path& path) {
  const auto source = std::make_shared<IndexedFile>();
  source->file = FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source->file.is_open())
    throw InputError(fmt::format("cannot read {}: {}", quote(path.string()), errno_text()));
  source->lines = index_by_case(source->file);
  // After the lines, so that it has all that they name while a run still writes.
  source->shared = read_shared_parts(path.parent_path());
  std::ifstream(path.parent_path() / retried_file) >> source->retried;
  // Enough parts to keep all cores at work. Each learns the hosts anew, so they are not smaller.
  const auto part_size = std::clamp<std::size_t>(source->lines.size() / 32, 8192, 32768);
  std::vector<Run::Part> parts;
  for (std::span<const Line> rest = source->lines; !rest.empty();) {
    auto count = std::min(rest.size(), part_size);
    while (count < rest.size() && rest[count].first == rest[count - 1].first) ++count;
    parts.emplace_back(
        std::bind_front(read_cases, source, std::exchange(rest, rest.subspan(count)).first(count)));
  }
  return parts;
}

}  // namespace

std::string read_start(const fs::path& directory) {
  std::string head(1U << 12U, '\0');
  std::ifstream(directory / "run.json").read(head.data(), std::ssize(head));
  constexpr std::string_view key = R"("started":")";
  const auto at = head.find(key);
  return at == std::string::npos ? read_info(directory).started
                                 : split(head.substr(at + key.size()), '"').front();
}

Run read_run(const fs::path& directory) {
  return {read_info(directory), std::bind_front(parts_of, directory / "measurements.jsonl"),
          directory.string()};
}

}  // namespace gpupath::store
