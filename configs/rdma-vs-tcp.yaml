# What does RDMA gain over TCP, in bandwidth, latency and CPU time? Run with --hosts a,b.
name: rdma-vs-tcp
repeats: 3
sampling: {precision: 1%, max_time: 300ms}
transports:
  rdma:
  tcp:
tests:
  - benchmark: bw
    scope: inter-node
    size: {from: 64, to: 1MiB, factor: 4}
  # A rank that polls costs a whole core on any transport; sleeping shows the real cost.
  - benchmark: bw
    scope: inter-node
    wait: [poll, sleep]
    size: 4MiB
    duration: 3s
  - benchmark: latency
    scope: inter-node
    wait: [poll, sleep]
    size: 8
