//! Pixels that loop far longer than their neighbours, and so are set aside and shaded again.

use crate::rig::*;
use qlpipe::glam::{Vec4, vec4};
use qlpipe::*;

const SIZE: [u32; 2] = [150, 70];

/// One pixel in 53 takes hundreds of steps, in two loops.
const WALK: &str = "@uniform static bad: I32 = -1
fn walk(pixel: Vec4) -> F32 {
    let number = pixel.x as I32 + 151 * pixel.y as I32
    var (sum, left) = (number, if number % 53 == 0 { 300 + number % 7 } else { 1 })
    while left > 0 { left -= 1; sum = (5 * sum + left) % 9973 }
    if sum % 2 == 0 { for step in 0..(if number % 53 == 0 { 200 } else { 2 }) { sum = (3 * sum + step) % 9973 } }
    assert(bad < 0 || number < bad || number % 106 != 0 && number != bad + 700)
    sum as F32
}\n";

const PLACE: &str = "@vertex fn place(position: Vec4) -> Vec4 { position }\n";
const PLAIN: &str = "@fragment fn shade(@position pixel: Vec4) -> Vec4 { vec4(walk(pixel), 0, 0, 1) }";
const SLOPED: &str = "@fragment fn shade(@position pixel: Vec4) -> Vec4 {
    let sum = walk(pixel)
    assert(dfdx(sum) == walk(vec4(floor(pixel.x / 2.0) * 2.0 + 1.5, pixel.yzw)) - walk(vec4(floor(pixel.x / 2.0) * 2.0 + 0.5, pixel.yzw)))
    vec4(sum, dfdx(sum), 0, 1)
}";

fn walk(x: u32, y: u32) -> f32 {
    let number = x + 151 * y;
    let [first, second] = if number.is_multiple_of(53) { [300 + number % 7, 200] } else { [1, 2] };
    let sum = (0..first).rev().fold(number, |sum, left| (5 * sum + left) % 9973);
    (0..second * (1 - sum % 2)).fold(sum, |sum, step| (3 * sum + step) % 9973) as f32
}

/// Optimised code of the widest shape, which is what sheds.
fn wide_renderers() -> impl Iterator<Item = Renderer> {
    Width::ALL.into_iter().map(|width| {
        let machine = Machine { width, instructions: width.min(Width::widest()), registers: Some(Registers::Four) };
        Renderer::for_machine(machine, Options { cache: CodeCache::Off, ..Options::default() }).unwrap()
    })
}

fn draw(renderer: &Renderer, parts: &[&str], samples: Samples) -> Draw {
    let draw = Draw::new(&float_pipeline(renderer, &shader(parts)).samples(samples).build().unwrap());
    if parts.contains(&PLACE) { draw.mesh(&sheet(0.5)) } else { draw }
}

#[test]
fn every_pixel_is_finished_whether_it_is_shaded_alone_or_in_a_quad() {
    for renderer in wide_renderers() {
        for (parts, samples) in [
            (&[WALK, PLAIN][..], Samples::One),
            (&[WALK, PLACE, PLAIN], Samples::One),
            (&[WALK, PLACE, PLAIN], Samples::Four),
        ] {
            let image = render(&renderer, SIZE, &[draw(&renderer, parts, samples)]);
            assert_pixels(&image, 0.0, |x, y| vec4(walk(x, y), 0.0, 0.0, 1.0));
        }
    }
}

#[test]
fn a_neighbour_takes_its_derivative_from_the_finished_value_and_reports_no_false_fault() {
    for renderer in wide_renderers() {
        let image = render(&renderer, SIZE, &[draw(&renderer, &[WALK, SLOPED], Samples::One)]);
        assert_pixels(&image, 0.0, |x, y| Vec4::new(walk(x, y), walk(x | 1, y) - walk(x & !1, y), 0.0, 1.0));
    }
}

#[test]
fn a_fault_in_a_slow_pixel_precedes_a_later_one_in_a_quick_pixel() {
    for renderer in wide_renderers() {
        for parts in [&[WALK, PLAIN][..], &[WALK, PLACE, PLAIN]] {
            let draw = draw(&renderer, parts, Samples::One).with("bad", 3000).unwrap();
            let Err(Error::Fault { invocation, .. }) = try_render(&renderer, SIZE, &[draw]) else { panic!("no fault") };
            assert_eq!(invocation, Invocation::Pixel { x: 3074 % 151, y: 3074 / 151 });
        }
    }
}
