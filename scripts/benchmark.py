"""Times rtt-render beside its peers, whole process, and prints the ratios. Run it through scripts/bench."""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import compared_pairs
import synthetic

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "scripts" / "peers"
CORES = len(os.sched_getaffinity(0))
MODEL = "models/awkward/clean.stl"
Command = Sequence[str | int | Path]

# Each kind of input's writer, and its usual count.
SCALED_INPUTS: dict[str, tuple[Callable[[Path, int], None], int]] = {
    "small meshes": (synthetic.meshes, 5_000),
    "instances": (synthetic.instances, 10_000),
    "materials": (synthetic.materials, 5_000),
    "textures": (synthetic.textures, 200),
    "texels of JPEG": (partial(synthetic.huge_texture, kind="JPEG"), 16_000_000),
    "texels of PNG": (partial(synthetic.huge_texture, kind="PNG"), 16_000_000),
    "moving nodes": (synthetic.moving, 1_000),
    "keys a channel": (synthetic.long_keys, 10_000),
    "skinned triangles": (synthetic.skinned, 30_000),
    "triangles of OBJ": (synthetic.obj, 200_000),
    "triangles of STL": (synthetic.stl, 200_000),
    "triangles of text STL": (partial(synthetic.stl, text=True), 50_000),
    "triangles of PLY": (synthetic.ply, 200_000),
    "triangles of 3MF": (synthetic.threemf, 200_000),
    "points of PLY": (partial(synthetic.ply, cloud=True), 500_000),
    "pixels of JPEG": (partial(synthetic.picture, kind="JPEG"), 4_000_000),
    "pixels of PNG": (partial(synthetic.picture, kind="PNG"), 4_000_000),
    "draws in a scene": (synthetic.draws, 500),
    "passes in a scene": (synthetic.passes, 20),
    "cases in a suite": (synthetic.suite, 50),
    "thumbnails": (synthetic.parts, 50),
}
SCALED_PICTURES: dict[str, Command] = {
    "model": [ROOT / "fixtures" / MODEL],
    "shader": [PEERS / "rings.glsl"],
    "motion blur": ["--motion-blur", 16],
    "depth of field": ["--aperture", "0.3"],
    "supersampled": ["--supersample", 3],
}


@dataclass
class Case:
    name: str
    ours: Command
    peer: Command
    peer_name: str
    # The least ratio of the peer's time to ours that counts as success.
    target: float
    environment: Mapping[str, str] = field(default_factory=dict)
    # The peer prints its own time, which leaves out its start-up.
    peer_times_itself: bool = False
    runs: int | None = None


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    written_megabytes: float
    printed: str


