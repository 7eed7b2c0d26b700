# Host memory bandwidth by thread count, and from each NUMA node to each. It needs no GPU.
name: host-memory
tests:
  - benchmark: host-memory
    kernel: [copy, triad]
    threads: sweep
  - benchmark: host-memory
    kernel: triad
    threads: all
    numa: each
