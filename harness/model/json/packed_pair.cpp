#include "model/json/packed_pair.hpp"

#include <algorithm>
#include <cmath>

namespace gpupath {
namespace {

constexpr std::size_t cpu_counts = 4;
/// Far beyond any real value, and far from overflow.
constexpr std::int64_t largest_packed = std::int64_t{1} << 53U;

void require_packed(bool sound) {
  if (!sound) throw InputError("its fields contradict each other");
}

std::vector<std::int64_t> pack_buckets(const Histogram& histogram) {
  int next = histogram.buckets.begin()->first;
  std::vector<std::int64_t> packed{next};
  for (const auto& [bucket, count] : histogram.buckets) {
    if (bucket > next) packed.push_back(next - bucket);
    packed.push_back(static_cast<std::int64_t>(count));
    next = bucket + 1;
  }
  return packed;
}

void unpack_buckets(std::span<const std::int64_t> packed, Histogram& histogram) {
  constexpr std::int64_t most = 1 << 20;
  require_packed(!packed.empty());
  auto bucket = packed.front();
  for (const auto count : packed.subspan(1)) {
    require_packed(bucket > -most && bucket < most && count > -most);
    if (count > 0) histogram.buckets.emplace_back(bucket, count);
    bucket += count < 0 ? -count : 1;
  }
}

/// Moves its figures to `counts`.
void pack_counts(Placement& placement, std::vector<std::uint64_t>& counts) {
  const auto use = std::exchange(placement.cpu_use, std::nullopt).value();
  for (const auto time : {use.user, use.system})
    counts.push_back(static_cast<std::uint64_t>(std::llround(microseconds(time))));
  counts.insert(counts.end(), {use.sent.count, use.received.count});
  for (auto& device : placement.counters) {
    for (auto& counter : device.second) counts.push_back(std::exchange(counter.second, 0));
  }
}

void unpack_counts(std::span<const std::uint64_t>& counts, Placement& placement) {
  require_packed(counts.size() >= cpu_counts);
  const auto time = [&](std::size_t i) { return Seconds{static_cast<double>(counts[i]) / 1e6}; };
  placement.cpu_use = {time(0), time(1), {counts[2]}, {counts[3]}};
  auto used = cpu_counts;
  for (auto& device : placement.counters) {
    require_packed(counts.size() >= used + device.second.size());
    for (auto& counter : device.second) counter.second = counts[used++];
  }
  counts = counts.subspan(used);
}

constexpr std::array waiting_times{&CpuWaits::elapsed, &CpuWaits::run_queue, &CpuWaits::steal,
                                   &CpuWaits::throttled};
constexpr std::size_t wait_counts = waiting_times.size() + 1;

void pack_waits(const CpuWaits& waits, std::vector<std::uint64_t>& counts) {
  for (const auto time : waiting_times)
    counts.push_back(static_cast<std::uint64_t>(std::llround((waits.*time).count() * 1e3)));
  counts.push_back(waits.involuntary_switches);
}

CpuWaits unpack_waits(std::span<const std::uint64_t> counts) {
  CpuWaits waits{.involuntary_switches = counts.back()};
  for (std::size_t i = 0; i < waiting_times.size(); ++i)
    waits.*waiting_times.at(i) = Seconds{static_cast<double>(counts[i]) / 1e3};
  return waits;
}

void unpack_timing(const PackedPair& packed, Timing& timing) {
  require_packed(packed.totals.size() == 3);
  const double per_second = std::pow(10.0, -static_cast<double>(packed.unit));
  const auto time = [&](std::int64_t units) {
    return Seconds{static_cast<double>(units) / per_second};
  };
  std::int64_t sample = 0;
  for (const auto step : packed.samples) {
    require_packed(step > -largest_packed && step < largest_packed && sample >= 0 &&
                   sample < largest_packed);
    timing.samples.push_back(time(sample += step));
  }
  timing.operations = static_cast<double>(packed.totals[0]);
  timing.total = time(packed.totals[1]);
  timing.single_operations.longest = time(packed.totals[2]);
  unpack_buckets(packed.buckets, timing.single_operations);
}

}  // namespace

bool can_pack(const Measurement& measurement) {
  const auto& timing = measurement.timing;
  const auto has_cpu_use = [](const Placement& each) { return each.cpu_use.has_value(); };
  return pattern_of(measurement.subject) == Pattern::all_pairs && timing &&
         measurement.subject.participants.size() == 2 && measurement.placements.size() == 2 &&
         std::ranges::all_of(measurement.placements, has_cpu_use) && !timing->samples.empty() &&
         std::ranges::min(timing->samples) > Seconds{} && timing->sample_ends.empty() &&
         timing->flows.empty() && timing->operations == std::round(timing->operations) &&
         !timing->single_operations.buckets.empty();
}

PackedPair pack_pair(const Measurement& measurement,
                     const std::function<std::size_t(SharedPart)>& id_of) {
  const auto& timing = measurement.timing.value();
  PackedPair packed;
  packed.case_id = case_id(measurement.subject);
  packed.repeat = measurement.repeat;
  packed.time = measurement.time;
  constexpr int digits_after_first = 4;
  packed.unit = static_cast<int>(std::floor(std::log10(std::ranges::min(timing.samples).count()))) -
                digits_after_first;
  const auto units = [per_second = std::pow(10.0, -packed.unit)](Seconds time) -> std::int64_t {
    return std::llround(time.count() * per_second);
  };
  std::int64_t previous = 0;
  for (const auto sample : timing.samples) {
    packed.samples.push_back(units(sample) - previous);
    previous = units(sample);
  }
  packed.totals = {std::llround(timing.operations), units(timing.total),
                   units(timing.single_operations.longest)};
  packed.buckets = pack_buckets(timing.single_operations);

  auto test = measurement;
  auto participants = std::exchange(test.subject.participants, {});
  auto placements = std::exchange(test.placements, {});
  test.repeat = 0;
  test.time.clear();
  test.timing->samples.clear();
  test.timing->single_operations = {};
  test.timing->operations = 0;
  test.timing->total = {};
  packed.shared = {id_of({.test = std::move(test)})};
  const bool has_waits = placements[0].cpu_waits && placements[1].cpu_waits;
  for (std::size_t role = 0; role < placements.size(); ++role) {
    pack_counts(placements[role], packed.counts);
    if (has_waits) pack_waits(*std::exchange(placements[role].cpu_waits, {}), packed.waits);
    packed.shared.push_back(id_of(
        {.end = SharedPart::End{std::move(participants[role]), std::move(placements[role])}}));
  }
  return packed;
}

void unpack_pair(const PackedPair& packed, const SharedParts& shared, Measurement& measurement) {
  require_packed(packed.shared.size() == 3 &&
                 (packed.waits.empty() || packed.waits.size() == 2 * wait_counts));
  const auto part = [&](std::size_t position) -> const SharedPart& {
    const auto found = shared.find(packed.shared[position]);
    if (found == shared.end())
      throw InputError("shared.jsonl lacks its part " + std::to_string(packed.shared[position]));
    return found->second;
  };
  const auto& test = part(0).test;
  require_packed(test && test->timing);
  auto placements = std::move(measurement.placements);
  measurement = *test;
  measurement.repeat = packed.repeat;
  measurement.status = packed.status;
  measurement.time = packed.time;
  unpack_timing(packed, *measurement.timing);
  placements.resize(2);
  std::span counts(packed.counts);
  for (std::size_t role = 0; role < placements.size(); ++role) {
    const auto& end = part(1 + role).end;
    require_packed(end.has_value());
    measurement.subject.participants.push_back(end->participant);
    unpack_counts(counts, placements[role] = end->placement);
    if (!packed.waits.empty())
      placements[role].cpu_waits =
          unpack_waits(std::span(packed.waits).subspan(role * wait_counts, wait_counts));
  }
  require_packed(counts.empty());
  measurement.placements = std::move(placements);
}

}  // namespace gpupath
