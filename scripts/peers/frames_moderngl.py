"""The reference scene as a script: what a user would write without rtt-render.

usage: frames_moderngl.py plain|tuned OUT WIDTH HEIGHT FRAMES TEXTURE
plain: moderngl and Pillow at their defaults.
tuned: one process and context per core, and the fpng SIMD encoder.
"""

import os
import sys
from pathlib import Path

import fpng
import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

mode, out, texture = sys.argv[1], Path(sys.argv[2]), sys.argv[6]
width, height, frames = map(int, sys.argv[3:6])
out.mkdir(parents=True, exist_ok=True)


def rotate(axis: int, degrees: float) -> NDArray[np.floating]:
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    m = np.eye(4)
    m[i, i], m[i, j], m[j, i], m[j, j] = c, -s, s, c
    return m


def camera(aspect: float, distance: float) -> NDArray[np.floating]:
    f = 1 / np.tan(np.radians(15))
    back = np.eye(4)
    back[2, 3] = -distance
    return np.asarray(
        np.array([[f / aspect, 0, 0, 0], [0, f, 0, 0], [0, 0, -101 / 99, -200 / 99], [0, 0, -1, 0]]) @ back
    )


workers = len(os.sched_getaffinity(0)) if mode == "tuned" else 1
worker = next((k for k in range(1, workers) if os.fork() == 0), 0)
ctx = moderngl.create_context(standalone=True, backend="egl")
program = ctx.program(
    vertex_shader="#version 330\nin vec3 p; in vec2 t; uniform mat4 m; out vec2 u; void main() { gl_Position = m * vec4(p, 1); u = t; }",
    fragment_shader="#version 330\nuniform sampler2D s; in vec2 u; out vec4 c; void main() { c = texture(s, u); }",
)
corners = [(1, 1), (-1, 1), (-1, -1), (1, 1), (-1, -1), (1, -1)]
faces = [rotate(1, a) for a in (0, 90, 180, 270)] + [rotate(0, 90), rotate(0, -90)]
vertices = [[x, y, 0, (x + 1) / 2, (y + 1) / 2] for x, y in corners]
vertices += [[*(f @ (x, y, 1, 1))[:3], (x + 1) / 2, (y + 1) / 2] for f in faces for x, y in corners]
geometry = ctx.vertex_array(program, [(ctx.buffer(np.array(vertices, "f4")), "3f 2f", "p", "t")])
picture = Image.open(texture).convert("RGBA").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
sky, cube_view = ctx.texture(picture.size, 4, picture.tobytes()), ctx.texture((256, 256), 4)
inner, outer = ctx.framebuffer(cube_view, ctx.depth_renderbuffer((256, 256))), ctx.simple_framebuffer((width, height))
ctx.enable(moderngl.DEPTH_TEST)
passes = [
    (inner, (0.2, 0.2, 0.4, 1), sky, camera(1, 53**0.5) @ rotate(0, np.degrees(np.arctan(2 / 7))), 6, 36),
    (outer, (0, 0, 0, 1), cube_view, np.diag([1, -1, 1, 1]) @ camera(width / height, 6), 0, 6),
]


def save(pixels: bytes, path: Path) -> None:
    if mode == "plain":
        Image.frombytes("RGBA", (width, height), pixels).save(path)
    else:
        path.write_bytes(fpng.from_bytes(pixels, width, height, 4))


for frame in range(worker, frames, workers):
    for target, clear, source, view, first, count in passes:
        target.use()
        target.clear(*clear)
        source.use()
        program["m"].write((view @ rotate(0, 20) @ rotate(1, frame / 2)).T.astype("f4").copy())
        geometry.render(first=first, vertices=count)
    save(outer.read(components=4, alignment=1), out / f"frame_{frame:04}.png")
if worker == 0:
    for _ in range(1, workers):
        os.wait()
