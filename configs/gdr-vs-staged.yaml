# What does GPUDirect RDMA gain at each size, and does UCX choose it? Run with --hosts a,b.
# Where only one host can do GDR, its D-H and H-D rows are the test.
name: gdr-vs-staged
repeats: 3
sampling: {precision: 1%, max_time: 300ms}
transports:
  auto:
  gdr:
  staged:
tests:
  - benchmark: [bw, latency]
    memory: [D-D, D-H, H-D, H-H]
    scope: inter-node
    size: {from: 1, to: 4MiB, factor: 4}
