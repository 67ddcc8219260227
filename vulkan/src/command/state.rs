//! The commands that set dynamic state.

use super::Recorder;
use crate::ffi::slice;
use crate::pipeline::{stencil_face, topology};
use crate::sampler::compare;
use ash::vk;

/// Sets a value for front faces, back faces or both.
fn set_faces<T: Copy>(values: &mut [T; 2], faces: vk::StencilFaceFlags, value: T) {
    for (own, face) in values.iter_mut().zip([vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK]) {
        if faces.contains(face) {
            *own = value;
        }
    }
}

/// There is one viewport, so the first can only be 0. The same goes for the scissor.
pub(crate) unsafe fn viewport(recorder: &mut Recorder, _: u32, count: u32, viewports: *const vk::Viewport) {
    viewport_with_count(recorder, count, viewports);
}

pub(crate) unsafe fn viewport_with_count(recorder: &mut Recorder, count: u32, viewports: *const vk::Viewport) {
    slice(viewports, count).first().inspect(|viewport| recorder.state_mut().set_viewport(viewport));
}

pub(crate) unsafe fn scissor(recorder: &mut Recorder, _: u32, count: u32, scissors: *const vk::Rect2D) {
    scissor_with_count(recorder, count, scissors);
}

pub(crate) unsafe fn scissor_with_count(recorder: &mut Recorder, count: u32, scissors: *const vk::Rect2D) {
    slice(scissors, count).first().inspect(|scissor| recorder.state_mut().set_scissor(scissor));
}

pub(crate) fn line_width(recorder: &mut Recorder, width: f32) {
    recorder.state_mut().line_width = width;
}

pub(crate) fn line_stipple(recorder: &mut Recorder, factor: u32, pattern: u16) {
    recorder.state_mut().set_line_stipple(factor, pattern);
}

pub(crate) fn depth_bias(recorder: &mut Recorder, constant: f32, clamp: f32, slope: f32) {
    recorder.state_mut().set_depth_bias(constant, clamp, slope);
}

pub(crate) fn blend_constants(recorder: &mut Recorder, color: &[f32; 4]) {
    recorder.state_mut().blend_constant = (*color).into();
}

/// The device lacks the feature for the depth bounds test, so it is always off, and no pipeline reads the bounds.
pub(crate) fn depth_bounds_test_enable(_: &mut Recorder, _: vk::Bool32) {}

pub(crate) fn depth_bounds(_: &mut Recorder, _: f32, _: f32) {}

pub(crate) fn cull_mode(recorder: &mut Recorder, mode: vk::CullModeFlags) {
    recorder.state_mut().set_cull_mode(mode);
}

pub(crate) fn front_face(recorder: &mut Recorder, face: vk::FrontFace) {
    recorder.state_mut().set_front_face(face);
}

pub(crate) fn primitive_topology(recorder: &mut Recorder, given: vk::PrimitiveTopology) {
    recorder.state_mut().topology = topology(given);
}

pub(crate) fn depth_test_enable(recorder: &mut Recorder, enable: vk::Bool32) {
    recorder.state_mut().tests_depth = enable != vk::FALSE;
}

pub(crate) fn depth_write_enable(recorder: &mut Recorder, enable: vk::Bool32) {
    recorder.state_mut().writes_depth = enable != vk::FALSE;
}

pub(crate) fn depth_compare_op(recorder: &mut Recorder, op: vk::CompareOp) {
    recorder.state_mut().depth_compare = compare(op);
}

pub(crate) fn stencil_test_enable(recorder: &mut Recorder, enable: vk::Bool32) {
    recorder.state_mut().tests_stencil = enable != vk::FALSE;
}

pub(crate) fn stencil_op(
    recorder: &mut Recorder,
    faces: vk::StencilFaceFlags,
    fail: vk::StencilOp,
    pass: vk::StencilOp,
    depth_fail: vk::StencilOp,
    op: vk::CompareOp,
) {
    set_faces(&mut recorder.state_mut().stencil_faces, faces, stencil_face([fail, pass, depth_fail], op));
}

pub(crate) fn stencil_compare_mask(recorder: &mut Recorder, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(&mut recorder.state_mut().stencil_compare_masks, faces, mask as u8);
}

pub(crate) fn stencil_write_mask(recorder: &mut Recorder, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(&mut recorder.state_mut().stencil_write_masks, faces, mask as u8);
}

pub(crate) fn stencil_reference(recorder: &mut Recorder, faces: vk::StencilFaceFlags, reference: u32) {
    set_faces(&mut recorder.state_mut().stencil_references, faces, reference as u8);
}
