//! Decides what the worker does next, and when its present job is no longer worth finishing.
//!
//! The worker has one job at a time. Loading comes first. Any change is then drawn as a draft, at whatever resolution
//! keeps it quick, and drawn again in full once nothing has moved for a moment.

use std::time::{Duration, Instant};

use glam::UVec2;
use qlpipe_api::CancelToken;

use super::Session;
use super::resolution::Resolution;
use crate::worker::{Job, Reply, Shot, Take};

/// The least time from the start of one animated frame to that of the next.
const FRAME_PERIOD: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// How long a draft must have stood before it is sharpened: longer than the gaps within a drag.
const STILLNESS: Duration = Duration::from_millis(80);

/// After this long, the user is told of a job, and a draft that cannot be made coarser yields to a newer wish.
const SLOW: Duration = Duration::from_millis(700);

#[derive(Default)]
pub(super) struct Schedule {
    pub wants_screenshot: bool,
    load_at: Option<Instant>,
    flight: Option<Flight>,
    /// The last frame that ended, well or with a fault.
    landed: Option<Landed>,
    probed: Option<UVec2>,
    resolution: Resolution,
}

struct Flight {
    purpose: Purpose,
    started: Instant,
    cancel: CancelToken,
    is_slow: bool,
}

#[derive(Clone, Copy)]
enum Purpose {
    Load,
    /// A frame of this size, which may be less than the shot's.
    Draft(Shot, UVec2),
    Sharpen(Shot),
    Screenshot,
    Probe,
}

struct Landed {
    shot: Shot,
    is_sharp: bool,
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
        self.flight.iter().for_each(|flight| flight.cancel.cancel());
    }

    /// Notes that the job has ended.
    pub fn land(&mut self, reply: &Reply) {
        let Some(Flight { purpose, started, .. }) = self.flight.take() else { return };
        let (shot, size) = match (purpose, reply) {
            (_, Reply::Cancelled) | (Purpose::Load | Purpose::Screenshot | Purpose::Probe, _) => return,
            (Purpose::Draft(shot, size), _) => (shot, size),
            (Purpose::Sharpen(shot), _) => (shot, shot.size),
        };
        if let Reply::Drawn(picture, _) = reply {
            self.resolution.learn(picture.cost, size, shot.size);
        }
        self.landed = Some(Landed { shot, is_sharp: size == shot.size, started });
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
        if self.schedule.flight.is_none() {
            alarms.push(self.start_job(now));
        }
        alarms.extend(self.review_job(now));
        alarms.into_iter().flatten().filter(|&at| at > now).min()
    }

    /// What the worker is taking long over.
    pub fn slow_job(&self) -> Option<&'static str> {
        let flight = self.schedule.flight.as_ref().filter(|flight| flight.is_slow)?;
        Some(if matches!(flight.purpose, Purpose::Load) { "Loading…" } else { "Rendering…" })
    }

    fn has_feedback(&self) -> bool {
        self.scene.as_ref().is_some_and(|scene| scene.has_feedback)
    }

    fn review_job(&mut self, now: Instant) -> [Option<Instant>; 2] {
        let (wanted, is_playing, has_feedback) = (self.wanted(), self.is_playing(), self.has_feedback());
        let Schedule { flight, load_at, resolution, .. } = &mut self.schedule;
        let Some(flight) = flight.as_mut().filter(|flight| !flight.cancel.is_cancelled()) else { return [None; 2] };
        let (slow_at, overdue_at) = (flight.started + SLOW, flight.started + resolution.patience());
        if !flight.is_slow && slow_at <= now {
            (flight.is_slow, self.has_news) = (true, true);
        }
        let is_wasted = match flight.purpose {
            Purpose::Load | Purpose::Probe => false,
            Purpose::Screenshot => load_at.is_some() && flight.is_slow,
            _ if load_at.is_some() => true,
            Purpose::Sharpen(shot) => is_playing || wanted != Some(shot),
            Purpose::Draft(..) if !has_feedback && overdue_at <= now && resolution.retreat() => true,
            Purpose::Draft(shot, _) => flight.is_slow && wanted != Some(shot),
        };
        if is_wasted {
            flight.cancel.cancel();
        }
        [Some(slow_at), Some(overdue_at)]
    }

    /// Returns when there will be a job, if there is none yet.
    fn start_job(&mut self, now: Instant) -> Option<Instant> {
        if let Some(at) = self.schedule.load_at {
            if self.schedule.load_at.take_if(|at| *at <= now).is_some() {
                self.launch(Purpose::Load, now);
            }
            return Some(at);
        }
        let mut shot = self.wanted()?;
        if std::mem::take(&mut self.schedule.wants_screenshot) {
            return self.launch(Purpose::Screenshot, now);
        }
        let landed = self.schedule.landed.as_ref();
        if self.is_playing() {
            let due = landed.map_or(now, |landed| landed.started + FRAME_PERIOD);
            if self.is_hidden || now < due {
                return Some(due);
            }
            self.clock.tick(now, self.has_feedback());
            shot = self.wanted()?;
        }
        match self.schedule.landed.as_ref().filter(|landed| landed.shot == shot && !self.is_playing()) {
            None => {
                // Feedback reads the last frame pixel by pixel, so its size must not waver.
                let size = if self.has_feedback() { shot.size } else { self.schedule.resolution.draft(shot.size) };
                self.launch(Purpose::Draft(shot, size), now)
            }
            Some(Landed { is_sharp: false, started, .. }) if now < *started + STILLNESS => Some(*started + STILLNESS),
            Some(Landed { is_sharp: false, .. }) => self.launch(Purpose::Sharpen(shot), now),
            Some(_) if self.schedule.probed != self.cursor() => self.launch(Purpose::Probe, now),
            Some(_) => None,
        }
    }

    /// Returns no time to wake at, since the reply will do the waking.
    fn launch(&mut self, purpose: Purpose, started: Instant) -> Option<Instant> {
        let (cancel, cursor) = (CancelToken::new(), self.cursor());
        let take = |shot, size| Take { shot, size, edits: self.edits.clone(), cancel: cancel.clone() };
        self.worker.give(match purpose {
            Purpose::Load => Job::Load(Box::new(self.source.clone())),
            Purpose::Draft(shot, size) => Job::Draw(take(shot, size), cursor),
            Purpose::Sharpen(shot) => Job::Draw(take(shot, shot.size), cursor),
            Purpose::Screenshot => Job::Save(take(self.wanted()?, self.size)),
            Purpose::Probe => Job::Probe(cursor),
        });
        self.schedule.probed = cursor;
        self.schedule.flight = Some(Flight { purpose, started, cancel, is_slow: false });
        None
    }
}
