"""Scenes for OpenGL 2.1 through zink, against values worked out with NumPy.

`make test-clients` runs it on Xvfb under `qlpipe vulkan --gl`. Rows count upwards, as in OpenGL.
"""

import time
import unittest

import glfw
import numpy as np
from OpenGL import GL
from OpenGL.GL import shaders
from PIL import ImageGrab

SIZE = 64
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def rectangle(left, bottom, right, top, color=WHITE, z=0):
    GL.glColor4ub(*(*color, 255)[:4])
    GL.glBegin(GL.GL_QUADS)
    for u, v in (0, 0), (1, 0), (1, 1), (0, 1):
        GL.glTexCoord2f(u, v)
        GL.glVertex3f(right if u else left, top if v else bottom, z)
    GL.glEnd()


class OpenGl(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # One connection for all, since an X server refuses new ones for a moment after its last has closed.
        glfw.init_hint(glfw.PLATFORM, glfw.PLATFORM_X11)
        assert glfw.init(), "there is no X display"
        cls.addClassCleanup(glfw.terminate)

    def setUp(self):
        glfw.window_hint(glfw.ALPHA_BITS, 8)
        self.window = glfw.create_window(SIZE, SIZE, "qlpipe", None, None)
        self.addCleanup(glfw.destroy_window, self.window)
        glfw.make_context_current(self.window)
        self.assertRegex(GL.glGetString(GL.GL_RENDERER).decode(), r"^zink .*\(qlpipe \(LLVM [\d.]+, \d+ bits\)")
        GL.glOrtho(0, SIZE, 0, SIZE, -1, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)
        self.expected = np.zeros((SIZE, SIZE, 3), np.uint8)

    def check(self):
        """Compares the back buffer, and then the window that the X server shows."""
        pixels = GL.glReadPixels(0, 0, SIZE, SIZE, GL.GL_RGB, GL.GL_UNSIGNED_BYTE)
        np.testing.assert_array_equal(np.frombuffer(pixels, np.uint8).reshape(self.expected.shape), self.expected)
        glfw.swap_buffers(self.window)
        (x, y), deadline = glfw.get_window_pos(self.window), time.monotonic() + 30
        while not np.array_equal(np.asarray(ImageGrab.grab((x, y, x + SIZE, y + SIZE)))[::-1], self.expected):
            self.assertLess(time.monotonic(), deadline, "the window does not show the frame")
            time.sleep(0.02)

    def test_depth_stencil_and_blending(self):
        GL.glEnable(GL.GL_DEPTH_TEST)
        GL.glEnable(GL.GL_STENCIL_TEST)
        GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_INCR)
        rectangle(0, 0, 32, 32, RED, z=0.5)
        rectangle(16, 16, 48, 48, GREEN)
        GL.glDisable(GL.GL_DEPTH_TEST)
        GL.glStencilFunc(GL.GL_EQUAL, 1, 255)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE)
        rectangle(0, 24, 64, 40, (*BLUE, 51))
        self.expected[16:48, 16:48] = GREEN
        self.expected[:32, :32] = RED
        self.expected[24:32, :48, 2] = self.expected[32:40, 16:48, 2] = 51
        self.check()

    def test_a_texture_cut_by_a_clip_plane(self):
        texels = np.random.default_rng(1).integers(0, 256, (8, 8, 3), np.uint8)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGB8, 8, 8, 0, GL.GL_RGB, GL.GL_UNSIGNED_BYTE, texels)
        for name in GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER:
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, GL.GL_NEAREST)
        GL.glEnable(GL.GL_TEXTURE_2D)
        GL.glClipPlane(GL.GL_CLIP_PLANE0, (-1, 0, 0, 44))
        GL.glEnable(GL.GL_CLIP_PLANE0)
        rectangle(0, 0, SIZE, SIZE)
        self.expected[:, :44] = texels.repeat(8, 0).repeat(8, 1)[:, :44]
        self.check()

    def test_points_lines_and_a_logic_operation(self):
        GL.glPointSize(4)
        for primitive, corners in (GL.GL_POINTS, [(10, 50)]), (GL.GL_LINES, [(8, 20.5), (40, 20.5)]):
            GL.glBegin(primitive)
            for corner in corners:
                GL.glVertex2f(*corner)
            GL.glEnd()
        GL.glEnable(GL.GL_COLOR_LOGIC_OP)
        GL.glLogicOp(GL.GL_XOR)
        rectangle(0, 0, 16, SIZE, RED)
        self.expected[48:52, 8:12] = self.expected[20, 8:40] = WHITE
        self.expected[:, :16, 0] ^= 255
        self.check()

    def test_a_stippled_strip_and_a_smooth_line(self):
        def strip(*corners):
            GL.glBegin(GL.GL_LINE_STRIP)
            for corner in corners:
                GL.glVertex2f(*corner)
            GL.glEnd()

        pattern = 0x1C47
        GL.glLineStipple(2, pattern)
        GL.glEnable(GL.GL_LINE_STIPPLE)
        strip((50.5, 4.5), (9.5, 4.5), (9.5, 30.5))
        pixels = [(4, x) for x in range(50, 9, -1)] + [(y, 9) for y in range(4, 30)]
        for count, pixel in enumerate(pixels):
            self.expected[pixel] = 255 * (pattern >> count // 2 % 16 & 1)
        GL.glDisable(GL.GL_LINE_STIPPLE)

        GL.glEnable(GL.GL_LINE_SMOOTH)
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE)
        strip((8, 40.75), (56, 40.75))
        self.expected[40, 8:56], self.expected[41, 8:56] = round(0.75 * 255), round(0.25 * 255)
        self.check()

    def test_a_shader_that_discards(self):
        source = """
            uniform float scale;
            void main() {
                vec2 pixel = floor(gl_FragCoord.xy);
                if (pixel.x < pixel.y) discard;
                gl_FragColor = vec4(pixel * scale / 255.0, 1.0, 1.0);
            }"""
        program = shaders.compileProgram(shaders.compileShader(source, GL.GL_FRAGMENT_SHADER))
        GL.glUseProgram(program)
        GL.glUniform1f(GL.glGetUniformLocation(program, "scale"), 3)
        rectangle(0, 0, SIZE, SIZE)
        y, x = np.indices((SIZE, SIZE))
        self.expected[x >= y] = np.dstack([3 * x, 3 * y, np.full_like(x, 255)])[x >= y]
        self.check()


if __name__ == "__main__":
    unittest.main()
