//! What the user wants to see, and what the worker has delivered so far. `schedule` chooses the worker's next job.

mod clock;
mod frame_rate;
mod resolution;
mod schedule;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glam::{DVec2, UVec2, Vec4};
use qlpipe_api::{Value, Width};
use qlpipe_scene::{Drag, Settings, gallery};

use crate::Viewer;
use crate::orbit::Orbit;
use crate::worker::{Description, Event, Message, Picture, Probe, Reply, Source, ViewState, Worker};
use clock::Clock;
use frame_rate::FrameRate;
use schedule::Schedule;

/// Where the gallery opens.
const FIRST_SHADER: &str = "hyperbolic";

/// An editor's save is several changes in quick succession, and the file is whole only after the last.
const RELOAD_DELAY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Back,
    Forward,
}

/// Something that the user asks of the session.
pub(crate) enum Command {
    TogglePause,
    Step(Direction),
    Seek(f64),
    Restart,
    /// A drag, in pixels.
    Orbit(DVec2),
    /// A drag, in pixels.
    Pan(DVec2),
    /// Inwards, by notches of a wheel.
    Zoom(f64),
    ResetCamera,
    /// The `mouse` uniform, in the window's pixels.
    Point(Vec4),
    Set(String, Value),
    ResetUniforms,
    UseWidth(Width),
    UseThreads(NonZeroUsize),
    Open(PathBuf),
    Browse(Direction),
    Screenshot,
}

pub(crate) struct Session {
    pub source: Source,
    pub clock: Clock,
    /// The uniforms that the panel has changed.
    pub edits: BTreeMap<String, Value>,
    /// The last scene that loaded.
    pub scene: Option<Description>,
    /// The last frame that was drawn to its end.
    pub picture: Option<Picture>,
    pub probe: Option<Probe>,
    /// Why the files as they are now do not load.
    pub load_error: Option<Message>,
    /// Why the last frame stopped. It holds time still, so that it can be studied.
    pub fault: Option<Message>,
    /// A remark for the user, and when it was made.
    pub notice: Option<(String, Instant)>,
    /// Whether nobody can see the window.
    pub is_hidden: bool,
    /// The part of the window that shows the picture.
    pub size: UVec2,
    orbit: Orbit,
    mouse: Option<Vec4>,
    drag: Option<Drag>,
    /// Counts the loads and edits, each of which makes earlier pictures stale.
    revision: u64,
    schedule: Schedule,
    frame_rate: FrameRate,
    worker: Worker,
    report: fn(&str),
    /// Whether anything that the window shows has changed.
    needs_repaint: bool,
}

impl Session {
    /// Starts to load at once, while the window is still opening.
    pub fn new(viewer: &Viewer, worker: Worker) -> Self {
        let input = viewer.input.clone().unwrap_or_else(|| FIRST_SHADER.into());
        let (width, threads) = (viewer.options.width, viewer.options.threads);
        let mut session = Self {
            source: Source { input, settings: viewer.settings.clone(), width, threads },
            clock: Clock::new(viewer.time, viewer.is_paused),
            edits: BTreeMap::new(),
            scene: None,
            picture: None,
            probe: None,
            load_error: None,
            fault: None,
            notice: None,
            is_hidden: false,
            size: UVec2::ZERO,
            orbit: Orbit::default(),
            mouse: None,
            drag: None,
            revision: 0,
            schedule: Schedule::default(),
            frame_rate: FrameRate::default(),
            worker,
            report: viewer.report,
            needs_repaint: true,
        };
        session.schedule.load_in(Duration::ZERO);
        session.advance();
        session
    }

    pub fn resize(&mut self, size: UVec2) {
        self.size = size;
    }

    /// Shows another input. The settings that were meant for one input alone do not carry over.
    pub fn open(&mut self, input: PathBuf) {
        let Settings { samples, background, .. } = self.source.settings;
        self.source.settings = Settings { samples, background, ..Settings::default() };
        self.source.input = input;
        self.schedule.load_in(Duration::ZERO);
    }

    pub fn execute(&mut self, command: Command) {
        let (camera, height) = (self.picture.as_ref().map(|picture| picture.camera), f64::from(self.size.y.max(1)));
        match command {
            Command::TogglePause if self.fault.take().is_some() => self.clock.is_paused = false,
            Command::TogglePause => self.clock.is_paused ^= true,
            Command::Step(direction) => self.clock.step(direction),
            Command::Seek(time) => self.clock.time = time,
            Command::Restart => self.clock.restart(),
            Command::Orbit(pixels) => camera.into_iter().for_each(|camera| self.orbit.turn(camera, pixels / height)),
            Command::Pan(pixels) => camera.into_iter().for_each(|camera| self.orbit.pan(camera, pixels, height)),
            Command::Zoom(notches) => self.orbit.zoom(notches),
            Command::ResetCamera => self.orbit = Orbit::default(),
            Command::Point(mouse) => self.point(mouse),
            Command::Set(name, value) => {
                self.edits.insert(name, value);
                self.revision += 1;
            }
            Command::ResetUniforms => {
                self.edits.clear();
                self.schedule.load_in(Duration::ZERO);
            }
            Command::UseWidth(width) => {
                self.source.width = Some(width);
                self.schedule.load_in(Duration::ZERO);
            }
            Command::UseThreads(threads) => {
                self.source.threads = Some(threads);
                self.schedule.load_in(Duration::ZERO);
            }
            Command::Open(input) => self.open(input),
            Command::Browse(direction) => self.browse(direction),
            Command::Screenshot => self.schedule.wants_screenshot = self.scene.is_some(),
        }
    }

