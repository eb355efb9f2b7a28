"""Renders the scenarios of `scripts/lighting` with Blender's Cycles, in one process, and prints the seconds each took.

usage: light_cycles.py SCENARIOS.json OUT SAMPLES [NAME...]
The seconds cover importing, rendering, denoising and writing, and leave out Blender's start.
With 256 samples it makes the references.
"""

import json
import math
import os
import sys
import time
from pathlib import Path
from typing import Any

import bpy
from mathutils import Vector

listing, out, samples, names = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]


def locate(path: str) -> str:
    return str((listing.parent / os.path.expandvars(path)).resolve())


def z_up(point: list[float]) -> Vector:
    return Vector((point[0], -point[2], point[1]))


def render(scenario: dict[str, Any]) -> None:
    bpy.ops.import_scene.gltf(filepath=locate(scenario["model"]), export_import_convert_lighting_mode="COMPAT")
    scene = bpy.context.scene
    eye, target = z_up(scenario["eye"]), z_up(scenario["target"])
    distance = (eye - target).length
    scene.camera = camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(camera)
    camera.location, camera.rotation_euler = eye, (eye - target).to_track_quat("Z", "Y").to_euler()
    camera.data.sensor_fit, camera.data.angle_y = "VERTICAL", math.radians(scenario["fov"])
    camera.data.clip_start, camera.data.clip_end = distance / 100, distance * 100
    scene.world = bpy.data.worlds.new("world")
    nodes = scene.world.node_tree.nodes
    panorama = nodes.new("ShaderNodeTexEnvironment")
    panorama.image = bpy.data.images.load(locate(scenario["env"]))
    scene.world.node_tree.links.new(panorama.outputs[0], nodes["Background"].inputs[0])
    if "floor" in scenario:
        bpy.ops.mesh.primitive_plane_add(size=distance * 20, location=(target.x, target.y, scenario["floor"]))
        floor = bpy.context.object
        floor.is_shadow_catcher = True  # It shows shadows, and neither blocks nor bounces light.
        floor.visible_diffuse = floor.visible_glossy = floor.visible_transmission = floor.visible_shadow = False
    scene.render.engine = "CYCLES"
    scene.cycles.device, scene.cycles.samples, scene.cycles.use_denoising = "CPU", samples, True
    scene.cycles.pixel_filter_type, scene.cycles.diffuse_bounces = "BOX", 8
    scene.view_settings.view_transform, scene.render.dither_intensity = "Khronos PBR Neutral", 0
    scene.render.resolution_x = scene.render.resolution_y = scenario["size"]
    scene.render.film_transparent = True
    scene.render.filepath = str(out.resolve() / f"{scenario['name']}.png")
    bpy.ops.render.render(write_still=True)


for scenario in json.loads(listing.read_text()):
    if not names or scenario["name"] in names:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        start = time.perf_counter()
        render(scenario)
        print(f"seconds\t{scenario['name']}\t{time.perf_counter() - start:.3f}", flush=True)
