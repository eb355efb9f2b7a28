"""The floor for a mainImage shader: seconds to draw its frames with no read-back and no encoding.

usage: shader_draw_only.py SHADER WIDTH HEIGHT FRAMES
"""

import sys
import time
from pathlib import Path

import moderngl

width, height, frames = map(int, sys.argv[2:5])
ctx = moderngl.create_context(standalone=True, backend="egl")
program = ctx.program(
    vertex_shader="#version 330\nvoid main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1., 0, 1); }",
    fragment_shader="#version 330\nuniform float iTime; uniform vec3 iResolution; out vec4 result;\n"
    + Path(sys.argv[1]).read_text()
    + "\nvoid main() { mainImage(result, gl_FragCoord.xy); }",
)
program["iResolution"] = (width, height, 1)
ctx.simple_framebuffer((width, height)).use()
triangle = ctx.vertex_array(program, [])
start = time.perf_counter()
for frame in range(frames):
    program["iTime"] = frame / 60
    triangle.render(vertices=3)
    ctx.finish()
print(time.perf_counter() - start)
