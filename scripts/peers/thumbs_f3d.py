"""Thumbnails or a turntable with libf3d: one reused EGL engine per core, F3D's thumbnail settings.

usage: thumbs_f3d.py thumbs OUT SIZE FILE...
       thumbs_f3d.py turntable OUT SIZE FRAMES FILE
Run it once before timing: F3D builds a lighting cache on first use.
"""

import math
import multiprocessing
import os
import sys
from functools import cache
from pathlib import Path

import f3d

mode, out, size = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])


@cache
def engine() -> f3d.Engine:
    f3d.Log.set_verbose_level(f3d.Log.QUIET)
    e = f3d.Engine.create_egl()
    e.window.size = (size, size)
    e.options.update(
        {
            "render.effect.antialiasing.mode": "ssaa",
            "render.hdri.ambient": True,
            "render.effect.tone_mapping": True,
            "render.effect.blending.mode": "ddp",
        }
    )
    return e


def load(path: str) -> None:
    e, kind = engine(), Path(path).suffix.lower()
    z_up = kind in (".stl", ".3mf")
    up = (0.0, 0.0, 1.0) if z_up else (0.0, 1.0, 0.0)
    e.scene.clear()
    e.options["scene.up_direction"] = list(up)
    e.options["model.coloring"] = "direct" if kind == ".ply" else "material"
    e.scene.add(path)
    e.window.camera.state = f3d.CameraState((1, -1, 0.5) if z_up else (1, 0.5, 1), (0, 0, 0), up, 30)
    e.window.camera.reset_to_bounds(0.9)


def thumbnail(job: tuple[int, str]) -> bool:
    index, path = job
    try:
        load(path)
        engine().window.render_to_image(True).save(str(out / f"{index}_{Path(path).name}.png"))
        return True
    except Exception as error:  # noqa: BLE001 - one bad file must not end the batch
        print(f"{path}: {error}", file=sys.stderr)
        return False


def turntable(frames: range) -> bool:
    load(sys.argv[5])
    camera = engine().window.camera
    start = camera.state
    for frame in frames:
        camera.state = start
        camera.azimuth(math.degrees(math.tau * frame / frames.stop))
        engine().window.render_to_image(True).save(str(out / f"frame_{frame:04}.png"))
    return True


out.mkdir(parents=True, exist_ok=True)
cores = len(os.sched_getaffinity(0))
with multiprocessing.get_context("fork").Pool(cores) as pool:
    if mode == "thumbs":
        done = pool.map(thumbnail, enumerate(sys.argv[4:]), chunksize=1)
    else:
        done = pool.map(turntable, [range(k, int(sys.argv[4]), cores) for k in range(cores)], chunksize=1)
sys.exit(0 if all(done) else 1)
