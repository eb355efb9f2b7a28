"""Inputs for the benchmarks. Each writer fills a folder, and most take a count that decides the size."""

import io
import json
import shutil
import struct
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]
Json = dict[str, Any]
RANDOM = np.random.default_rng(1)
COMPONENTS = {"float32": 5126, "uint32": 5125, "uint16": 5123}
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def blob(triangles: int) -> tuple[Array, Array, Array, Array]:
    """A bumpy ball of about this many triangles: positions, normals, texture coordinates and faces."""
    side = max(2, round((triangles / 2) ** 0.5))
    v, u = (axis.ravel() for axis in np.mgrid[0 : 1 : (side + 1) * 1j, 0 : 1 : (side + 1) * 1j])
    ring, turn = np.sin(v * np.pi), u * 2 * np.pi
    normals = np.stack([ring * np.sin(turn), np.cos(v * np.pi), ring * np.cos(turn)], 1)
    positions = normals * (1 + 0.08 * np.sin(turn * 9) * np.sin(v * 23))[:, None]
    a = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).ravel()
    faces = np.stack([a, a + side + 1, a + 1, a + 1, a + side + 1, a + side + 2], 1).reshape(-1, 3)
    return positions.astype("f4"), normals.astype("f4"), np.stack([u, v], 1).astype("f4"), faces.astype("u4")


def places(count: int) -> Array:
    """Points on a cubic grid, far enough apart for a blob at each."""
    side = int(np.ceil(count ** (1 / 3)))
    return np.asarray(np.indices((side,) * 3).reshape(3, -1).T[:count] * 3, "f4")


