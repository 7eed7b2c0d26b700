# Host-device copies: each GPU alone, then 1 to N at once.
name: memcpy-sweep
tests:
  - benchmark: memcpy
    direction: [h2d, d2h]
    host_memory: [pinned, pageable]
    gpus: [each, sweep]
    size: 32MiB
