# Which node, NIC or link is slow? Every host with every other, rail by rail.
# On a very large cluster, --set rounds=16 measures a sample in which every host takes part.
name: all-pairs
sampling: {precision: 1%, max_time: 250ms}
tests:
  - benchmark: bw
    pattern: all-pairs
    size: 1MiB
