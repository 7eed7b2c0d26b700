# Do several senders, or several rails, overrun one port? Name the receiver first:
# --hosts client,server1,server2
name: incast
transports:
  auto:
  # From the senders' second NIC too. The receiver may have only one: add, for its name,
  #   hosts: {client: {rails: 1}}
  two-rails: {rails: 2}
tests:
  - benchmark: bw
    pattern: incast
    size: 1MiB
    duration: 10s
