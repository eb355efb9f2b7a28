#!/usr/bin/env python3
"""Renders a random sample of a folder of Shadertoy JSON files, and counts the results.

Only shaders that need no stock texture, audio, video or webcam are taken.
"""

import argparse
import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path


def needs_no_assets(path: Path) -> bool:
    try:
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        passes = document.get("Shader", document)["renderpass"]
    except (ValueError, KeyError, AttributeError):
        return False
    inputs = [channel for each in passes for channel in each.get("inputs", [])]
    return all(
        channel.get("ctype", channel.get("type")) in ("buffer", "keyboard")
        or "previz/cubemap" in channel.get("src", channel.get("filepath", ""))
        for channel in inputs
    )


def shuffled_shaders(folder: Path, seed: int) -> Iterator[Path]:
    paths = sorted(folder.rglob("*.json"))
    random.Random(seed).shuffle(paths)
    return filter(needs_no_assets, paths)


def render(shader: Path, arguments: argparse.Namespace) -> tuple[str, str]:
    """The result, and whatever the renderer printed."""
    picture = arguments.out / f"{shader.stem}.png"
    command = [arguments.binary, shader, "--quiet", "--size", arguments.size, "--out", picture]
    command += ["--time", arguments.time, "--start", arguments.frame]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=arguments.limit, check=False)
    except subprocess.TimeoutExpired:
        return "timed out", ""
    return {0: "rendered", 2: "refused"}.get(done.returncode, "crashed"), done.stderr.strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the folder for the pictures")
    parser.add_argument("--binary", default="target/release/rtt-render", help="the renderer")
    parser.add_argument("--count", type=int, default=1000, help="how many shaders to take")
    parser.add_argument("--seed", type=int, default=0, help="decides which ones")
    parser.add_argument("--size", default="64x36", help="of each picture")
    parser.add_argument("--time", default="2", help="of frame 0, in seconds")
    parser.add_argument("--frame", default="2", help="the frame to keep")
    parser.add_argument("--limit", type=float, default=60, help="seconds for each shader")
    parser.add_argument("--jobs", type=int, default=1, help="shaders at once")
    arguments = parser.parse_args()

    sample = list(islice(shuffled_shaders(arguments.folder, arguments.seed), arguments.count))
    if not sample:
        parser.error(f"{arguments.folder} holds no Shadertoy JSON that needs no assets")
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for shader, (result, printed) in zip(sample, pool.map(lambda shader: render(shader, arguments), sample)):
            counts[result] += 1
            if result != "rendered" or printed:
                print(f"{shader.stem}: {result}\n{printed}", file=sys.stderr, flush=True)
    for result, count in counts.most_common():
        print(f"{result}: {count} of {len(sample)} ({count / len(sample):.1%})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
