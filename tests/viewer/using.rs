//! What the keys, the pointer and the panel do.

use std::time::Duration;

use crate::desktop::Desktop;
use crate::{differences, with_scene};

/// The colour of the panel's background.
const PANEL: [u8; 3] = [17, 19, 26];

const WAVES: &str = "
    @uniform static resolution: Vec2
    @uniform static time: F32
    @fragment fn shade(@position at: Vec4) -> Vec4 { vec4(at.xy / resolution, fract(0.1 * at.x + 7.0 * time), 1.0) }
";

#[test]
fn paused_and_without_its_panel_the_window_is_what_render_gives() {
    let Some(mut desktop) = Desktop::start(&[("waves.ql", WAVES), ("waves-1.png", "precious")]) else { return };
    desktop.view("waves.ql --size 400x300 --time 2");
    let title = || desktop.xdotool("getwindowname WINDOW");
    desktop.until("a frame rate", || !title().contains(" 0 fps"));
    assert!(title().starts_with("waves.ql - qlpipe (LLVM "), "{}", title());

    let picture = desktop.render("waves.ql --size 400x300 --time 2");
    desktop.xdotool("key Tab space r");
    desktop.shows("the picture at the start", &picture);
    desktop.xdotool("key period period period comma");
    desktop.shows("two steps on", &desktop.render(&format!("waves.ql --size 400x300 --time {}", 2.0 + 2.0 / 60.0)));

    desktop.xdotool("key r windowsize WINDOW 333 251");
    let resized = desktop.render("waves.ql --size 333x251 --time 2");
    desktop.shows("the new size", &resized);
    desktop.until("a second with no work at all", || {
        let before = desktop.ticks();
        std::thread::sleep(Duration::from_secs(1));
        desktop.ticks() == before
    });

    desktop.xdotool("key s");
    desktop.until("a screenshot", || desktop.path("waves-2.png").exists());
    assert!(image::open(desktop.path("waves-2.png")).unwrap().into_rgb8() == resized);
    assert_eq!(std::fs::read(desktop.path("waves-1.png")).unwrap(), b"precious");
    desktop.quit();
}

#[test]
fn a_models_animation_plays_and_equals_render() {
    let Some(mut desktop) = Desktop::start(&[]) else { return };
    for name in ["moving.gltf", "moving.bin", "tile.png"] {
        let samples = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scene/tests/samples");
        std::fs::copy(samples.join(name), desktop.path(name)).unwrap();
    }
    let model = "moving.gltf --size 160x120 --background white";
    let render = |time: f64, options: &str| desktop.render(&format!("{model} --time {time} {options}"));
    let (start, stepped) = (render(0.5, ""), render(0.5 + 3.0 / 60.0, ""));
    assert!(differences(&start, &stepped) > 20);
    desktop.view(&format!("{model} --time 0.5 --paused --no-panel"));
    desktop.shows("the pose at the start", &start);
    desktop.xdotool("key period period period");
    desktop.shows("the pose three steps on", &stepped);

    // Once time has run, the camera is that of a sequence.
    let played = desktop.render(&format!("{model} --time 0.5 --frame 0"));
    desktop.xdotool("key space");
    for _ in 0..3 {
        let before = desktop.screenshot((160, 120));
        desktop.until("motion", || differences(&desktop.screenshot((160, 120)), &before) > 20);
    }
    desktop.xdotool("key r space");
    desktop.xdotool(&format!("key{}", " comma".repeat(60)));
    desktop.shows("the start, through the camera of the whole animation", &played);
    desktop.xdotool("key r");
    desktop.shows("the first picture again", &start);
    desktop.quit();
}

#[test]
fn dragging_orbits_and_pans_and_the_wheel_zooms() {
    let Some(mut desktop) = with_scene() else { return };
    desktop.view("scene.toml --size 320x240 --no-panel");
    let first = desktop.render("scene.toml");
    desktop.shows("the first picture", &first);

    // In a window of this height, a pixel is a degree.
    let turned = desktop.render("scene.toml --azimuth -45 --elevation 32");
    assert!(differences(&first, &turned) > 1000);
    desktop.xdotool("mousemove 100 100 mousedown 1 mousemove 140 105 mousemove 180 110 mouseup 1");
    desktop.until("the turned picture", || differences(&desktop.screenshot((320, 240)), &turned) < 10);

    for gesture in ["mousedown 3 mousemove 220 130 mouseup 3", "click 4 click 4"] {
        desktop.xdotool("key c");
        desktop.shows("the first picture again", &first);
        desktop.xdotool(gesture);
        desktop.until(gesture, || differences(&desktop.screenshot((320, 240)), &first) > 1000);
    }
    desktop.quit();
}

