"""Arithmetic and memory access in a fragment shader, over the whole screen. `shading.wgsl` has the formulas."""

import numpy as np

from ..kit.case import case
from ..kit.drawing import Draw, pipeline
from ..kit.frames import one_pass
from ..kit.resources import bind_group, buffer


def shade(fragment, *resources):
    quad = pipeline("front_to_back", fragment, shaders="shading")
    return one_pass(Draw(quad, group=bind_group(quad, *resources) if resources else None))


@case
def pow(random):
    return shade("powers")


@case
def explog(random):
    return shade("exponentials")


@case
def trig(random):
    return shade("trigonometry")


@case
def mod(random):
    return shade("remainders")


@case
def denormals(random):
    return shade("denormals")


@case
def integers(random):
    return shade("integers")


@case
def derivatives(random):
    return shade("derivatives")


@case
def local_array(random):
    return shade("local_array")


@case
def clustered_lights(random):
    lights, light_lists = random.random((1024, 4), np.float32), random.integers(0, 1024, 20_000, np.uint32)
    return shade("clustered_lights", buffer(lights), buffer(light_lists))