def photo(width: int, height: int) -> Image.Image:
    """Smooth colour under a little grain, which compresses about as a photo does."""
    coarse = Image.fromarray(RANDOM.integers(16, 240, (24, 24, 3), dtype="u1"))
    pixels = np.array(coarse.resize((width, height), Image.Resampling.BILINEAR))
    pixels += np.tile(RANDOM.integers(0, 8, (257, width, 1), dtype="u1"), (height // 257 + 1, 1, 1))[:height]
    return Image.fromarray(pixels)


def encoded(image: Image.Image, kind: str) -> bytes:
    out = io.BytesIO()
    image.save(out, kind, **{"PNG": {"compress_level": 1}, "JPEG": {"quality": 88}}[kind])
    return out.getvalue()


class Glb:
    def __init__(self) -> None:
        self.document: Json = {"asset": {"version": "2.0"}}
        self.data = bytearray()

    def add(self, kind: str, item: Json) -> int:
        self.document.setdefault(kind, []).append(item)
        return len(self.document[kind]) - 1

    def view(self, data: bytes) -> int:
        start = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return self.add("bufferViews", {"buffer": 0, "byteOffset": start, "byteLength": len(data)})

    def accessor(self, numbers: Array) -> int:
        rows = numbers.reshape(len(numbers), -1)
        layout = {"componentType": COMPONENTS[rows.dtype.name], "type": SHAPES[rows.shape[1]], "count": len(rows)}
        return self.add("accessors", {"bufferView": self.view(rows.tobytes()), **layout})

    def primitive(self, shape: tuple[Array, Array, Array, Array]) -> Json:
        attributes = {name: self.accessor(it) for name, it in zip(["POSITION", "NORMAL", "TEXCOORD_0"], shape)}
        return {"attributes": attributes, "indices": self.accessor(shape[3].ravel())}

    def place(self, primitive: Json, at: Iterable[float] = (0, 0, 0), **node: Any) -> int:
        mesh = self.add("meshes", {"primitives": [primitive]})
        return self.add("nodes", {"mesh": mesh, "translation": list(map(float, at)), **node})

    def textured(self, image: bytes) -> int:
        texture = self.add("textures", {"source": self.add("images", {"bufferView": self.view(image)})})
        return self.add("materials", {"pbrMetallicRoughness": {"baseColorTexture": {"index": texture}}})

    def animate(self, node: int, path: str, times: int, values: Array) -> None:
        clip = self.document.setdefault("animations", [{"channels": [], "samplers": []}])[0]
        clip["channels"].append({"sampler": len(clip["samplers"]), "target": {"node": node, "path": path}})
        clip["samplers"].append({"input": times, "output": self.accessor(values.astype("f4"))})

    def save(self, folder: Path) -> None:
        text = json.dumps({**self.document, "buffers": [{"byteLength": len(self.data)}]}, separators=(",", ":"))
        chunk = (text + " " * (-len(text) % 4)).encode()
        head = struct.pack("<4s3I4s", b"glTF", 2, 28 + len(chunk) + len(self.data), len(chunk), b"JSON")
        (folder / "input.glb").write_bytes(head + chunk + struct.pack("<I4s", len(self.data), b"BIN\0") + self.data)


def swings(keys: int, most: float) -> Array:
    angles = np.sin(np.linspace(0, 12, keys) + RANDOM.random() * 6) * most / 2
    return np.stack([0 * angles, 0 * angles, np.sin(angles), np.cos(angles)], 1)


def meshes(folder: Path, count: int, triangles: int = 50) -> None:
    glb, shape = Glb(), blob(triangles)
    for at in places(count):
        glb.place(glb.primitive(shape), at)
    glb.save(folder)


def instances(folder: Path, count: int, triangles: int = 50) -> None:
    glb = Glb()
    spread = {"attributes": {"TRANSLATION": glb.accessor(places(count))}}
    glb.place(glb.primitive(blob(triangles)), extensions={"EXT_mesh_gpu_instancing": spread})
    glb.save(folder)


def materials(folder: Path, count: int) -> None:
    glb = Glb()
    primitive = glb.primitive(blob(18))
    for at in places(count):
        red, green, blue, rough = RANDOM.random(4)
        factors = {"baseColorFactor": [red, green, blue, 1], "roughnessFactor": rough}
        material = {"pbrMetallicRoughness": factors}
        glb.place({**primitive, "material": glb.add("materials", material)}, at)
    glb.save(folder)


def textures(folder: Path, count: int, side: int = 512, kind: str = "JPEG") -> None:
    glb, image = Glb(), encoded(photo(side, side), kind)
    primitive = glb.primitive(blob(200))
    for at in places(count):
        glb.place({**primitive, "material": glb.textured(image)}, at)
    glb.save(folder)


def huge_texture(folder: Path, pixels: int, kind: str) -> None:
    textures(folder, 1, min(16384, int(pixels**0.5)), kind)


def moving(folder: Path, count: int, keys: int = 100) -> None:
    glb = Glb()
    primitive, times = glb.primitive(blob(50)), glb.accessor(np.linspace(0, 20, keys, dtype="f4"))
    for at in places(count):
        glb.animate(glb.place(primitive, at), "rotation", times, swings(keys, 3))
    glb.save(folder)


def long_keys(folder: Path, keys: int) -> None:
    moving(folder, 20, keys)


def skinned(folder: Path, triangles: int, joints: int = 60) -> None:
    glb, shape = Glb(), blob(triangles)
    primitive, times = glb.primitive(shape), glb.accessor(np.linspace(0, 20, 600, dtype="f4"))
    nearest = (shape[2][:, 1:] * (joints - 4)).astype("u2") + np.arange(4, dtype="u2")
    primitive["attributes"] |= {
        "JOINTS_0": glb.accessor(nearest),
        "WEIGHTS_0": glb.accessor(np.full(nearest.shape, 0.25, "f4")),
    }
    for joint in range(joints):
        node = glb.add("nodes", {"children": [joint + 1]} if joint + 1 < joints else {})
        glb.animate(node, "rotation", times, swings(600, 0.1))
    glb.place(primitive, skin=glb.add("skins", {"joints": list(range(joints))}))
    glb.save(folder)


def lines(template: str, rows: Array) -> str:
    return "".join((template * len(part)) % tuple(part.ravel().tolist()) for part in np.array_split(rows, 20))


def obj(folder: Path, triangles: int) -> None:
    positions, normals, uvs, faces = blob(triangles)
    text = lines("v %f %f %f\n", positions) + lines("vt %f %f\n", uvs) + lines("vn %f %f %f\n", normals)
    (folder / "input.obj").write_text(text + lines("f %d/%d/%d %d/%d/%d %d/%d/%d\n", np.repeat(faces + 1, 3, 1)))


def stl(folder: Path, triangles: int, text: bool = False) -> None:
    positions, _, _, faces = blob(triangles)
    corners = positions[faces].reshape(-1, 9)
    if text:
        facet = "facet normal 0 0 0\n outer loop\n" + "  vertex %e %e %e\n" * 3 + " endloop\nendfacet\n"
        (folder / "input.stl").write_text(f"solid blob\n{lines(facet, corners)}endsolid blob\n")
        return
    facets = np.zeros(len(faces), [("normal", "3f4"), ("corners", "9f4"), ("attribute", "u2")])
    facets["corners"] = corners
    (folder / "input.stl").write_bytes(bytes(80) + struct.pack("<I", len(faces)) + facets.tobytes())


def ply(folder: Path, triangles: int, text: bool = False, cloud: bool = False) -> None:
    positions, _, _, faces = blob(triangles * (1 + cloud))
    positions, faces = (RANDOM.permutation(positions), faces[:0]) if cloud else (positions, faces)
    head = f"ply\nformat {'ascii' if text else 'binary_little_endian'} 1.0\nelement vertex {len(positions)}\n"
    head += "".join(f"property float {axis}\n" for axis in "xyz")
    head += "".join(f"property uchar {channel}\n" for channel in ["red", "green", "blue"])
    head += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    vertices, records = np.zeros(len(positions), "3f4,3u1"), np.zeros(len(faces), "u1,3u4")
    vertices["f0"], vertices["f1"], records["f0"], records["f1"] = positions, positions * 110 + 128, 3, faces
    if text:
        body = lines("%f %f %f %d %d %d\n", np.hstack([positions, vertices["f1"]])) + lines("3 %d %d %d\n", faces)
    (folder / "input.ply").write_bytes(
        head.encode() + (body.encode() if text else vertices.tobytes() + records.tobytes())
    )


def threemf(folder: Path, triangles: int, objects: int = 1) -> None:
    positions, _, _, faces = blob(triangles)
    mesh = "<vertices>" + lines('<vertex x="%f" y="%f" z="%f"/>\n', positions) + "</vertices><triangles>"
    mesh += lines('<triangle v1="%d" v2="%d" v3="%d"/>\n', faces) + "</triangles>"
    resources = "".join(f'<object id="{it + 1}"><mesh>{mesh}</mesh></object>' for it in range(objects))
    numbered = np.hstack([np.arange(objects)[:, None] + 1, places(objects)])
    build = lines('<item objectid="%d" transform="1 0 0 0 1 0 0 0 1 %f %f %f"/>', numbered)
    with zipfile.ZipFile(folder / "input.3mf", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("3D/3dmodel.model", f"<model><resources>{resources}</resources><build>{build}</build></model>")


def picture(folder: Path, pixels: int, kind: str) -> None:
    height = int((pixels / 1.5) ** 0.5)
    (folder / f"input.{kind.lower()}").write_bytes(encoded(photo(height * 3 // 2, height), kind))


def draws(folder: Path, count: int) -> None:
    spin = "{ rotate_y = { per_second = 30 } }"
    cubes = (f"{{ mesh = 'cube', transform = [{{ translate = {at.tolist()} }}, {spin}] }}" for at in places(count))
    camera = "{ eye = [90, 60, 150], near = 1, far = 500 }"
    (folder / "input.toml").write_text(f"[[passes]]\ncamera = {camera}\ndraws = [{', '.join(cubes)}]\n")


def passes(folder: Path, count: int) -> None:
    """Each draws the one before on a square."""
    text = ["[[passes]]\ntarget = 't0'\nclear = [1, 0.5, 0]"]
    for number in range(count):
        onward = f"target = 't{number + 1}'\n" if number + 1 < count else ""
        text += [f"[[passes]]\n{onward}draws = [{{ mesh = 'plane', texture = 't{number}' }}]"]
    (folder / "input.toml").write_text("\n".join(text + [f"[targets.t{it}]\nsize = [64, 64]" for it in range(count)]))


def suite(folder: Path, count: int) -> None:
    stl(folder, 2_000)
    inputs = ["", "input = 'input.stl'\n"]
    cases = (f"[cases.c{it}]\n{inputs[it % 2]}size = 256\ntime = {it}\n" for it in range(count))
    (folder / "suite.toml").write_text("".join(cases))


def parts(folder: Path, count: int) -> None:
    stl(folder, 2_000)
    for number in range(1, count):
        shutil.copy(folder / "input.stl", folder / f"{number}.stl")


def photos(folder: Path) -> None:
    """200 JPEGs of 12 megapixels, with detail at every scale and sensor noise, at about a camera's file size."""
    random = np.random.default_rng(0)
    for seed in range(4):
        light = np.full((3000, 4000, 3), 128, np.float32)
        for cell, strength, channels in ((500, 45, 3), (60, 18, 3), (8, 9, 1), (1, 4, 1)):
            noise = random.normal(0, strength, (channels, 3000 // cell, 4000 // cell)).astype(np.float32)
            light += np.dstack(
                [np.asarray(Image.fromarray(plane).resize((4000, 3000), Image.Resampling.BICUBIC)) for plane in noise]
            )
        Image.fromarray(light.clip(0, 255).astype(np.uint8)).save(folder / f"{seed}_0.jpg", quality=90)
        for copy in range(1, 50):
            shutil.copy(folder / f"{seed}_0.jpg", folder / f"{seed}_{copy}.jpg")
