//! The thread that owns the scene. It does one job at a time, and answers each with one [`Reply`].

mod describe;
mod frame;
mod watch;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, SystemTime};

use glam::UVec2;
use qlpipe_api::{HostFunctions, Options, Renderer, Width};
use qlpipe_lang::Style;
use qlpipe_scene::{Error, Loader, Settings};

use crate::Viewer;
pub(crate) use describe::{Control, Description};
use frame::LoadedScene;
pub(crate) use frame::{Cost, Picture, Probe, RenderRequest, ViewState};
use watch::Watch;

/// How long the end of the process waits for a job that cannot be cancelled, such as a load.
const TIMEOUT: Duration = Duration::from_secs(5);

/// All that decides what a load gives, besides the contents of files.
#[derive(Clone)]
pub(crate) struct Source {
    pub input: PathBuf,
    pub settings: Settings,
    pub width: Option<Width>,
    pub threads: Option<NonZeroUsize>,
}

pub(crate) enum Job {
    /// If it fails, the scene before it stays.
    Load(Box<Source>),
    /// Draws a frame, and probes it at this pixel of the window.
    Draw(RenderRequest, Option<UVec2>),
    /// Probes the last frame.
    Probe(Option<UVec2>),
    /// Draws a frame into a new file.
    Save(RenderRequest),
}

pub(crate) enum Reply {
    Loaded(Description),
    NotLoaded(Message),
    Drawn(Box<Picture>, Option<Probe>),
    Faulted(Message),
    Cancelled,
    Probed(Option<Probe>),
    Saved(Result<Message, Message>),
}

/// What wakes the event loop.
pub(crate) enum Event {
    Done(Box<Reply>),
    FilesChanged,
}

/// A message without colours for the window, and with them for a terminal.
pub(crate) struct Message {
    pub plain: String,
    pub colored: String,
}

impl Message {
    fn new(render: impl Fn(Style) -> String) -> Self {
        Self { plain: render(Style::Plain), colored: render(Style::Colored) }
    }
}

impl From<Error> for Message {
    fn from(failure: Error) -> Self {
        Self::new(|style| failure.render(style))
    }
}

/// The event thread's handle to the worker.
pub(crate) struct Worker {
    jobs: Sender<Job>,
    /// Disconnects when the thread ends.
    alive: Receiver<()>,
}

impl Worker {
    pub fn start(viewer: &Viewer, send: impl Fn(Event) + Clone + Send + 'static) -> Result<Self, Error> {
        let (options, host_functions, notify) = (viewer.options.clone(), viewer.host_functions.clone(), send.clone());
        let loader = Loader::with_host_functions(Renderer::with_options(options.clone())?, host_functions.clone());
        let watch = Watch::new(move || notify(Event::FilesChanged));
        let mut state = State { options, host_functions, loader, watch, scene: None };
        let ((jobs, queue), (living, alive)) = (mpsc::channel(), mpsc::channel());
        let work = move || {
            queue.into_iter().for_each(|job| send(Event::Done(Box::new(state.perform(job)))));
            drop((state, living));
        };
        let thread = std::thread::Builder::new().name("scene".to_owned()).spawn(work);
        thread.map_err(|cause| Error::msg(format!("cannot start a thread: {cause}")))?;
        Ok(Self { jobs, alive })
    }

    pub fn submit(&self, job: Job) {
        self.jobs.send(job).expect("the worker runs until it is told to finish");
    }

    /// Lets the present job end, so that the process does not exit while LLVM runs or a screenshot is half written.
    pub fn finish(self) {
        drop(self.jobs);
        let _ = self.alive.recv_timeout(TIMEOUT);
    }
}

struct State {
    /// What the loader's renderer was made with.
    options: Options,
    host_functions: HostFunctions,
    loader: Loader,
    watch: Watch,
    scene: Option<LoadedScene>,
}

impl State {
    fn perform(&mut self, job: Job) -> Reply {
        match (job, &mut self.scene) {
            (Job::Load(source), _) => self.load(&source).map_or_else(|it| Reply::NotLoaded(it.into()), Reply::Loaded),
            (_, None) => Reply::Cancelled,
            (Job::Draw(request, cursor), Some(scene)) => match scene.draw(&request) {
                Ok(picture) => Reply::Drawn(Box::new(picture), cursor.and_then(|pixel| scene.probe(pixel))),
                Err(failure) if failure.is_cancelled() => Reply::Cancelled,
                Err(failure) => Reply::Faulted(failure.into()),
            },
            (Job::Probe(cursor), Some(scene)) => Reply::Probed(cursor.and_then(|pixel| scene.probe(pixel))),
            (Job::Save(request), Some(scene)) => Reply::Saved(match scene.save(&request) {
                Ok(path) => Ok(Message::new(|_| format!("saved {}", path.display()))),
                Err(failure) => Err(failure.into()),
            }),
        }
    }

    fn load(&mut self, source: &Source) -> Result<Description, Error> {
        if (source.width, source.threads) != (self.options.width, self.options.threads) {
            let options = Options { width: source.width, threads: source.threads, ..self.options.clone() };
            let renderer = Renderer::with_options(options.clone())?;
            (self.loader, self.options) = (Loader::with_host_functions(renderer, self.host_functions.clone()), options);
        }
        let started = SystemTime::now();
        let (scene, files) = self.loader.load_noting_files(&source.input, &source.settings);
        let watched = self.watch.follow(&files, started);
        let scene = scene?;
        let mut description = Description::new(&source.input, &scene, self.loader.renderer());
        let unwatched = watched.err().map(|cause| format!("warning: saving will not reload the scene: {cause}"));
        description.warnings.extend(unwatched.map(|text| Message::new(|_| text.clone())));
        self.scene = Some(LoadedScene::new(&source.input, scene));
        Ok(description)
    }
}