    /// A stray arrow key must not close the user's own file, so this works only within the gallery.
    fn browse(&mut self, direction: Direction) {
        let names: Vec<_> = gallery().collect();
        let Some(at) = names.iter().position(|name| Path::new(name) == self.source.input) else { return };
        let step = match direction {
            Direction::Back => names.len() - 1,
            Direction::Forward => 1,
        };
        self.open(names[(at + step) % names.len()].into());
    }

    pub fn receive(&mut self, event: Event) {
        let reply = match event {
            Event::FilesChanged => return self.schedule.load_in(RELOAD_DELAY),
            Event::Done(reply) => *reply,
        };
        self.schedule.finish_job(&reply);
        match reply {
            Reply::Loaded(scene) => return self.set_scene(scene),
            Reply::Cancelled => return,
            Reply::NotLoaded(error) => {
                (self.report)(&error.colored);
                self.load_error = Some(error);
            }
            Reply::Drawn(picture, probe) => {
                (self.picture, self.probe, self.fault) = (Some(*picture), probe, None);
                self.frame_rate.count();
            }
            Reply::Faulted(error) => {
                if self.fault.is_none() {
                    (self.report)(&error.colored);
                }
                self.fault = Some(error);
            }
            Reply::Probed(probe) => self.probe = probe,
            Reply::Saved(outcome) => {
                let message = outcome.unwrap_or_else(|error| error);
                (self.report)(&message.colored);
                self.notice = Some((message.plain, Instant::now()));
            }
        }
        self.needs_repaint = true;
    }

    fn set_scene(&mut self, scene: Description) {
        if !self.schedule.only_pose_changed {
            scene.warnings.iter().for_each(|warning| (self.report)(&warning.colored));
        }
        match &self.scene {
            // An edit outlives a reload, unless the files now give that uniform another value.
            Some(old) if old.input == scene.input => self.edits.retain(|name, _| old.value(name) == scene.value(name)),
            _ => {
                self.edits.clear();
                self.orbit = Orbit::default();
                self.clock.restart();
                self.schedule.forget_costs();
            }
        }
        if scene.has_feedback {
            self.clock.restart();
        }
        (self.scene, self.load_error, self.fault) = (Some(scene), None, None);
        self.revision += 1;
    }

    /// What the window should show. Inputs that the scene does not read are left out, so that they cause no redraw.
    fn wanted(&self) -> Option<ViewState> {
        let scene = self.scene.as_ref().filter(|_| self.size.min_element() > 0)?;
        let frame =
            self.clock.frame.saturating_add(if scene.has_feedback { self.clock.frames_before_start() } else { 0 });
        let (time, number) = if scene.is_animated { (self.clock.time, frame) } else { (0.0, 0) };
        Some(ViewState {
            size: self.size,
            time,
            time_step: self.clock.time_step,
            number,
            mouse: self.mouse.filter(|_| scene.reads_mouse).unwrap_or_default(),
            drag: self.drag.filter(|_| scene.reads_mouse),
            orbit: if scene.reads_camera { self.orbit } else { Orbit::default() },
            print_pixel: self.cursor().filter(|_| scene.prints),
            revision: self.revision,
        })
    }

    fn point(&mut self, mouse: Vec4) {
        let (end, is_held) = (mouse.truncate().truncate(), mouse.z > 0.0);
        self.mouse = Some(mouse);
        self.drag = match self.drag {
            Some(drag) if drag.is_held => Some(Drag { end, is_held, ..drag }),
            _ if is_held => Some(Drag { start: end, end, is_held }),
            finished => finished,
        };
    }

    /// The pixel that the pointer was last over.
    fn cursor(&self) -> Option<UVec2> {
        let position = self.mouse?.truncate().truncate();
        Some(position.as_uvec2()).filter(|pixel| position.min_element() >= 0.0 && pixel.cmplt(self.size).all())
    }

    pub fn is_playing(&self) -> bool {
        !self.clock.is_paused && self.fault.is_none() && self.scene.as_ref().is_some_and(|scene| scene.is_animated)
    }

    /// Whether the window needs painting for something that has happened since the last call.
    pub fn take_repaint_request(&mut self) -> bool {
        std::mem::take(&mut self.needs_repaint)
    }

    pub fn name(&self) -> String {
        self.source.input.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, "\u{fffd}")
    }

    pub fn title(&self) -> String {
        let renderer = self.scene.as_ref().map_or("qlpipe", |scene| &scene.renderer);
        let state = match self.load_error.as_ref().or(self.fault.as_ref()) {
            Some(_) => " - error",
            None if self.clock.is_paused => " - paused",
            None => "",
        };
        format!("{} - {renderer} - {} fps{state}", self.name(), self.frame_rate.shown)
    }

    pub fn close(mut self) {
        self.schedule.cancel();
        self.worker.finish();
    }
}
