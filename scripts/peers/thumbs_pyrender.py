"""Thumbnails with trimesh and pyrender: one reused EGL context per core, 4x MSAA, three lights.

usage: thumbs_pyrender.py OUT SIZE FILE...
"""

import multiprocessing
import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

os.environ.update(PYOPENGL_PLATFORM="egl", EGL_PLATFORM="surfaceless")
vars(np)["infty"] = np.inf  # pyrender 0.1.45 predates NumPy 2
import pyrender
import trimesh
from PIL import Image

Vector = tuple[float, float, float]
out, size = Path(sys.argv[1]), int(sys.argv[2])


@cache
def renderer() -> pyrender.OffscreenRenderer:
    return pyrender.OffscreenRenderer(size, size)


def look(direction: Vector, up: Vector, centre: Vector = (0, 0, 0), distance: float = 1.0) -> NDArray[np.floating]:
    z = np.array(direction) / np.linalg.norm(direction)
    x = np.cross(up, z) / np.linalg.norm(np.cross(up, z))
    pose = np.eye(4)
    pose[:3] = np.stack([x, np.cross(z, x), z, centre + z * distance], 1)
    return pose


def draw(path: str) -> NDArray[np.uint8]:
    z_up = Path(path).suffix.lower() in (".stl", ".3mf")
    model = trimesh.load_scene(path, process=False)
    scene = pyrender.Scene(bg_color=[0.0] * 4, ambient_light=[0.25] * 3)
    meshes = {
        name: pyrender.Mesh.from_trimesh(g, smooth=not (z_up or g.visual.kind == "face"))
        for name, g in model.geometry.items()
        if isinstance(g, trimesh.Trimesh)
    }
    for pose, name in (model.graph[node] for node in model.graph.nodes_geometry):
        if name in meshes:
            scene.add(meshes[name], pose=pose)
    low, high = model.bounds
    radius = np.linalg.norm(high - low) / 2
    distance = radius / np.sin(np.radians(15))
    away, up = ((1, -1, 0.5), (0, 0, 1)) if z_up else ((1, 0.5, 1), (0, 1, 0))
    eye = look(away, up, (low + high) / 2, distance)
    scene.add(
        pyrender.PerspectiveCamera(np.radians(30), (distance - radius) * 0.9, (distance + radius) * 1.1), pose=eye
    )
    for direction, intensity in (((-0.5, 0.7, 1), 2.5), ((1, -0.2, 0.6), 1.0), ((0, 0.5, -1), 1.0)):
        scene.add(pyrender.DirectionalLight(intensity=intensity), pose=eye @ look(direction, (0, 1, 0)))
    return np.asarray(renderer().render(scene, flags=pyrender.RenderFlags.RGBA)[0])


def thumbnail(job: tuple[int, str]) -> bool:
    index, path = job
    try:
        Image.fromarray(draw(path)).save(out / f"{index}_{Path(path).name}.png")
        return True
    except Exception as error:  # noqa: BLE001 - one bad file must not end the batch
        print(f"{path}: {error}", file=sys.stderr)
        return False


out.mkdir(parents=True, exist_ok=True)
with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    sys.exit(0 if all(pool.map(thumbnail, enumerate(sys.argv[3:]), chunksize=1)) else 1)
