//! The commands for queries and timestamps.

use super::{Command, Recorder};
use crate::buffer::Buffer;
use crate::query_pool::{Queries, QueryPool};
use ash::vk;
use std::sync::Arc;

/// Every count of samples is precise.
pub(crate) fn begin(recorder: &mut Recorder, pool: Arc<QueryPool>, query: u32, _: vk::QueryControlFlags) {
    recorder.push(Command::BeginQuery(Queries::new(pool, query, 1)));
}

/// Only occlusion queries have a beginning and an end, and one of those is active at a time.
pub(crate) fn end(recorder: &mut Recorder, _: &QueryPool, _: u32) {
    recorder.push(Command::EndQuery);
}

/// The time is taken when all earlier commands have finished, whatever the stage. This serves both versions of the command.
pub(crate) fn write_timestamp<Stage>(recorder: &mut Recorder, _: Stage, pool: Arc<QueryPool>, query: u32) {
    recorder.push(Command::WriteTimestamp(Queries::new(pool, query, 1)));
}

pub(crate) fn reset(recorder: &mut Recorder, pool: Arc<QueryPool>, first: u32, count: u32) {
    recorder.push(Command::ResetQueries(Queries::new(pool, first, count)));
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub(crate) fn copy_results(
    recorder: &mut Recorder,
    pool: Arc<QueryPool>,
    first: u32,
    count: u32,
    buffer: &Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) {
    let (queries, destination) = (Queries::new(pool, first, count), buffer.memory().part(offset, vk::WHOLE_SIZE));
    recorder.push(Command::CopyQueries { queries, destination, stride, flags });
}
