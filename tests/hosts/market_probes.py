"""Probes of marketplaces: what a real host installs from each, and what it then loads.

A case has `files`, with a marketplace `shop` at their root and a plugin `kit` in it. `expect` has
`installs`, and the names that `loads`. With `later`, those files are written and the plugin is
updated first. In a batch each case has a folder, and `kit` and `shop` get the case's number.
"""

import json
import re
from pathlib import Path

from tests.hosts import harness, probes

NAMES = re.compile(r"kit|shop", re.IGNORECASE)


def read_cases():
    text = (Path(__file__).parent / "cases/marketplaces.jsonl").read_text()
    return [json.loads(line) for line in text.split("\n") if line]


def observe(host, cases):
    """By id, the host's verdict in the form of `expect`, and what it said when it refused."""
    batch = {"host": host, "files": {}, "markets": {}}
    for number, case in enumerate(cases):
        tag = f"{number}q"
        batch["files"] |= _tagged(case["files"], tag)
        batch["markets"][tag] = [_tagged_text(case.get("install", "kit@shop"), tag)]
        if "later" in case:
            batch["later"] = batch.get("later", {}) | _tagged(case["later"], tag)
    seen = harness.ask("observe_market", batch)
    assert not seen["fatal"], seen["warnings"]
    verdicts = {}
    for number, case in enumerate(cases):
        tag = f"{number}q"
        (name,) = batch["markets"][tag]
        names = [item["name"] for item in (*seen["agents"], *seen["skills"])]
        loads = sorted(n.replace(tag, "") for n in names if re.search(rf"(?<!\d){tag}", n))
        said = seen["refusals"].get(tag) or seen["refusals"].get(name, "")
        verdicts[case["id"]] = {"installs": name in seen["installed"], "loads": loads}, said
    return verdicts


def _tagged_text(text, tag):
    return NAMES.sub(rf"\g<0>{tag}", text)


def _tagged(files, tag):
    return {
        f"{tag}/{_tagged_text(path, tag)}": _tagged_text(v, tag) if isinstance(v, str) else v
        for path, v in files.items()
    }


def predicted(case):
    """The names that reaudit says the host will load."""
    return sorted(definition.name for definition in probes.live_definitions(case))
