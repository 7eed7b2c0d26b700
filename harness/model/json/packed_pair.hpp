// Format 2's short form of a measured pair of an all-pairs test. What many pairs have in common is
// stored once, and a pair names it by its id. docs/results.md has the fields.
#pragma once

#include <unordered_map>

#include "model/records.hpp"

namespace gpupath {

/// One of the two is present.
struct SharedPart {
  struct End {
    Participant participant;
    /// With each counter that it read, at zero.
    Placement placement;
  };

  std::size_t id = 0;
  /// Without its ends, and without what was timed.
  std::optional<Measurement> test = {};
  std::optional<End> end = {};
};

/// By id.
using SharedParts = std::unordered_map<std::size_t, SharedPart>;

struct PackedPair {
  std::string case_id;
  unsigned repeat = 0;
  Status status = Status::ok;
  std::string time;
  /// The ids of the test, the sender and the receiver.
  std::vector<std::size_t> shared;
  /// The times below are whole multiples of 10^unit seconds.
  int unit = 0;
  /// The first, and then each one's distance from the one before.
  std::vector<std::int64_t> samples;
  /// The operations, their time, and that of the longest.
  std::vector<std::int64_t> totals;
  /// The first bucket, and then each one's count; -n stands for n empty ones.
  std::vector<std::int64_t> buckets;
  /// For each end: microseconds of user and system time, bytes sent and received, and its counters.
  std::vector<std::uint64_t> counts;
  /// For each end: its CpuWaits, with times in milliseconds. Earlier releases stored none.
  std::vector<std::uint64_t> waits;
};

/// Whether the short form holds all of it, with times to five digits.
bool can_pack(const Measurement& measurement);

/// `id_of` gives the id of a shared part.
PackedPair pack_pair(const Measurement& measurement,
                     const std::function<std::size_t(SharedPart)>& id_of);

/// Reuses the memory of `measurement`. Throws InputError.
void unpack_pair(const PackedPair& packed, const SharedParts& shared, Measurement& measurement);

}  // namespace gpupath
