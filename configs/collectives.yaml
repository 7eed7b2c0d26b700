# Every collective over MPI and NCCL, then all-reduce in each node and on each rail.
# `--set library=nccl` leaves MPI out.
name: collectives
tests:
  - benchmark: [allreduce, allgather, reduce-scatter, alltoall, broadcast, reduce]
    library: [mpi, nccl]
    size: {from: 1KiB, to: 256MiB, factor: 8}
  - benchmark: barrier
    library: [mpi, nccl]
  # Large enough to be held against the ceiling. A slow node or rail stands out among the others.
  - benchmark: allreduce
    library: nccl
    group: [all, node, rail]
    size: 2GiB
