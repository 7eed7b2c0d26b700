# Accepting a cluster: every node alone, all rails at once, all pairs, and a soak.
name: acceptance
sampling: {precision: 1%, max_time: 200ms}
tests:
  - benchmark: memcpy
    direction: [h2d, d2h]
    gpus: [each, all]
    size: 32MiB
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
  - benchmark: bw
    pattern: ring
    size: 1MiB
    duration: 5min
