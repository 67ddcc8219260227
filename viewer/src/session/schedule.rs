//! Decides what the worker does next, and when its present job is no longer worth finishing.
//!
//! The worker has one job at a time. Loading comes first. Any change is then drawn as a draft, at whatever resolution
//! keeps it quick, and drawn again in full once nothing has moved for a moment.

use std::time::{Duration, Instant};

use glam::UVec2;
use qlpipe_api::CancelToken;

use super::Session;
use super::resolution::Resolution;
use crate::worker::{Job, RenderRequest, Reply, ViewState};

/// The least time from the start of one animated frame to that of the next.
const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// How long a draft must have stood before it is redrawn at full size: longer than the gaps within a drag.
const REFINE_DELAY: Duration = Duration::from_millis(80);

/// After this long, the user is told of a job, and a draft that cannot be made coarser is cancelled by any change.
const SLOW: Duration = Duration::from_millis(700);

#[derive(Default)]
pub(super) struct Schedule {
    pub wants_screenshot: bool,
    /// Whether the last load was only for another pose of the same files.
    pub only_pose_changed: bool,
    load_at: Option<Instant>,
    job: Option<RunningJob>,
    /// The last frame that ended, well or with a fault.
    finished: Option<FinishedFrame>,
    probed: Option<UVec2>,
    resolution: Resolution,
}

struct RunningJob {
    purpose: Purpose,
    started: Instant,
    cancel: CancelToken,
    is_slow: bool,
}

#[derive(Clone, Copy)]
enum Purpose {
    Load,
    /// A frame of this size, which may be less than the window's.
    Draft(ViewState, UVec2),
    Refine(ViewState),
    Screenshot,
    Probe,
}

struct FinishedFrame {
    state: ViewState,
    is_full_size: bool,
    started: Instant,
}

impl Schedule {
    pub fn load_in(&mut self, delay: Duration) {
        self.load_at = Some(Instant::now() + delay);
    }

    pub fn forget_costs(&mut self) {
        self.resolution = Resolution::default();
    }

    pub fn cancel(&mut self) {
        self.job.iter().for_each(|job| job.cancel.cancel());
    }

    /// Notes that the job has ended.
    pub fn finish_job(&mut self, reply: &Reply) {
        let Some(RunningJob { purpose, started, .. }) = self.job.take() else { return };
        let (state, size) = match (purpose, reply) {
            (_, Reply::Cancelled) | (Purpose::Load | Purpose::Screenshot | Purpose::Probe, _) => return,
            (Purpose::Draft(state, size), _) => (state, size),
            (Purpose::Refine(state), _) => (state, state.size),
        };
        if let Reply::Drawn(picture, _) = reply {
            self.resolution.record(picture.cost, size, state.size);
        }
        self.finished = Some(FinishedFrame { state, is_full_size: size == state.size, started });
    }
}

impl Session {
    /// Starts or cancels a job if it is time to. Returns when to call again, if nothing happens before.
    pub fn advance(&mut self) -> Option<Instant> {
        let now = Instant::now();
        if !self.is_playing() || self.is_hidden {
            self.clock.hold();
        }
        let mut alarms = vec![self.frame_rate.update(now)];
        if self.schedule.job.is_none() {
            alarms.push(self.start_job(now));
        }
        alarms.extend(self.review_job(now));
        alarms.into_iter().flatten().filter(|&at| at > now).min()
    }

