#!/usr/bin/env python3
"""Times each lighting mode on a set of scenes, and scores it against converged Blender Cycles.

The set is a JSON list. Each scene has a name, model, env, size, fov, eye and target, and the floor's height if it has
one. Its reference is references/NAME.png beside the list. A score is the mean FLIP error over the model and its shadow,
with both pictures on white. Lower is better.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import flip_evaluator
import numpy as np
from PIL import Image

MODES = ["direct", "shadows", "global", "global --samples 128"]
CYCLES_SAMPLES = 4


def render(program: Path, root: Path, scene: dict[str, Any], mode: str, out: Path) -> float:
    flags = [f"--{key}={scene[key]}" for key in ("size", "fov")]
    flags += [f"--{key}={','.join(map(str, scene[key]))}" for key in ("eye", "target")]
    flags += [f"--env={root / scene['env']}", f"--out={out / scene['name']}.png", "--animation=none", "--quiet"]
    flags += ["--ground-shadow"] if "floor" in scene else []
    start = time.perf_counter()
    subprocess.run([program, root / scene["model"], *flags, "--lighting", *mode.split()], check=True)
    return time.perf_counter() - start


def score(reference: Path, picture: Path) -> float:
    both = [np.asarray(Image.open(path).convert("RGBA"), "f4") / 255 for path in (reference, picture)]
    truth, ours = (np.ascontiguousarray(1 + (rgba[..., :3] - 1) * rgba[..., 3:]) for rgba in both)
    errors = flip_evaluator.evaluate(truth, ours, "LDR", applyMagma=False)[0]
    return float(errors[np.maximum(both[0][..., 3], both[1][..., 3]) > 0.1].mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="the JSON list")
    parser.add_argument("out", type=Path, help="a folder for the pictures")
    parser.add_argument("--program", type=Path, default=Path(__file__).parent / "run", help="the binary to score")
    parser.add_argument("--cycles", type=Path, required=True, help="a Python that has bpy")
    args = parser.parse_args()
    root, scenes = args.scenes.parent, json.loads(args.scenes.read_text())

    def report(name: str, folder: Path, seconds: float) -> None:
        scores = [score(root / "references" / f"{it['name']}.png", folder / f"{it['name']}.png") for it in scenes]
        print(f"{name:24} mean {statistics.mean(scores):.3f}  worst {max(scores):.3f}  {seconds:.2f} s", flush=True)

    peer = [args.cycles, Path(__file__).parent / "peers/light_cycles.py", args.scenes, args.out / "cycles"]
    lines = subprocess.check_output([*peer, str(CYCLES_SAMPLES)], text=True).splitlines()
    seconds = sum(float(line.split()[-1]) for line in lines if line.startswith("seconds"))
    report(f"Cycles, {CYCLES_SAMPLES} samples", args.out / "cycles", seconds)
    for mode in MODES:
        folder = args.out / mode.replace(" ", "")
        report(mode, folder, sum(render(args.program.resolve(), root, scene, mode, folder) for scene in scenes))


if __name__ == "__main__":
    main()
