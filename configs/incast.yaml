# Do several senders, or several rails, overrun one port? Name the receiver first:
# --hosts client,server1,server2
name: incast
transports:
  auto:
  more: {rails: [2, 4]} # A host with fewer NICs uses what it has.
tests:
  - benchmark: bw
    pattern: incast
    size: 1MiB
    duration: 10s
