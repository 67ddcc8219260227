"""Threads, signals, forks and the exit. What could hang or crash runs in an interpreter of its own."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from numpy.testing import assert_array_equal

import qlpipe

# With `turns` below zero, only the loop budget ends it.
SPINNER = """
@uniform static turns: I32
@fragment fn shade(@position pixel: Vec4) -> Vec4 {
    var x = pixel.x
    var turn = 0
    while turn != turns {
        x = sin(x) + 0.1
        turn += 1
    }
    vec4(x)
}
"""


def test_threads_share_a_model(gltf):
    model = qlpipe.Model(gltf, size=24, maps="depth")
    calls = [{"azimuth": 20 * index, "background": "red" if index % 3 else None} for index in range(24)]
    with ThreadPoolExecutor(6) as pool:
        frames = list(pool.map(lambda options: qlpipe.render(model, **options), calls))
    for options, frame in zip(calls, frames, strict=True):
        assert_array_equal(frame.color, model.render(**options).color)


def test_other_threads_run_and_ctrl_c_stops_a_shader(script):
    # The timer can send its signal only if the lock is released. Without the signal, the shader ends in a fault.
    Path("spinner.ql").write_text(SPINNER)
    printed = script("""
        signal.signal(signal.SIGINT, signal.default_int_handler)
        qlpipe.configure(threads=2, loop_budget=2**31 - 1)
        spinner = qlpipe.Shader("spinner.ql", size=128)
        quick = spinner.render(uniforms={"turns": 1}).color
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            spinner.render(uniforms={"turns": -1})
        except KeyboardInterrupt as interrupt:
            print(interrupt.__context__, np.array_equal(spinner.render(uniforms={"turns": 1}).color, quick))
    """)
    assert printed == "None True\n"


def test_forked_workers_use_the_parents_model_while_its_threads_render(script, gltf):
    printed = script("""
        import multiprocessing
        model = qlpipe.Model("rings.gltf", size=24)
        wanted = [model.render(azimuth=angle).color for angle in range(4)]
        os.remove("rings.gltf")
        is_done = False

        def keep_busy():
            turn = 0
            while not is_done:
                turn += 1
                model.render(azimuth=turn)
                qlpipe.Shader.from_source(f"@fragment fn shade() -> Vec4 {{ vec4({turn}.0) }}").render(size=4)

        def view(angle):
            if angle == 3:
                qlpipe.configure(threads=1)
            fresh = qlpipe.Shader.from_source(f"@fragment fn shade() -> Vec4 {{ vec4(1.0, {angle}.0, 0.0, 1.0) }}")
            assert fresh.render(size=1).color[0, 0, 0] == 255
            return model.render(azimuth=angle).color

        busy = threading.Thread(target=keep_busy, daemon=True)
        busy.start()
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            print(np.array_equal(pool.map(view, range(4), chunksize=1), wanted))
        is_done = True
        busy.join()
    """)
    assert printed == "True\n"


def test_a_child_that_never_renders_can_exit(script):
    printed = script("""
        shader = qlpipe.Shader.from_source("@fragment fn shade() -> Vec4 { vec4(1.0) }")
        shader.render(size=4)
        if os.fork() == 0:
            del shader
            qlpipe.configure(threads=1)
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """)
    assert printed == "7\n"


def test_the_exit_is_clean_while_a_daemon_thread_compiles(script):
    printed = script("""
        has_begun = threading.Event()

        def compile_for_ever():
            for turn in range(10**6):
                qlpipe.Shader.from_source(f"@fragment fn shade() -> Vec4 {{ vec4({turn}.0) }}").render(size=4)
                has_begun.set()

        threading.Thread(target=compile_for_ever, daemon=True).start()
        print(has_begun.wait(600))
    """)
    assert printed == "True\n"
