# Every GPU of the first host over every one of its NICs. Run with --hosts a,b.
name: gpu-nic
sampling: {precision: 1%, max_time: 300ms}
tests:
  - benchmark: bw
    pattern: gpu-nic
    memory: D-H
    transport: rdma
    size: 4MiB