    /// The label of the running job, if it is slow.
    pub fn slow_job(&self) -> Option<&'static str> {
        let job = self.schedule.job.as_ref().filter(|job| job.is_slow)?;
        Some(if matches!(job.purpose, Purpose::Load) { "Loading…" } else { "Rendering…" })
    }

    fn has_feedback(&self) -> bool {
        self.scene.as_ref().is_some_and(|scene| scene.has_feedback)
    }

    fn review_job(&mut self, now: Instant) -> [Option<Instant>; 2] {
        let (wanted, is_playing, has_feedback) = (self.wanted(), self.is_playing(), self.has_feedback());
        let Schedule { job, load_at, resolution, .. } = &mut self.schedule;
        let Some(job) = job.as_mut().filter(|job| !job.cancel.is_cancelled()) else { return [None; 2] };
        let (slow_at, overdue_at) = (job.started + SLOW, job.started + resolution.timeout());
        if !job.is_slow && slow_at <= now {
            (job.is_slow, self.needs_repaint) = (true, true);
        }
        let is_wasted = match job.purpose {
            Purpose::Load | Purpose::Probe => false,
            Purpose::Screenshot => load_at.is_some() && job.is_slow,
            _ if load_at.is_some() => true,
            Purpose::Refine(state) => is_playing || wanted != Some(state),
            Purpose::Draft(..) if !has_feedback && overdue_at <= now && resolution.coarsen() => true,
            Purpose::Draft(state, _) => job.is_slow && wanted != Some(state),
        };
        if is_wasted {
            job.cancel.cancel();
        }
        [Some(slow_at), Some(overdue_at)]
    }

    /// Returns when there will be a job, if there is none yet.
    fn start_job(&mut self, now: Instant) -> Option<Instant> {
        if let Some(at) = self.schedule.load_at {
            if self.schedule.load_at.take_if(|at| *at <= now).is_some() {
                self.load(false, now);
            }
            return Some(at);
        }
        let mut state = self.wanted()?;
        if self.needs_another_pose() {
            return self.load(true, now);
        }
        if std::mem::take(&mut self.schedule.wants_screenshot) {
            return self.launch(Purpose::Screenshot, now);
        }
        let finished = self.schedule.finished.as_ref();
        if self.is_playing() {
            let due = finished.map_or(now, |finished| finished.started + FRAME_PERIOD);
            if self.is_hidden || now < due {
                return Some(due);
            }
            self.clock.tick(now, self.has_feedback(), self.scene.as_ref().and_then(|scene| scene.period));
            state = self.wanted()?;
        }
        match self.schedule.finished.as_ref().filter(|finished| finished.state == state && !self.is_playing()) {
            None => {
                // Feedback reads the last frame pixel by pixel, so its size must not change.
                let size = if self.has_feedback() { state.size } else { self.schedule.resolution.draft(state.size) };
                self.launch(Purpose::Draft(state, size), now)
            }
            Some(FinishedFrame { is_full_size: false, started, .. }) if now < *started + REFINE_DELAY => {
                Some(*started + REFINE_DELAY)
            }
            Some(FinishedFrame { is_full_size: false, .. }) => self.launch(Purpose::Refine(state), now),
            Some(_) if self.schedule.probed != self.cursor() => self.launch(Purpose::Probe, now),
            Some(_) => None,
        }
    }

    /// Each load is drawn once before the next, so that dragging the time shows poses on the way.
    fn needs_another_pose(&self) -> bool {
        let is_drawn = self.schedule.finished.as_ref().is_some_and(|frame| frame.state.revision == self.revision);
        self.scene.as_ref().is_some_and(|scene| scene.has_animation && !scene.has_feedback)
            && self.source.settings.pose != self.clock.pose()
            && (is_drawn || self.schedule.wants_screenshot)
    }

    fn load(&mut self, only_pose_changed: bool, now: Instant) -> Option<Instant> {
        (self.source.settings.pose, self.schedule.only_pose_changed) = (self.clock.pose(), only_pose_changed);
        self.launch(Purpose::Load, now)
    }

    /// Returns no time to wake at, since the worker's reply wakes the event loop.
    fn launch(&mut self, purpose: Purpose, started: Instant) -> Option<Instant> {
        let (cancel, cursor) = (CancelToken::new(), self.cursor());
        let request = |state, size| RenderRequest { state, size, edits: self.edits.clone(), cancel: cancel.clone() };
        self.worker.submit(match purpose {
            Purpose::Load => Job::Load(Box::new(self.source.clone())),
            Purpose::Draft(state, size) => Job::Draw(request(state, size), cursor),
            Purpose::Refine(state) => Job::Draw(request(state, state.size), cursor),
            Purpose::Screenshot => Job::Save(request(self.wanted()?, self.size)),
            Purpose::Probe => Job::Probe(cursor),
        });
        self.schedule.probed = cursor;
        self.schedule.job = Some(RunningJob { purpose, started, cancel, is_slow: false });
        None
    }
}
