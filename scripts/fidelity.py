#!/usr/bin/env python3
"""Scores our pictures of the Khronos render-fidelity scenarios against their Blender Cycles goldens.

A score is the mean FLIP error over the pixels that the golden covers, with both pictures on mid grey. Lower is better.
"""

import argparse
import json
import math
import statistics
import subprocess
from pathlib import Path
from typing import Any

import flip_evaluator
import numpy as np
from PIL import Image

# Some goldens show a browser's scroll bars along their right and bottom edges.
SCROLL_BAR = 12


def render(program: Path, root: Path, scenario: dict[str, Any], picture: Path) -> None:
    orbit, size = scenario["orbit"], scenario["goldenSize"]
    theta, phi = math.radians(orbit["theta"]), math.radians(orbit["phi"])
    away = np.array([math.sin(phi) * math.sin(theta), math.cos(phi), math.sin(phi) * math.cos(theta)])
    centre = np.array([scenario["target"][axis] for axis in "xyz"], float)
    options = {
        "out": picture,
        "size": f"{size['width']}x{size['height']}",
        "eye": ",".join(map(str, centre + orbit["radius"] * away)),
        "target": ",".join(map(str, centre if orbit["radius"] else centre - away)),
        "fov": scenario["verticalFoV"],
        "env": root / scenario["lighting"],
        "tonemap": "aces",
        "animation": "none",
        "background": "env" if scenario["renderSkybox"] else "transparent",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    subprocess.run([program, root / scenario["model"], "--quiet", *flags], check=True)


def score(golden: Path, picture: Path) -> float:
    size = Image.open(golden).size
    images = [Image.open(path).convert("RGBA").resize(size) for path in (golden, picture)]
    both = [np.asarray(image, "f4")[:-SCROLL_BAR, :-SCROLL_BAR] / 255 for image in images]
    truth, ours = (np.ascontiguousarray(0.5 + (rgba[..., :3] - 0.5) * rgba[..., 3:]) for rgba in both)
    errors = flip_evaluator.evaluate(truth, ours, "LDR", applyMagma=False)[0]
    return float(errors[both[0][..., 3] > 0.5].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that holds fidelity/scenarios.json")
    parser.add_argument("out", type=Path, help="a folder for our pictures")
    parser.add_argument("names", nargs="*", help="score only these scenarios")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent / "run", help="the binary to score")
    parser.add_argument("--rivals", action="store_true", help="score the other renderers' goldens too")
    args = parser.parse_intermixed_args()
    root = args.corpus / "fidelity"
    args.out.mkdir(parents=True, exist_ok=True)

    scores: dict[str, list[float]] = {}
    for scenario in json.loads((root / "scenarios.json").read_text())["scenarios"]:
        if args.names and scenario["name"] not in args.names:
            continue
        rivals = {name: root / path for name, path in scenario["goldens"].items()}
        golden, ours = rivals.pop("blender-cycles"), args.out / f"{scenario['name']}.png"
        render(args.program.resolve(), root, scenario, ours)
        pictures = {"rtt-render": ours, **(rivals if args.rivals else {})}
        row = {name: score(golden, picture) for name, picture in pictures.items()}
        print(f"{scenario['name']:32}", *(f"{name} {value:.3f}" for name, value in row.items()), flush=True)
        for name, value in row.items():
            scores.setdefault(name, []).append(value)
    print("median:", *(f"{name} {statistics.median(values):.4f}" for name, values in scores.items()))


if __name__ == "__main__":
    main()
