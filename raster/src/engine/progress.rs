//! Tells the caller how far a pass has come.

use parking_lot::Mutex;

pub(crate) struct Progress<'a>(Mutex<State<'a>>);

struct State<'a> {
    callback: Box<dyn FnMut(f32) + Send + 'a>,
    reported: f32,
}

impl<'a> Progress<'a> {
    pub fn new(callback: Box<dyn FnMut(f32) + Send + 'a>) -> Self {
        Self(Mutex::new(State { callback, reported: 0.0 }))
    }

    /// Drops the report if another is under way: a callback that uses the pool may come back here on its own thread.
    pub fn report(&self, share: f32) {
        if let Some(mut state) = self.0.try_lock().filter(|state| share > state.reported) {
            state.reported = share;
            (state.callback)(share);
        }
    }
}
