"""Depth tests, stencil tests and discard. Most cases hide many fragments, which a driver need not shade."""

from ..kit.case import case
from ..kit.drawing import ALPHA_BLEND, DEPTH, DEPTH_STENCIL, Draw, depth_test, pipeline, stencil_test
from ..kit.frames import one_pass

REPLACE = {"compare": "always", "pass_op": "replace"}
EQUAL = {"compare": "equal"}


def stencil_only(vertex, front, back=None):
    """A pipeline that writes neither colour nor depth."""
    return pipeline(vertex, "unlit", tests=stencil_test(front, back, write_depth=False), write_mask=0)


def compare_with_zero(commands):
    commands.set_stencil_reference(0)


@case
def stencil_mask(random):
    """Four blended layers behind a mask of small holes."""
    layers = pipeline("front_to_back", "lit", tests=stencil_test(EQUAL, write_depth=False), blend=ALPHA_BLEND)
    return one_pass(Draw(stencil_only("small_sprites", REPLACE), 1500), Draw(layers, 4), depth=DEPTH_STENCIL)


@case
def stencil_tag_front(random):
    """Twelve layers that tag the pixels they win, of which the first hides the rest."""
    return one_pass(Draw(pipeline("front_to_back", "lit", tests=stencil_test(REPLACE)), 12), depth=DEPTH_STENCIL)


@case
def stencil_tag_sprites(random):
    return one_pass(Draw(pipeline("large_sprites", "lit", tests=stencil_test(REPLACE)), 500), depth=DEPTH_STENCIL)


@case
def stencil_path(random):
    """Fills a path by the non-zero winding rule: stencil, then cover."""
    increment, decrement = ({"compare": "always", "pass_op": op} for op in ("increment-wrap", "decrement-wrap"))
    winding = stencil_only("path_fan", increment, decrement)
    non_zero = stencil_test({"compare": "not-equal", "pass_op": "zero"}, write_depth=False)
    cover = pipeline("front_to_back", "unlit", tests=non_zero)
    return one_pass(compare_with_zero, Draw(winding, 8, vertices=600), Draw(cover), depth=DEPTH_STENCIL)


@case
def stencil_volumes(random):
    """Counts the fragments that fail the depth test, as shadow volumes do."""
    scene = pipeline("large_sprites", "unlit", tests=depth_test(format=DEPTH_STENCIL))
    volumes = stencil_only("large_sprites", {"compare": "always", "depth_fail_op": "increment-wrap"})
    return one_pass(Draw(scene, 100), Draw(volumes, 500), depth=DEPTH_STENCIL)


@case
def discard_sprites(random):
    discs = pipeline("large_sprites", "disc", shaders="depth_stencil", tests=depth_test())
    return one_pass(Draw(discs, 500), depth=DEPTH)


@case
def discard_stencil(random):
    discs = pipeline("large_sprites", "disc", shaders="depth_stencil", tests=stencil_test(REPLACE))
    return one_pass(Draw(discs, 500), depth=DEPTH_STENCIL)


@case
def frag_depth(random):
    spheres = pipeline("large_sprites", "sphere", shaders="depth_stencil", tests=depth_test())
    return one_pass(Draw(spheres, 200), depth=DEPTH)


@case
def depth_only(random):
    return one_pass(Draw(pipeline("large_sprites", None, tests=depth_test()), 2000), formats=(), depth=DEPTH)


@case
def depth_prepass(random):
    equal = depth_test(write=False, compare="equal")
    prepass = pipeline("invariant_sprites", "unlit", shaders="depth_stencil", tests=depth_test(), write_mask=0)
    shading = pipeline("invariant_sprites", "lit", shaders="depth_stencil", tests=equal)
    return one_pass(Draw(prepass, 500), Draw(shading, 500), depth=DEPTH)


@case
def hidden_blend(random):
    """Blended sprites, most of them behind an opaque wall."""
    wall = pipeline("front_to_back", "unlit", tests=depth_test())
    sprites = pipeline("large_sprites", "lit", tests=depth_test(write=False), blend=ALPHA_BLEND)
    return one_pass(Draw(wall), Draw(sprites, 1000), depth=DEPTH)
