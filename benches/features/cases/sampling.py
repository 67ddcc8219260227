"""Reading textures: formats, filters and dimensions. Every pixel of the screen takes four samples of noise."""

from ..kit.case import case
from ..kit.drawing import Draw, pipeline
from ..kit.frames import one_pass
from ..kit.resources import bind_group, device, random_texture

SIZE = (1024, 1024, 1)


def sampler():
    filters = {f"{kind}_filter": "linear" for kind in ("mag", "min", "mipmap")}
    return device().create_sampler(**filters, **{f"address_mode_{axis}": "repeat" for axis in "uvw"})


def sample(vertex, fragment, *resources):
    quad = pipeline(vertex, fragment, shaders="sampling")
    return one_pass(Draw(quad, group=bind_group(quad, *resources)))


def mipmapped_floor(random, format):
    image = random_texture(random, format, SIZE, levels=8)
    return sample("floor_plane", "sample_2d", image.create_view(), sampler())


@case
def tex_rgba8unorm(random):
    return mipmapped_floor(random, "rgba8unorm")


@case
def tex_rgba8unorm_srgb(random):
    return mipmapped_floor(random, "rgba8unorm-srgb")


@case
def tex_rgba16float(random):
    return mipmapped_floor(random, "rgba16float")


@case
def tex_rgba32float(random):
    return mipmapped_floor(random, "rgba32float")


@case
def tex_bc1(random):
    return mipmapped_floor(random, "bc1-rgba-unorm")


@case
def tex_magnify(random):
    image = random_texture(random, "rgba8unorm", (64, 64, 1))
    return sample("front_to_back", "sample_2d", image.create_view(), sampler())


@case
def tex_lod(random):
    image = random_texture(random, "rgba8unorm", SIZE, levels=8)
    return sample("front_to_back", "sample_level", image.create_view(), sampler())


@case
def tex_cube(random):
    faces = random_texture(random, "rgba8unorm", (512, 512, 6), levels=7)
    return sample("floor_plane", "sample_cube", faces.create_view(dimension="cube"), sampler())


@case
def tex_3d(random):
    volume = random_texture(random, "rgba8unorm", (64, 64, 64), dimension="3d")
    return sample("front_to_back", "sample_3d", volume.create_view(), sampler())


@case
def tex_load(random):
    return sample("front_to_back", "load", random_texture(random, "rgba8unorm", SIZE).create_view())


@case
def tex_gather(random):
    return sample("front_to_back", "gather", random_texture(random, "rgba8unorm", SIZE).create_view(), sampler())
