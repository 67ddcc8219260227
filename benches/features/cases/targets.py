"""Writing to colour targets: formats, blending, several targets at once, and multisampling."""

from ..kit.case import case
from ..kit.drawing import ALPHA_BLEND, DEPTH, DEPTH_STENCIL, Draw, depth_test, pipeline
from ..kit.frames import one_pass


def fill(format):
    return one_pass(Draw(pipeline("front_to_back", "unlit", formats=[format])), formats=[format])


def blend(format):
    sprites = pipeline("large_sprites", "unlit", formats=[format], blend=ALPHA_BLEND)
    return one_pass(Draw(sprites, 300), formats=[format])


@case
def fill_r8unorm(random):
    return fill("r8unorm")


@case
def fill_rgba32float(random):
    return fill("rgba32float")


@case
def blend_rgba8unorm_srgb(random):
    return blend("rgba8unorm-srgb")


@case
def blend_rgba16float(random):
    return blend("rgba16float")


@case
def blend_small(random):
    return one_pass(Draw(pipeline("small_sprites", "unlit", blend=ALPHA_BLEND), 100_000))


@case
def gbuffer(random):
    formats = ["rgba16float", "rgba16float", "rgba8unorm", "r32float"]
    sprites = pipeline("large_sprites", "gbuffer", shaders="targets", tests=depth_test(), formats=formats)
    return one_pass(Draw(sprites, 200), formats=formats, depth=DEPTH)


@case
def msaa_blend(random):
    return one_pass(Draw(pipeline("large_sprites", "unlit", samples=4, blend=ALPHA_BLEND), 200), samples=4)


@case
def msaa_hdr(random):
    formats = ["rgba16float"]
    sprites = pipeline("large_sprites", "unlit", tests=depth_test(format=DEPTH_STENCIL), samples=4, formats=formats)
    return one_pass(Draw(sprites, 100), formats=formats, depth=DEPTH_STENCIL, samples=4)


@case
def msaa_sample_shading(random):
    sprites = pipeline("large_sprites", "per_sample", shaders="targets", tests=depth_test(), samples=4)
    return one_pass(Draw(sprites, 100), depth=DEPTH, samples=4)