@dataclass
class Bench:
    binary: Path
    work: Path
    corpus: Path

    @property
    def out(self) -> Path:
        return self.work / "out"

    def run(self, command: Command, environment: Mapping[str, str]) -> Run:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir(parents=True)
        # GNU time is small, so the peak that it reports is the command's and not this interpreter's.
        peak = self.work / "peak"
        timed = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak}", *map(str, command)]
        began = time.perf_counter()
        done = subprocess.run(timed, env={**os.environ, **environment}, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - began
        # For pictures that differ, rtt-render exits 1 and odiff 22.
        if done.returncode != 0 and not (done.returncode in (1, 22) and any("changed" in word for word in timed)):
            sys.exit(f"{' '.join(timed[4:8])} ... exited {done.returncode}:\n{done.stderr}")
        written = sum(file.stat().st_size for file in self.out.rglob("*") if file.is_file())
        return Run(seconds, int(peak.read_text()) / 1024, written / 1e6, done.stdout)

    def measure(self, case: Case, runs: int) -> None:
        """Takes turns, so that drift hits both alike. The first turn only warms the caches."""
        turns = range((case.runs or runs) + 1)
        pairs = [(self.run(case.ours, case.environment), self.run(case.peer, case.environment)) for _ in turns][1:]
        ours = statistics.median(run.seconds for run, _ in pairs)
        peer = statistics.median(float(run.printed) if case.peer_times_itself else run.seconds for _, run in pairs)
        verdict = "ok" if peer / ours >= case.target else "MISSED"
        print(
            f"{case.name:36} {ours:7.3f} s  {case.peer_name:14} {peer:7.3f} s  {peer / ours:5.2f}x"
            f"  target {case.target:4.2f}x {verdict:6}  peak {pairs[0][0].peak_megabytes:4.0f} MB"
            f"  wrote {pairs[0][0].written_megabytes:.1f} / {pairs[0][1].written_megabytes:.1f} MB",
            flush=True,
        )

    def prepared(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs that is made once and kept."""
        folder = self.work / name
        if not folder.exists():
            unfinished = self.work / f"{name}.partial"
            unfinished.mkdir(parents=True, exist_ok=True)
            make(unfinished)
            unfinished.rename(folder)
        return folder

    def render(self, *arguments: str | int | Path) -> Command:
        return [self.binary, *arguments, "--quiet"]

    def reference_frames(self, width: int, height: int, frames: int, target: float) -> Case:
        texture = ROOT / "fixtures" / "reference" / "texture.png"
        return Case(
            f"{frames} frames, {width}x{height}",
            self.render("--frames", frames, "--size", f"{width}x{height}", "--out", self.out),
            python("frames_moderngl.py", "tuned", self.out, width, height, frames, texture),
            "moderngl+fpng",
            target,
        )

    def frames(self) -> Iterator[Case]:
        yield self.reference_frames(512, 512, 60, 3)
        yield self.reference_frames(1920, 1080, 60, 3)

    def long(self) -> Iterator[Case]:
        yield self.reference_frames(1920, 1080, 600, 4)

    def effects(self) -> Iterator[Case]:
        def full_hd(frames: int, *rest: str | int | Path) -> Command:
            return self.render("--size", "1920x1080", "--frames", frames, *rest)

        plain = full_hd(160, "--out", self.out)
        blurred = full_hd(10, "--motion-blur", 16, "--shutter", 360, "--out", self.out)
        # The same instants, since the square shrinks as it turns.
        drawn = full_hd(160, "--fps", 16 * 60, "--format", "rgba", "--out", "/dev/null")
        yield Case("10 frames of 16 blur samples", blurred, drawn, "160 unencoded", 1)
        yield Case("160 frames as Y4M, discarded", full_hd(160, "--out", "/dev/null"), plain, "as PNG files", 1)
        piped = ["sh", "-c", '"$@" | cat >/dev/null', "sh", *full_hd(160, "--out", "-")]
        yield Case("160 frames as Y4M, piped", piped, plain, "as PNG files", 1)

    def shader(self) -> Iterator[Case]:
        rings = PEERS / "rings.glsl"
        ours = self.render(rings, "--frames", 60, "--size", "1280x720", "--out", self.out)
        peer = python("shader_draw_only.py", rings, 1280, 720, 60)
        yield Case("rings.glsl to PNG", ours, peer, "drawing alone", 1 / 1.25, peer_times_itself=True)

    def compare(self) -> Iterator[Case]:
        def install(folder: Path) -> None:
            subprocess.run(["npm", "install", "--silent", "--prefix", folder, "odiff-bin"], check=True)

        def render(path: Path, *options: str | Path) -> None:
            subprocess.run(list(map(str, self.render(*options, "--out", path))), check=True)

        def make_pairs(folder: Path) -> None:
            texture = ROOT / "fixtures" / "reference" / "texture.png"
            subprocess.run(
                list(map(str, python("frames_moderngl.py", "tuned", folder, 3840, 2160, 2, texture))), check=True
            )
            compared_pairs.write(folder, render)

        odiff = next(self.prepared("odiff", install).glob("node_modules/@odiff/*/odiff"))
        pairs = self.prepared("compared", make_pairs)
        for golden in sorted(pairs.glob("*.golden.*")):
            files = (golden, golden.with_name(golden.name.replace(".golden.", ".changed.")))
            yield Case(
                f"compare 4K, {golden.name.split('.')[0]}",
                [self.binary, "compare", *files],
                [odiff, *files],
                "odiff",
                2,
            )
        folders = (pairs / "golden", pairs / "changed")
        ours: Command = [self.binary, "compare", *folders]
        # An empty output is the only way to stop its server from writing a picture of each difference.
        requests = (
            {"requestId": number, "base": str(golden), "compare": str(folders[1] / golden.name), "output": ""}
            for number, golden in enumerate(folders[0].iterdir())
        )
        (pairs / "requests").write_text("".join(json.dumps(request) + "\n" for request in requests))
        peer: Command = [
            "split",
            f"--number=r/{CORES}",
            f"--filter={shlex.quote(str(odiff))} --server",
            pairs / "requests",
        ]
        yield Case("compare 1,000 small pairs", ours, peer, "odiff servers", 2)

    def thumbnails(self, files: Sequence[Path]) -> Command:
        return self.render("thumbs", *files, "--size", 256, "--out", self.out)

    def thumbs(self) -> Iterator[Case]:
        for name, target in (("gltf", 3), ("print", 4)) if self.has_corpus() else ():
            files = [self.corpus / line for line in (PEERS / f"{name}.txt").read_text().splitlines()]
            peer = python("thumbs_pyrender.py", self.out, 256, *files)
            yield Case(f"thumbs, {len(files)} of {name}.txt", self.thumbnails(files), peer, "pyrender", target)

        large = self.prepared(
            "large", lambda folder: subprocess.run([sys.executable, PEERS / "make_large.py", folder], check=True)
        )
        files = sorted(large.iterdir())
        yield Case(
            "thumbs, 4 large meshes",
            self.thumbnails(files),
            python("thumbs_f3d.py", "thumbs", self.out, 256, *files),
            "F3D",
            4,
        )

        photos = self.prepared("photos", synthetic.photos)
        each = f"ls {photos}/* | xargs -P {CORES} -n {-(-200 // CORES)} env VIPS_CONCURRENCY=1 vipsthumbnail --size 256 -o {self.out}/%s.png"
        yield Case("thumbs, 200 photos", self.thumbnails([photos]), ["sh", "-c", each], "vipsthumbnail", 1, runs=2)

    def models(self) -> Iterator[Case]:
        if not self.has_corpus():
            return
        chair = self.corpus / "gltf" / "SheenChair" / "glTF" / "SheenChair.gltf"
        ours = self.render(chair, "--turntable", "--frames", 60, "--size", 512, "--out", self.out)
        yield Case(
            "SheenChair turntable",
            ours,
            python("thumbs_f3d.py", "turntable", self.out, 512, 60, chair),
            "F3D",
            6,
            runs=1,
        )
        # The output folder is emptied before each run, and so are caches that are kept in it.
        cold = {name: str(self.out / "cache") for name in ("XDG_CACHE_HOME", "MESA_SHADER_CACHE_DIR")}
        peer = python("thumbs_f3d.py", "thumbs", self.out, 256, chair)
        yield Case("SheenChair, empty caches", self.thumbnails([chair]), peer, "F3D", 5, cold, runs=2)

    def serve(self) -> Iterator[Case]:
        """Small models on warm workers, beside a process for each."""
        lists = [(PEERS / f"{name}.txt").read_text().splitlines() for name in ("print", "gltf")]
        public = [[self.corpus / line for line in lines] for lines in lists] if self.has_corpus() else []
        parts = sorted(self.prepared("50 thumbnails", lambda folder: synthetic.parts(folder, 50)).iterdir())
        for name, files in zip(("small parts", "of print.txt", "of gltf.txt"), (parts, *public), strict=False):
            outs = [self.out / f"{number}.png" for number in range(len(files))]
            jobs = self.work / "jobs.jsonl"
            lines = ({"input": str(file), "size": 256, "out": str(out)} for file, out in zip(files, outs, strict=True))
            jobs.write_text("".join(json.dumps(line) + "\n" for line in lines))
            each = (self.render(file, "--size", 256, "--out", out) for file, out in zip(files, outs, strict=True))
            script = " && ".join(shlex.join(map(str, command)) for command in each)
            served: Command = ["sh", "-c", '"$0" serve <"$1"', self.binary, jobs]
            yield Case(f"serve, {len(files)} {name}", served, ["sh", "-c", script], "a process each", 3, runs=3)

    def scaling(self) -> Iterator[Case]:
        """Ten times the usual job beside the usual one. A ratio under 0.1 means that time grows faster than the job."""

        def tenfold(name: str, usual: int, command: Callable[[int], Command]) -> Case:
            return Case(f"{10 * usual:,} {name}", command(10 * usual), command(usual), "a tenth", 0.1, runs=1)

        def of_input(name: str, write: Callable[[Path, int], None], count: int) -> Command:
            folder = self.prepared(f"{count} {name}", lambda folder: write(folder, count))
            if write is synthetic.parts:
                return self.thumbnails([folder])
            if write is not synthetic.suite:
                return self.render(next(folder.glob("input.*")), "--size", 512, "--out", self.out)
            check = self.render("check", "--suite", folder / "suite.toml")
            subprocess.run([*map(str, check), "--update"], check=True, capture_output=True)
            return check

        def of_pixels(options: Command, pixels: int) -> Command:
            height = round((pixels * 9 / 16) ** 0.5)
            return self.render("--size", f"{height * 16 // 9}x{height}", "--out", self.out, *options)

        def of_frames(kind: str, frames: int) -> Command:
            out = self.out if kind in ("png", "jpg", "webp", "exr") else self.out / f"clip.{kind}"
            return self.render("--size", "640x360", "--frames", frames, "--format", kind, "--out", out)

        for name, (write, usual) in SCALED_INPUTS.items():
            yield tenfold(name, usual, partial(of_input, name, write))
        for name, options in SCALED_PICTURES.items():
            yield tenfold(f"px, {name}", 3840 * 2160 // 10, partial(of_pixels, options))
        for kind in ("png", "jpg", "webp", "exr", "apng", "gif", "y4m", "mp4", "webm"):
            yield tenfold(f"frames as {kind}", 60, partial(of_frames, kind))

    def library(self) -> Iterator[Case]:
        """A host that pulls frames one at a time, beside the command on one job."""
        host = self.binary.parent / "examples" / "pull-frames"
        for name, frames in (("reference/scene.toml", 600), ("examples/shadow_map.toml", 60), (MODEL, 30)):
            path = ROOT / "fixtures" / name
            command = self.render(path, "--frames", frames, "--jobs", 1, "--format", "rgba", "--out", "/dev/null")
            yield Case(f"library, {frames} of {path.name}", [host, path, frames], command, "the command", 0.9)

    def has_corpus(self) -> bool:
        if not self.corpus.is_dir():
            print(f"Leaving out the cases that need public models: there is no {self.corpus}; see --corpus.")
        return self.corpus.is_dir()


def python(script: str, *arguments: str | int | Path) -> Command:
    return [sys.executable, PEERS / script, *arguments]


def main() -> None:
    usual = ["frames", "effects", "shader", "compare", "thumbs", "models", "serve"]
    others = ["long", "scaling", "library"]
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"{', '.join(usual)} (the default), {', '.join(others)}"
    )
    parser.add_argument("--corpus", type=Path, default=ROOT.parent / "shared" / "corpus", help="the public models")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each quick case")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - {*usual, *others}:
        parser.error(f"unknown group: {', '.join(unknown)}")
    bench = Bench(arguments.binary.resolve(), ROOT / "target" / "bench", arguments.corpus.resolve())
    driver = bench.run([bench.binary, "doctor"], {}).printed.splitlines()[1].split(maxsplit=1)[1]
    print(f"{driver}, {CORES} cores. Medians of whole processes; the ratio is the peer's time over ours.")
    for group in arguments.groups or usual:
        for case in getattr(bench, group)():
            bench.measure(case, arguments.runs)


if __name__ == "__main__":
    main()
