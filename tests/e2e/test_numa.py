"""On two NUMA nodes of a real kernel, in the virtual machine."""

from conftest import DRIVER, rig_vm


def test_pages_lie_where_each_case_put_them(user):
    if DRIVER:
        user.simulate(gpus=1)
    user.run(
        "timeout: 3min\n"
        "tests:\n"
        "- {benchmark: host-memory, kernel: copy, threads: 2, size: 32MiB,"
        " numa: [local, remote, interleaved]}\n"
        "- {benchmark: memcpy, direction: h2d, host_memory: [pinned, pageable], size: 8MiB,"
        " numa: [0, 1, interleaved]}\n",
        under=rig_vm(),
    )
    found = {"host-memory": [], "memcpy": []}
    for case in user.cases():
        if case["status"] == "ok":
            (where,) = case["placements"]
            found[case["benchmark"]].append((case["numa"], where["cpus"], where["page_numa"]))
    assert found["host-memory"] == [
        ("local", [0, 1], [0]),
        ("local", [2, 3], [1]),
        ("remote", [0, 1], [1]),
        ("remote", [2, 3], [0]),
        ("interleaved", [0, 1], [0, 1]),
        ("interleaved", [2, 3], [0, 1]),
    ]
    sides = [("0", [0]), ("1", [1]), ("interleaved", [0, 1])] * 2 if DRIVER else []
    assert [(side, pages) for side, _, pages in found["memcpy"]] == sides
