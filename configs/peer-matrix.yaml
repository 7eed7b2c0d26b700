# Is peer access there, correct and fast, between every two GPUs?
name: peer-matrix
timeout: 20s # A pair that hangs costs this, and the time allowed for its size.
sampling: {max_time: 400ms}
tests:
  - benchmark: peer
    peer_access: [on, off]
    direction: [one-way, both]
    size: &size 64MiB
  - benchmark: peer
    access: read
    size: *size
  - benchmark: peer
    engine: sm
    access: [write, read]
    size: *size
  - benchmark: peer
    measure: latency
    peer_access: [on, off]
  - benchmark: peer
    measure: latency
    engine: sm
    access: read
  - benchmark: peer
    pattern: [one-to-all, all-to-one]
    size: *size
  - benchmark: peer
    pattern: local
