// Every threshold that decides a verdict or a finding, with its reason. docs/thresholds.md is made
// from this file by scripts/list-thresholds. A share is a part of 1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/units.hpp"

namespace gpupath::policy {

// When a figure is slow

/// A part is slow under this share of what like parts reach. Healthy links differ by a few percent.
constexpr double slow_share = 0.9;
/// The same for a GPU against GPUs in other slots, and for a collective, whose routes differ.
constexpr double slow_share_across_slots = 0.85;
/// The same for what the CPU copies or reduces, which varies with where pages and threads lie.
constexpr double slow_share_of_cpu_work = 0.7;
/// The same for work that a GPU's clock limits. Healthy GPUs of one model differ by up to 14%, and
/// rare ones by 22%.
constexpr double slow_share_of_gpu_work = 0.75;
/// The same for a flow of a ring or a bisection. Such flows share uplinks unevenly.
constexpr double slow_share_of_flows = 0.5;
/// One pair of two normal hosts is slow only under this share. Among thousands, some are a little
/// slow.
constexpr double slow_share_of_links = 0.85;
/// A pair above this share of the usual figure shows that most hosts may be slow.
constexpr double fast_share = 1.2;
/// Smaller messages between hosts show the CPU more than the link, and drain no host.
constexpr Bytes small_message{64U << 10U};
/// From this size on, a transfer is bound by bandwidth, and wakes an idle GPU's link.
constexpr Bytes large_transfer{1U << 20U};
/// So many like parts are needed to say what is usual.
constexpr std::size_t fewest_like_parts = 3;
/// The first guess at the usual figure leaves out trials under this share of the better ones.
constexpr double first_guess_share = 0.8;

// When it is beyond the noise

/// The chance, in one test, that noise alone drains a healthy part.
constexpr double false_alarm = 0.001;
/// Figures that a healthy part shows with more than this chance are ordinary noise.
constexpr double ordinary_chance = 0.05;
/// Figures are taken to vary by at least this share, since a few can agree by chance.
constexpr double least_spread = 0.005;
/// A healthy part may always be slower than its like by their spread, up to this share.
constexpr double healthy_difference = 0.04;
/// From so many figures on, their median distance alone shows their spread.
constexpr std::size_t enough_for_a_spread = 24;
/// A few figures can lie close by chance, so their spread counts with one more that is off by this
/// share.
constexpr double assumed_spread = 0.04;
/// Under this share of the slowest normal figure, no estimate of the noise is needed.
constexpr double far_below_share = 0.5;
/// The CPU's work varies by launch. With fewer like parts than this, it takes several launches to
/// drain.
constexpr std::size_t many_like_parts = 8;

// When the blame is placed

/// One bad pair does not show which end is at fault. It takes so many partner hosts that work.
constexpr std::size_t fewest_partners = 2;
/// A part must be bad so many times as often as it is clearly normal.
constexpr std::size_t bad_for_each_normal = 3;
/// Chance does not make a host share an uplink with so many partner hosts, so it needs no retest
/// alone.
constexpr std::size_t partners_without_retest = 7;
/// A link is blamed only if each end has one bad pair, or so many normal ones for each.
constexpr std::size_t normal_for_each_bad_link = 9;
/// Below its ceiling, a part is drained if it is under this share of like parts that reach theirs.
constexpr double low_share_of_best = 0.75;
/// A copy over NVLink under this share of its ceiling needs no like part. No set-up slows it so.
constexpr double broken_nvlink_share = 0.1;

// Other work

/// Time lost to other work is taken to cost so many times as much, since a late rank stalls its
/// partner.
constexpr double cost_of_lost_time = 3;
/// Less lost time than this share is on every machine, and explains nothing.
constexpr double least_lost_share = 0.02;
/// Other work does not explain a part's best figure if so many of its trials, and a third of all,
/// reach it.
constexpr std::size_t fewest_same_figures = 4;
/// They must come within this share of it.
constexpr double same_figure_share = 0.95;
/// And the work must leave one of them so many times as much time as another.
constexpr double unlike_time_left = 1.3;
/// That one must have this share of its time, since a rank with less can be steadily slow.
constexpr double enough_time_left = 0.5;
/// A port may carry so many times a case's own bytes, for headers and acknowledgements.
constexpr double wire_overhead = 1.12;

// Retests

/// A slow part is measured in so many launches before it is drained.
constexpr std::size_t confirming_launches = 3;
/// The same for the CPU's work, whose launches can keep to a slow level for a while.
constexpr std::size_t confirming_launches_of_cpu_work = 5;
/// A burn-in has no retests. A part is in doubt if it slows in so many slices, and drained with one
/// more.
constexpr std::size_t fewest_slow_slices = 2;
/// No part is measured in more rounds than this.
constexpr std::size_t most_rounds_of_a_part = 20;
/// Nor in more than this while other work spoils every one.
constexpr std::size_t most_disturbed_rounds = 6;
/// A part that passed is measured again until noise cannot hide one at this share of the slow
/// limit.
constexpr double findable_share = 0.89;
/// The chance that it hides one all the same.
constexpr double missed_fault = 0.001;
/// Where figures vary by more than this share, no retests could show that, and none are taken for
/// it.
constexpr double widest_spread = 0.2;
/// A round of retests has so many trials of parts that passed, to show what is normal in its
/// launch.
constexpr std::size_t usual_controls = 4;
/// Where figures vary little and the hosts are too few for more at once, so many are enough.
constexpr std::size_t fewest_controls = 2;
/// Where figures vary by more than this share, a round has more controls and more partner hosts.
constexpr double quiet_spread = 0.02;
/// It then has up to so many controls, or for a large round a quarter of its trials.
constexpr std::size_t most_controls = 16;
/// And a host is retested with so many partners, as is one that was slow with many.
constexpr std::size_t partners_in_a_retest = 3;
/// Up to so many slow pairs are each retested alone.
constexpr std::size_t most_lone_pairs = 16;
/// More are retested at once, if they are under this share of all. Beyond it, a sample runs alone.
constexpr double stalled_share = 0.05;
/// No run has more rounds of retests than this.
constexpr unsigned most_rounds = 60;
/// Trials that run alone cost most. Slow pairs get so many for each host of the test.
constexpr std::size_t lone_trials_for_each_part = 4;

// Against earlier runs
/// In a virtual machine, messages between two CPUs of a host can be so many times faster or slower
/// in the next run, since the hypervisor moves those CPUs between near and far cores.
constexpr double hypervisor_reach = 4;
/// A cluster has a history from so many runs of it on.
constexpr std::size_t fewest_nights = 3;
/// The chance that noise alone makes the latest run of a history slower than before.
constexpr double false_fall = 0.005;
/// One night alone shows a fall only under this share. A short history hides how low a healthy
/// part can dip.
constexpr double slow_share_of_one_night = 0.9;
/// A figure that lost over this share of its time to other work is no part of a history.
constexpr double spoiling_share = 0.1;
/// What a part used to reach is the median of so many runs in a row, where it has as many.
constexpr std::size_t runs_of_a_level = 7;
/// A fall is sudden if one night has this share of it.
constexpr double sudden_share = 0.6;

// Against the ceiling

/// Above so many times its ceiling, a figure is `suspect`.
constexpr double above_ceiling = 1.03;
/// With data going both ways, normal is this share of one way's, since each carries the other's
/// requests.
constexpr double both_ways_share = 0.8;
/// Matrix products are normal from this share of what a GPU's highest clock allows. Its power limit
/// holds a healthy one at 50 to 85%.
constexpr double normal_share_of_arithmetic = 0.4;
/// A GPU's own memory is normal from this share of its bus. Healthy ones reach 70 to 89%.
constexpr double normal_share_of_gpu_memory = 0.6;
/// A smaller transfer is not rated.
constexpr Bytes smallest_rated{256U << 10U};
/// A copy or window that should be shorter has a fixed cost of over 3%. It is rated only if it took
/// this long, and is far below normal.
constexpr Seconds shortest_rated{300e-6};

// Signals

/// So many errors of one link in one case count against it. A healthy link has a stray one.
constexpr std::uint64_t many_link_errors = 10;
/// Links log up to so many AER errors as they train.
constexpr std::uint64_t routine_aer_errors = 100;
/// A port that went down so often is in doubt. It goes down once or twice as it is set up.
constexpr unsigned flaps_to_warn = 3;
/// A port that went down so often is faulty.
constexpr unsigned flaps_to_drain = 6;
/// A port whose link_downed grew by so many since earlier checks is faulty. A switch's reboot adds
/// one.
constexpr unsigned counted_flaps_to_drain = 3;
/// A health check remembers the growth of counters for so long.
constexpr Seconds history_length{86400};
/// Between checks, NVLinks are faulty with a serious error in each such time. Under load, one is
/// enough.
constexpr Seconds nvlink_error_interval{60};
/// So many CRC errors of a GPU's NVLinks in one case are a fault. The link corrects a few.
constexpr std::uint64_t many_nvlink_crc_errors = 100;
/// A GPU's memory is in doubt if ECC corrects so many errors in one case. A stray one is routine.
constexpr std::uint64_t many_corrected_errors = 10;
/// A GPU has no spare rows of memory beyond so many.
constexpr unsigned most_remapped_rows = 512;
/// A rail that is down or slow is a fault if the host has so many good ones for each. Half may be
/// uncabled by design.
constexpr std::size_t good_rails_for_each_bad = 3;
/// A guest's PCIe link may be built so from this share of what its card can do, as x8 for an L40S.
constexpr double least_guest_link_share = 0.5;
/// For so long after boot, ports and NVLinks may still be coming up, and the driver loading.
constexpr Seconds boot_grace{300};
/// A driver that has started its GPUs is hung if it is silent for so long.
constexpr Seconds warm_driver_patience{15};
/// The same for one that has not, as without persistence mode. It needs 30 s for eight GPUs.
constexpr Seconds cold_driver_patience{45};
/// A health check's case is hung if one of its phases takes so long. The longest takes a tenth of
/// that.
constexpr Seconds copy_patience{2};
/// A larger one has that time for each so many bytes, which the CPU must fill and check.
constexpr Bytes patient_size{64U << 20U};
/// Work inside a GPU has so many times that, since all GPUs do it at once.
constexpr double patience_of_gpu_work = 3;
/// A host has less memory than others under this share, since firmware keeps a little.
constexpr double same_memory_share = 0.97;
/// A GPU has less memory than expected under this share, since ECC and the driver keep some.
constexpr double same_gpu_memory_share = 0.88;
/// A better PCIe link matters if it is so many times as fast.
constexpr double least_link_gain = 1.02;
/// A PCIe link starves its NIC's port if a better one would be so many times as fast.
constexpr double starving_link_gain = 1.1;
/// Peer access is broken if it gives under this share of copies through the host.
constexpr double slow_peer_share = 0.5;
/// Copies one way are in doubt under this share of the other way's.
constexpr double asymmetric_share = 0.55;
/// A GPU beside others is in doubt under this share of what its known links allow.
constexpr double contended_share = 0.4;
/// Incast is the cause if many senders get under this share of what one does.
constexpr double incast_share = 0.8;
/// That is confirmed if they lose so many times as many packets.
constexpr std::uint64_t incast_loss_factor = 2;

// Advice, which changes no verdict

/// Congestion does damage if it makes a median so many times worse.
constexpr double congested_median = 2;
/// Or the slowest 1% so many times, which varies more.
constexpr double congested_tail = 10;
/// Incast is cleared if many senders keep this share.
constexpr double no_incast_share = 0.9;
/// A NIC's own PCIe link is too slow for it under this share of its port's rate.
constexpr double full_port_share = 0.95;
/// GPUs share an uplink if they could carry so many times its rate.
constexpr double oversubscription = 1.3;
/// A smaller BAR1 limits GPUDirect RDMA.
constexpr Bytes small_bar1{256U << 20U};
/// Smaller PCIe read requests cost bandwidth.
constexpr Bytes least_read_request{512};
/// A curve has a cliff where the next size gets under this share.
constexpr double cliff_share = 0.6;
/// The same for a collective, which changes its algorithm at several sizes.
constexpr double collective_cliff_share = 0.25;
/// Up to this size a cliff is usual, where a message no longer fits into the NIC's descriptor.
constexpr Bytes usual_dip{512};
/// A curve declines if it ends under this share of its peak.
constexpr double decline_share = 0.55;
/// Leaving the CPU's caches explains a decline down to this share.
constexpr double least_cache_share = 0.2;
/// A collective is slow under this share of its slowest link.
constexpr double collective_share_of_link = 0.5;
/// GPU memory is slow under this share of host memory over the same NICs.
constexpr double device_share_of_host = 0.65;
/// Pageable copies suffer under a load that leaves them this share, or when they take it of host
/// memory.
constexpr double pageable_share = 0.7;
/// A copy that stalls for less is not reported.
constexpr Seconds long_stall{0.05};
/// A smaller copy or collective does not fill its link.
constexpr Bytes large_copy{16'000'000};
/// Another tool's figure is normal from this share of a port's rate, or of a second tool's figure.
constexpr double pasted_normal_share = 0.85;
/// A collective between hosts is normal from this share of its ports' rates together.
constexpr double pasted_ports_share = 0.8;
/// Either is far too low under this share of a port's rate.
constexpr double pasted_low_share = 0.65;
/// A pasted collective is slow under this share of pasted messages.
constexpr double pasted_collective_share = 0.4;
/// A pasted collective is normal from this share of NVLink's rate, and far too low under half of
/// that.
constexpr double pasted_nvlink_share = 0.6;
/// RoCE ports are unequal if one host's carry so many times another's.
constexpr double unequal_ports = 4;

}  // namespace gpupath::policy
