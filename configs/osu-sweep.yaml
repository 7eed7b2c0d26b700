# OSU's three point-to-point tests at every size, for each kind of memory.
# Inside this machine, or between hosts with --hosts a,b.
name: osu-sweep
sampling: {precision: 1%, max_time: 500ms}
tests:
  - benchmark: [bw, bibw, latency]
    memory: [H-H, D-D, D-H, H-D]
    size: {from: 1, to: 4MiB}
