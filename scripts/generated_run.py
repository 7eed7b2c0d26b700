"""A GENERATED all-pairs run, for checks of scale. Its figures mean nothing.

It is one real TCP measurement of this machine, cut to the 12 samples at which a quiet link stops,
and copied to every pair of hosts.
"""

import json
import tempfile
from pathlib import Path
from typing import Any

from side_by_side import ROOT, output_of


def eight_gpu_node(path: Path) -> None:
    """The fixture, with each of its four GPUs doubled."""
    lines = []
    for line in (ROOT / "tests/fixtures/two-socket.xml").read_text().splitlines():
        lines.append(line)
        if "[10de:" in line:
            lines.append(line.replace(':00.0"', ':00.1"').replace('gp_index="', 'gp_index="9'))
    path.write_text("\n".join(lines))


def measure_once(gpupath: str) -> tuple[Any, Any]:
    """Its run.json, and its one measurement."""
    with tempfile.TemporaryDirectory() as name:
        test = "tests=[{benchmark: bw, transport: tcp, size: 1MiB, window: 4}]"
        output_of([gpupath, "run", "-o", name, "--set", test])
        run, line = (Path(name, file).read_text() for file in ("run.json", "measurements.jsonl"))
    return json.loads(run), json.loads(line)


def fill(text: str, end: int, host: int) -> str:
    text = text.replace(f'"RANK{end}"', str(host)).replace(f"RANK{end}", str(host))
    return text.replace(f"HOST{end}", f"node{host:04}")


def generate(gpupath: str, directory: Path, nodes: int, slow_host: int) -> None:
    """`slow_host` receives at half the rate."""
    run, line = measure_once(gpupath)
    cluster = run["cluster"]
    cluster["hosts"] = [{"name": f"node{i:04}", "topology": 0} for i in range(nodes)]
    cluster["ranks"] = [cluster["ranks"][0] | {"node": i} for i in range(nodes)]
    run |= {"label": "GENERATED", "planned_measurements": nodes * (nodes - 1)}
    directory.mkdir()
    (directory / "run.json").write_text(json.dumps(run))

    line["case_id"] = "bw/H-H/tcp/inter-node/pattern=all-pairs/HOST0:RANK0/HOST1:RANK1/1048576"
    line["case"]["pair"] |= {"scope": "inter-node", "pattern": "all-pairs"}
    for end in (0, 1):
        line["case"]["participants"][end] |= {"host": f"HOST{end}", "rank": f"RANK{end}"}
        line["placements"][end]["hostname"] = f"HOST{end}"
    samples = line["timing"]["sample_seconds"][:12]
    templates = []
    for slowness in (1, 2):
        line["timing"]["sample_seconds"] = [slowness * each for each in samples]
        templates.append(json.dumps(line, separators=(",", ":")) + "\n")

    with open(directory / "measurements.jsonl", "w") as file:
        for source in range(nodes):
            halves = [fill(template, 0, source) for template in templates]
            others = (other for other in range(nodes) if other != source)
            file.writelines(fill(halves[other == slow_host], 1, other) for other in others)
