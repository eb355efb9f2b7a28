"""The pairs of pictures that the benchmark compares: each kind of difference, as several encoders save it."""

from collections.abc import Callable
from pathlib import Path

import fpng
import numpy as np
from PIL import Image, ImageChops

import synthetic

WIDTH, HEIGHT = 3840, 2160
SCENE = Path(__file__).resolve().parent.parent / "fixtures" / "examples" / "shadow_map.toml"


def with_speck(picture: Image.Image) -> Image.Image:
    """Small enough to pass, so that every rule runs."""
    marked = picture.copy()
    marked.paste("magenta", (picture.width // 2, picture.height // 2, picture.width // 2 + 2, picture.height // 2 + 2))
    return marked


def with_noise(picture: Image.Image, levels: int) -> Image.Image:
    pixels = np.asarray(picture).astype(np.int16)
    pixels[..., :3] += np.random.default_rng(0).integers(-levels, levels + 1, pixels[..., :3].shape, np.int16)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def save_zlib(picture: Image.Image, path: Path) -> None:
    # The levels differ so that equal pixels are not equal bytes.
    picture.save(path, compress_level=6 if ".golden." in path.name else 5)


def save_fpng(picture: Image.Image, path: Path) -> None:
    path.write_bytes(fpng.from_bytes(picture.tobytes(), picture.width, picture.height, len(picture.getbands())))


def write(folder: Path, render: Callable[..., None]) -> None:
    """Writes `NAME.golden.png` beside `NAME.changed.png`, and two folders. `folder` holds two frames from moderngl."""

    def pair(name: str, golden: Image.Image, changed: Image.Image, save: Callable[[Image.Image, Path], None]) -> None:
        save(golden, folder / f"{name}.golden.png")
        save(changed, folder / f"{name}.changed.png")

    for side, frame, instant in (("golden", 0, "0"), ("changed", 1, "0.1")):
        (folder / f"frame_{frame:04}.png").rename(folder / f"turned, fpng.{side}.png")
        render(folder / f"moved, ours.{side}.png", SCENE, "--size", f"{WIDTH}x{HEIGHT}", "--time", instant)
        render(folder / side, SCENE, "--size", "256", "--frames", "1000", "--time", "0" if frame == 0 else "0.0002")
    scene, moved = (Image.open(folder / f"moved, ours.{side}.png").convert("RGBA") for side in ("golden", "changed"))
    pair("equal, zlib", scene, scene, save_zlib)
    pair("speck, zlib", scene, with_speck(scene), save_zlib)
    pair("speck, fpng", scene, with_speck(scene), save_fpng)
    pair("moved, zlib", scene, moved, save_zlib)
    pair("inverted, zlib", scene, ImageChops.invert(scene.convert("RGB")).convert("RGBA"), save_zlib)
    pair("noisy, fpng", scene, with_noise(scene, 12), save_fpng)
    photo = synthetic.photo(WIDTH, HEIGHT)
    pair("photo speck, zlib", photo, with_speck(photo), save_zlib)
    pair("photo moved, zlib", photo, ImageChops.offset(photo, 3, 2), save_zlib)
    pair("photo noisy, fpng", photo, with_noise(photo, 2), save_fpng)
    for side, picture in (("golden", photo), ("changed", ImageChops.offset(photo, 3, 2))):
        picture.save(folder / f"photo moved, JPEG.{side}.jpg", quality=90)
