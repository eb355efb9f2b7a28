"""Scores the default rules of `compare` on pairs whose right verdict is known. Run it through scripts/margins."""

import argparse
import json
import math
import os
import random
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

ROOT = Path(__file__).resolve().parent.parent
SCENES = [
    "reference/scene.toml",
    *(f"examples/{name}.toml" for name in ("bloom", "depth_of_field", "mirror", "motion_blur", "shadow_map")),
]
SIZES = [(160, 120), (320, 240), (512, 512), (800, 450)]


@dataclass
class Pair:
    is_fault: bool
    golden: Path
    candidate: Path


def opposite(picture: Image.Image, place: tuple[int, int]) -> tuple[int, ...]:
    """An opaque colour that stands out from the pixel at `place`."""
    pixel = picture.crop((*place, place[0] + 1, place[1] + 1)).tobytes()
    return (*((level + 128) % 256 for level in pixel[:3]), 255)


def marked(picture: Image.Image, rng: random.Random, count: int, width: int, height: int) -> Image.Image:
    picture = picture.copy()
    for _ in range(count):
        x, y = rng.randrange(picture.width - width), rng.randrange(picture.height - height)
        ImageDraw.Draw(picture).rectangle((x, y, x + width - 1, y + height - 1), opposite(picture, (x, y)))
    return picture


def scaled(picture: Image.Image, gains: tuple[float, float, float]) -> Image.Image:
    return picture.point([min(round(level * gain), 255) for gain in (*gains, 1) for level in range(256)])


def shifted(picture: Image.Image) -> Image.Image:
    moved = picture.copy()
    moved.paste(picture, (1, 1))
    return moved


FAULTS: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    "object": lambda picture, rng: marked(picture, rng, 1, 5, 5),
    "line": lambda picture, rng: marked(picture, rng, 1, 40, 1),
    "marks": lambda picture, rng: marked(picture, rng, 12, 2, 2),
    "specks": lambda picture, rng: marked(picture, rng, 64, 1, 1),
    "darker": lambda picture, _: scaled(picture, (0.95, 0.95, 0.95)),
    "tint": lambda picture, _: scaled(picture, (1, 0.97, 0.93)),
    "shift": lambda picture, _: shifted(picture),
    "blur": lambda picture, _: picture.filter(ImageFilter.GaussianBlur(0.8)),
}


def generate(binary: Path, folder: Path, seed: int) -> None:
    """Each scene on llvmpipe is a golden. Softpipe's picture is noise, and that picture with a fault is a fault."""
    rng, rows = random.Random(seed), []
    for scene in SCENES:
        for width, height in SIZES:
            stem, time = f"{Path(scene).stem}-{width}", f"{rng.uniform(0, 6):.3f}"
            for driver in ("llvmpipe", "softpipe"):
                options = ["--size", f"{width}x{height}", "--time", time, "--device", "cpu", "--quiet"]
                command = [
                    str(binary),
                    str(ROOT / "fixtures" / scene),
                    *options,
                    "--out",
                    f"{folder}/{stem}.{driver}.png",
                ]
                subprocess.run(command, env={**os.environ, "GALLIUM_DRIVER": driver}, check=True, capture_output=True)
            rows.append(("same", stem, "softpipe"))
            noisy = Image.open(folder / f"{stem}.softpipe.png").convert("RGBA")
            for name, fault in FAULTS.items():
                fault(noisy, rng).save(folder / f"{stem}.{name}.png", compress_level=1)
                rows.append(("different", stem, name))
    lines = (f"{verdict}\t{stem}.llvmpipe.png\t{stem}.{name}.png\n" for verdict, stem, name in rows)
    (folder / "pairs.tsv").write_text("".join(lines))


def pairs_in(folder: Path) -> Iterator[Pair]:
    """Each row of `pairs.tsv` is `same` or `different`, the golden and the candidate. Other rows are skipped."""
    for row in (line.split("\t") for line in (folder / "pairs.tsv").read_text().splitlines()):
        if row[0] in ("same", "different"):
            yield Pair(row[0] == "different", folder / row[1], folder / row[2])


def score(binary: Path, pair: Pair) -> float:
    """The highest ratio of a rule's value to its limit, so that over 1 fails."""
    command: list[str | Path] = [binary, "compare", "--json", pair.golden, pair.candidate]
    result = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["results"][0]
    if result["comparison"] is None:
        raise SystemExit("\n".join(result["details"]))
    rules = result["comparison"]["rules"]
    # Pictures of different sizes fail before any rule.
    return max((rule["value"] / max(rule["limit"], 1e-9) for rule in rules), default=math.inf)


def report(binary: Path, folder: Path) -> None:
    scores = [(pair, score(binary, pair)) for pair in pairs_in(folder)]
    noise, faults = ([value for pair, value in scores if pair.is_fault == kind] for kind in (False, True))
    print(
        f"{folder}: {len(noise)} noise pairs, {sum(value > 1 for value in noise)} false alarms,"
        f" highest score {max(noise, default=0):.2f};"
        f" {len(faults)} faults, {sum(value <= 1 for value in faults)} missed,"
        f" lowest score {min(faults, default=math.inf):.2f}"
    )
    for pair, value in scores:
        if (value > 1) != pair.is_fault:
            print(f"  {'missed' if pair.is_fault else 'false alarm'}: {pair.candidate.name}, {value:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/margins", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "folders", nargs="*", type=Path, metavar="FOLDER", help="holds a pairs.tsv [default: generated]"
    )
    parser.add_argument("--seed", type=int, default=2, help="for the generated pairs; the limits were chosen on 1")
    arguments = parser.parse_args()
    binary, folders = arguments.binary.resolve(), arguments.folders
    if not folders:
        folders = [ROOT / "target" / "margins" / f"seed-{arguments.seed}"]
        folders[0].mkdir(parents=True, exist_ok=True)
        generate(binary, folders[0], arguments.seed)
    for folder in folders:
        report(binary, folder)


if __name__ == "__main__":
    main()