#[test]
fn the_panel_works_at_twice_the_scale_and_its_edits_outlive_a_reload() {
    let source = |default: f32, blue: f32| {
        format!(
            "@uniform @range(0, 1) static level: F32 = {default:?}
             @fragment fn shade() -> Vec4 {{ vec4(level, 0.0, {blue:?}, 1.0) }}"
        )
    };
    let Some(mut desktop) = Desktop::start(&[("a.ql", &source(0.0, 1.0))]) else { return };
    desktop.environment = vec![("WINIT_X11_SCALE_FACTOR", "2")];
    desktop.view("a.ql --size 1080x600");
    let color_at = |x, y| *desktop.screenshot((x + 1, y + 1)).get_pixel(x, y);
    let turns = |color: [u8; 3]| desktop.until(&format!("the colour {color:?}"), || color_at(2, 2).0 == color);
    turns([0, 0, 255]);
    desktop.until("a panel twice as wide as usual", || {
        color_at(399, 400).0 == [0, 0, 255] && color_at(400, 400).0 == PANEL
    });

    desktop.xdotool("mousemove 700 182 mousedown 1 mousemove 1070 182");
    turns([255, 0, 255]);
    desktop.xdotool("mouseup 1");
    desktop.xdotool("mousemove 700 494 click 1");
    desktop.until("the narrowest vectors", || desktop.xdotool("getwindowname WINDOW").contains("128 bits"));
    desktop.write("a.ql", &source(0.0, 0.0));
    turns([255, 0, 0]);
    desktop.write("a.ql", &source(0.2, 0.0));
    turns([51, 0, 0]);
    desktop.quit();
}

#[test]
fn the_panel_covers_none_of_the_picture_and_its_swatches_have_the_colours_that_are_drawn() {
    let source = "
        @uniform static resolution: Vec2
        @uniform @color static plain: Vec3 = vec3(.8, .4, .2)
        @uniform @linear_color static light: Vec3 = vec3(.1, .3, .6)
        @fragment fn shade(@position at: Vec4) -> Vec4 {
            vec4(select(plain, 1.055 * pow(light, 1 / 2.4) - .055, at.x > resolution.x / 2), 1)
        }";
    let Some(mut desktop) = Desktop::start(&[("a.ql", source)]) else { return };
    desktop.view("a.ql --size 640x300");
    let picture = desktop.render("a.ql --size 300x300");
    desktop.shows("the whole picture beside the panel", &picture);
    for drawn in [picture[(0, 0)], picture[(299, 0)]] {
        desktop.until(&format!("a swatch of {drawn:?}"), || {
            desktop
                .screenshot((640, 300))
                .enumerate_pixels()
                .filter(|&(x, _, color)| x >= 300 && *color == drawn)
                .count()
                > 300
        });
    }
    desktop.xdotool("key Tab");
    desktop.shows("the picture in the whole window", &desktop.render("a.ql --size 640x300"));
    desktop.quit();
}

#[test]
fn with_no_input_the_arrows_browse_the_gallery() {
    let Some(mut desktop) = Desktop::start(&[]) else { return };
    desktop.view("--size 64x36 --paused --no-panel");
    desktop.shows("the first of the gallery", &desktop.render("hyperbolic --size 64x36"));
    desktop.xdotool("key Right Left Left");
    desktop.shows("the one before", &desktop.render("clouds --size 64x36"));
    desktop.quit();
}

#[test]
fn a_fault_holds_time_and_keeps_the_last_picture() {
    let source = "
        @uniform static frame: I32
        @fragment fn shade() -> Vec4 { vec4(0.0, [0.2, 0.4, 0.6][frame], 1.0, 1.0) }";
    let Some(mut desktop) = Desktop::start(&[("a.ql", source)]) else { return };
    desktop.view("a.ql --size 480x320 --no-panel");
    let has_failed = || desktop.xdotool("getwindowname WINDOW").ends_with("error");
    let turns = |green| desktop.until("a frame", || desktop.screenshot((480, 320))[(479, 319)].0 == [0, green, 255]);
    desktop.until("the fault", has_failed);
    turns(153);
    assert!(desktop.log().contains("a.ql:3:"), "{}", desktop.log());
    desktop.xdotool("key comma comma");
    turns(102);
    desktop.until("the fault to go", || !has_failed());
    desktop.quit();
}
