# Why do copies collapse when every GPU and the CPUs are busy? Takes about ten minutes on ten GPUs.
name: memcpy-contention
tests:
  # How the total grows with the number of GPUs.
  - benchmark: memcpy
    direction: [h2d, d2h]
    host_memory: [pinned, pageable]
    gpus: [each, sweep]
    fill: [packed, spread]
    size: &size 21MB

  # Which GPUs share an uplink.
  - benchmark: memcpy
    direction: [h2d, d2h]
    gpus: [each, pairs]
    size: *size

  # What the far socket's memory costs.
  - benchmark: memcpy
    direction: d2h
    host_memory: [pinned, pageable]
    numa: [remote, interleaved]
    gpus: [each, all]
    size: *size

  # Under load, with two workers for each hardware thread. Stalls need time to show.
  - benchmark: memcpy
    direction: d2h
    host_memory: [pinned, pageable]
    gpus: all
    load: {kind: [cpu, memory, churn], threads: 2x}
    size: *size
    duration: 5s

  # The same load kept off the copying cores: what remains is the cost of memory bandwidth.
  - benchmark: memcpy
    direction: d2h
    host_memory: [pinned, pageable]
    gpus: all
    load: {kind: [cpu, memory], placement: apart}
    size: *size
    duration: 5s

  # As an application does it: two threads for each GPU, in one process or in several.
  - benchmark: memcpy
    direction: d2h
    host_memory: [pinned, pageable]
    gpus: all
    threads: 2
    processes: [per-gpu, one]
    size: *size
    duration: 5s

  # The limit that pageable copies meet.
  - benchmark: host-memory
    kernel: copy
