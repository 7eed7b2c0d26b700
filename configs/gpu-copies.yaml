# What does each GPU's link give at each size, from pinned and from pageable memory?
name: gpu-copies
repeats: 3
sampling: {precision: 1%, max_time: 200ms}
tests:
  - benchmark: memcpy
    direction: [h2d, d2h]
    host_memory: [pinned, pageable]
    gpus: each
    size: {from: 4KiB, to: 256MiB, factor: 4}
