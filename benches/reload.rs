//! Times the viewer from the save of the raymarch shader to the new picture on the screen, in the default window with
//! its panel, while time runs and with the disk cache off. It needs Xvfb and xdotool.

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/viewer/desktop.rs"]
mod desktop;
#[cfg(target_os = "linux")]
#[path = "../tests/tools/tool.rs"]
mod tool;

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("skipped: this benchmark runs on Linux");
}

#[cfg(target_os = "linux")]
fn main() {
    use std::time::{Duration, Instant};

    const SOURCE: &str = include_str!("scenes/raymarch.ql");
    const SAVES: u8 = 15;
    const TARGET_MS: f64 = 300.0;

    // Each version is a new text, which says in the blue of every pixel which version it is.
    let version = |number: u8| {
        let result = "vec4(pow(color, vec3(0.4545)), 1.0)";
        assert!(SOURCE.contains(result));
        SOURCE.replace(result, &format!("vec4(pow(color, vec3(0.4545)).rg, {}.0 / 255.0, 1.0)", 100 + number))
    };
    let Some(mut desktop) = desktop::Desktop::start(&[("raymarch.ql", &version(0))]) else { return };
    desktop.view("raymarch.ql");
    let shown = || desktop.screenshot((1, 1)).get_pixel(0, 0)[2].wrapping_sub(100);
    desktop.until("the first picture", || shown() == 0);

    let time = |number: u8| {
        std::thread::sleep(Duration::from_millis(300));
        let (text, saved) = (version(number), Instant::now());
        desktop.write_by_renaming("raymarch.ql", &text);
        while shown() != number {
            assert!(saved.elapsed() < Duration::from_secs(30), "no new picture:\n{}", desktop.log());
            std::thread::sleep(Duration::from_millis(2));
        }
        1000.0 * saved.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (1..=SAVES).map(time).collect();
    times.sort_by(f64::total_cmp);
    let (median, least, most) = (times[times.len() / 2], times[0], times[times.len() - 1]);
    println!("{}", desktop.xdotool("getwindowname WINDOW"));
    println!(
        "save to picture: {median:.0} ms, the median of {SAVES} from {least:.0} to {most:.0}; the target is {TARGET_MS} ms"
    );
    desktop.quit();
}
