"""Runs the r_code of each case in R, and looks for Yates's numbers among those that R prints.

    check.py YATES [PREFIX]

A case's `expect` picks the fields to look for. In `cases.json` here, "*" picks every number below it.
"""

import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
REFERENCE = HERE.parent / "reference"
# R's scripts do not count rows or raise our warnings.
NOT_FROM_R = {"rows", "warnings", "reasons"}
# Nor do they make a design: they evaluate its runs.
NOT_FROM_R |= {"runs", "resolution", "word_length_pattern", "axial_distance", "aliases", "fds"}

Wanted = tuple[str, float, float]


def wanted(path: str, expect: Any, got: Any, rtol: float) -> Iterator[Wanted]:
    """Each number of `got` that `expect` names, with how far R's may be from it."""
    checks = expect if isinstance(expect, dict) and any(key.startswith("$") for key in expect) else {}
    if isinstance(got, (int, float)) and not isinstance(got, bool):
        relative = max(rtol, checks.get("$rtol", 0))
        if path.endswith("p_value") and got > 0:
            relative *= max(1, -4 * math.log(got))
        yield path, got, checks.get("$atol", 0) + relative * abs(got) + (1e-50 if "p_value" in path else 1e-9)
    elif "$oneof" in checks:
        yield from wanted(path, checks["$oneof"][0], got, rtol)
    elif isinstance(got, dict) and not checks:
        for key, inner in (dict.fromkeys(got, "*") if expect == "*" else expect).items():
            if key not in NOT_FROM_R:
                yield from wanted(f"{path}.{key}", inner, got.get(key), rtol)
    elif isinstance(got, list) and not checks and expect is not None:
        for row in ["*"] if expect == "*" else expect:
            names = (
                {k: v for k, v in row.items() if isinstance(v, str) and v != "*"}
                if isinstance(row, dict)
                else {}
            )
            for item in got:
                if all(item.get(key) == name for key, name in names.items()):
                    yield from wanted(f"{path}{list(names.values()) or ''}", row, item, rtol)


def printed_by_r(scripts: list[str]) -> list[Any]:
    """For each script, the numbers that it prints, or the text of its error."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder, "scripts.json"), Path(folder, "numbers.json")
        given.write_text(json.dumps(scripts))
        subprocess.run(["Rscript", HERE / "numbers.R", given, found], check=True, stdout=subprocess.DEVNULL)
        numbers: list[Any] = json.loads(found.read_text())
        return numbers


def main() -> int:
    yates, prefix = sys.argv[1], "".join(sys.argv[2:])
    files = [*sorted((REFERENCE / "cases").glob("*.json")), HERE / "cases.json"]
    steps: list[tuple[str, str, list[Wanted]]] = []
    for case in (
        case for file in files for case in json.loads(file.read_text()) if case["id"].startswith(prefix)
    ):
        calls = json.dumps([{"tool": step["tool"], "arguments": step["arguments"]} for step in case["steps"]])
        command = [yates, "run"]
        if case.get("data"):
            command += ["--data", str(REFERENCE / "data" / case["data"])]
        results = json.loads(
            subprocess.run(command, input=calls, capture_output=True, text=True, check=False).stdout
        )
        for step, result in zip(case["steps"], results, strict=True):
            if "error" not in result and result["r_code"] is None and not step["expect"]:
                continue
            if step["tool"] == "propose_and_decide":
                continue  # R has no such method, so its results have no code.
            if result.get("source_data_id") and not case.get("data"):
                continue  # Its table is a sheet that was never saved.
            if "error" not in result:
                numbers = list(wanted(step["tool"], step["expect"], result, max(step.get("rtol", 0), 1e-6)))
                steps.append((case["id"], result["r_code"], numbers))
            elif not {"error", "remediation", "$oneof"} & step["expect"].keys():
                raise SystemExit(f"{case['id']}: {result['error']}")

    failed = 0
    for (name, _, numbers), printed in zip(steps, printed_by_r([code for _, code, _ in steps]), strict=True):
        if isinstance(printed, str):
            faults = [printed]
        else:
            nearest = [
                min(printed, key=lambda x: abs(x - value), default=math.inf) for _, value, _ in numbers
            ]
            pairs = zip(numbers, nearest, strict=True)
            faults = [
                f"{path} is {value}, and R's nearest is {r}"
                for (path, value, slack), r in pairs
                if abs(r - value) > slack
            ]
        if faults:
            failed += 1
            print(name, *faults[:5], sep="\n    ")
    print(f"Looked for {sum(len(numbers) for *_, numbers in steps)} numbers in {len(steps)} scripts.")
    print(f"{len(steps) - failed} passed, {failed} failed")
    return 1 if failed or not steps else 0


if __name__ == "__main__":
    sys.exit(main())
