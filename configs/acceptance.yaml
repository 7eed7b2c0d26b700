# Accepting a cluster: every node alone, all rails at once, all pairs, and a soak.
# Put in your own figures: the exit status, and `gpupath check`, then say which nodes to drain.
name: acceptance
# expect: {gpus: 8, nics: 8, gpu_link_width: 16, nic_link_width: 16}
sampling: {precision: 1%, max_time: 200ms}
tests:
  - benchmark: memcpy
    direction: [h2d, d2h]
    gpus: [each, all]
    size: 32MiB
    # expect: {min_bandwidth: 20GB/s, no_new_errors: true}
  - benchmark: peer
    pattern: one-to-all
    size: 64MiB
  - benchmark: host-memory
    kernel: triad
    threads: all
  - benchmark: bw
    pattern: bisection
    memory: [H-H, D-D]
    size: 1MiB
    sampling: {max_time: 2s}
  - benchmark: bw
    pattern: all-pairs
    size: 1MiB
    # expect: {min_share_of_ceiling: 85%, path: rdma, no_new_errors: true}
  - benchmark: bw
    pattern: ring
    size: 1MiB
    duration: 5min
