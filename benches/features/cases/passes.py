"""The fixed costs of passes and of pipeline changes, and passes that sample what an earlier pass drew."""

from itertools import pairwise

from wgpu import TextureUsage

from ..kit.case import case
from ..kit.drawing import ALPHA_BLEND, DEPTH, DEPTH_STENCIL, Draw, RenderPass, depth_test, pipeline
from ..kit.frames import many_passes, one_pass
from ..kit.resources import SAMPLED, attachment, bind_group, device, random_texture


@case
def load_passes(random):
    """Forty passes that each add a few small sprites to the same large attachments."""
    target = attachment()
    sprites = Draw(pipeline("small_sprites", "unlit", tests=depth_test(format=DEPTH_STENCIL)), 20)
    first = RenderPass([sprites], [target.create_view()], attachment(DEPTH_STENCIL).create_view())
    return many_passes([first] + 39 * [first._replace(load="load")], target)


@case
def tiny_passes(random):
    target = attachment(size=(32, 32, 1))
    return many_passes(500 * [RenderPass([Draw(pipeline("front_to_back", "unlit"))], [target.create_view()])], target)


@case
def pipeline_switches(random):
    """Small draws that take turns at sixteen pipelines, half of which blend."""
    pipelines = [
        pipeline("small_sprites", "dimmed", shaders="passes", constants={"brightness": 1 - step / 40}, blend=blend)
        for step, blend in enumerate(8 * [None, ALPHA_BLEND])
    ]
    return one_pass(*(Draw(pipelines[index % 16], 1 + index % 5) for index in range(5000)))


@case
def shadow_pcf(random):
    """Draws a shadow map, and filters it with nine comparisons for each pixel."""
    shadow_map, target = attachment(DEPTH, (2048, 2048, 1)).create_view(), attachment()
    casters = Draw(pipeline("large_sprites", None, tests=depth_test()), 50)
    shadows = pipeline("front_to_back", "shadows", shaders="passes")
    sampler = device().create_sampler(compare="less", mag_filter="linear", min_filter="linear")
    receiver = Draw(shadows, group=bind_group(shadows, shadow_map, sampler))
    return many_passes([RenderPass([casters], [], shadow_map), RenderPass([receiver], [target.create_view()])], target)


@case
def mip_chain(random):
    """Draws each mip level of an sRGB texture from the level before it."""
    format, usage = "rgba8unorm-srgb", SAMPLED | TextureUsage.RENDER_ATTACHMENT
    image = random_texture(random, format, (2048, 2048, 1), levels=12, usage=usage)
    levels = [image.create_view(base_mip_level=level, mip_level_count=1) for level in range(12)]
    downsample = pipeline("front_to_back", "downsample", shaders="passes", formats=[format])
    sampler = device().create_sampler(min_filter="linear")
    passes = [
        RenderPass([Draw(downsample, group=bind_group(downsample, source, sampler))], [target])
        for source, target in pairwise(levels)
    ]
    # Later levels average the noise to a flat grey, which would hide a fault.
    return many_passes(passes, image, level=2)
