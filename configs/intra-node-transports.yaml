# The ways to move data between two ranks of one node, side by side.
name: intra-node-transports
repeats: 3
sampling: {precision: 1%, max_time: 500ms}
tests:
  - benchmark: [bw, latency]
    memory: H-H
    transport: [shm, tcp]
    scope: intra-node
    size: {from: 64, to: 4MiB, factor: 16}
  - benchmark: [bw, latency]
    memory: D-D
    transport: [auto, ipc, staged]
    scope: intra-node
    size: {from: 64, to: 4MiB, factor: 16}
