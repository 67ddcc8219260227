//! Tells when one of a scene's files changes.
//!
//! It watches folders and not files, because many editors save by renaming a new file over the old one, and because a
//! missing file may appear.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// How far a file's time stamp may lag behind the system's clock.
const STAMP_LAG: Duration = Duration::from_millis(10);

pub(super) struct Watch {
    watcher: notify::Result<RecommendedWatcher>,
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
    folders: BTreeSet<PathBuf>,
    on_change: Box<dyn Fn() + Send>,
}

impl Watch {
    pub fn new(on_change: impl Fn() + Clone + Send + 'static) -> Self {
        let files = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let (followed, notify) = (files.clone(), on_change.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let files = followed.lock().unwrap_or_else(PoisonError::into_inner);
            if event.is_ok_and(|event| concerns(&event, &files)) {
                notify();
            }
        });
        Self { watcher, files, folders: BTreeSet::new(), on_change: Box::new(on_change) }
    }

    /// Watches these files and no others. They were read at `read_at` or later.
    pub fn follow(&mut self, files: &[PathBuf], read_at: SystemTime) -> Result<(), String> {
        if files.is_empty() && self.folders.is_empty() {
            return Ok(());
        }
        let watcher = self.watcher.as_mut().map_err(|cause| cause.to_string())?;
        // A link may be pointed elsewhere, and what it points to may be saved.
        let files: BTreeSet<_> =
            files.iter().flat_map(|file| [located(file), file.canonicalize().ok()]).flatten().collect();
        let known = std::mem::replace(&mut *self.files.lock().unwrap_or_else(PoisonError::into_inner), files.clone());

        let nearest = |file: &PathBuf| file.ancestors().skip(1).find(|folder| folder.is_dir()).map(Path::to_owned);
        let before = std::mem::replace(&mut self.folders, files.iter().filter_map(nearest).collect());
        for folder in before.difference(&self.folders) {
            // It fails if the folder has gone, and its watch with it.
            let _ = watcher.unwatch(folder);
        }
        // Those that were watched before may since have been replaced by others of their name.
        let watched = self.folders.iter().map(|folder| watcher.watch(folder, RecursiveMode::NonRecursive));
        let outcome = watched.fold(Ok(()), Result::and).map_err(|cause| cause.to_string());

        let is_newer =
            |file: &PathBuf| file.metadata().and_then(|it| it.modified()).is_ok_and(|at| at + STAMP_LAG >= read_at);
        if files.difference(&known).any(is_newer) {
            (self.on_change)();
        }
        outcome
    }
}

/// The path that events name a file by: its folders resolved as far as they exist, and the rest as it is.
fn located(file: &Path) -> Option<PathBuf> {
    let file = std::path::absolute(file).ok()?;
    file.ancestors().skip(1).find_map(|folder| Some(folder.canonicalize().ok()?.join(file.strip_prefix(folder).ok()?)))
}

fn concerns(event: &Event, files: &BTreeSet<PathBuf>) -> bool {
    // Loading opens and reads the files, which must not start another load.
    let is_read = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
    event.need_rescan() || !is_read && event.paths.iter().any(|path| files.iter().any(|file| file.starts_with(path)))
}
