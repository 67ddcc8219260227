//! What keys and the pointer mean.

use glam::{DVec2, Vec4};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, NamedKey};

use super::Interface;
use crate::session::{Command, Direction, Session};

/// What the help overlay lists.
pub(crate) const BINDINGS: &[(&str, &str)] = &[
    ("Drag", "Orbit"),
    ("Right or Shift drag", "Pan"),
    ("Wheel", "Zoom"),
    ("C", "Reset the camera"),
    ("Space", "Pause or play"),
    (", and .", "Step a frame back or on"),
    ("R", "Restart time"),
    ("Left and Right", "Browse the gallery"),
    ("Drop a file", "Open it"),
    ("S", "Save a screenshot"),
    ("F or F11", "Fullscreen"),
    ("Tab", "Show or hide the panel"),
    ("H or F1", "Show or hide this help"),
    ("Escape", "Quit"),
];

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 50.0;

/// What a key or a button of the panel does.
pub(crate) enum Action {
    Session(Command),
    TogglePanel,
    ToggleHelp,
    ToggleFullscreen,
    Quit,
}

impl From<Command> for Action {
    fn from(command: Command) -> Self {
        Self::Session(command)
    }
}

impl Action {
    pub fn of_key(key: &Key) -> Option<Self> {
        Some(match key.as_ref() {
            Key::Named(NamedKey::Space) => Command::TogglePause.into(),
            Key::Character(",") => Command::Step(Direction::Back).into(),
            Key::Character(".") => Command::Step(Direction::Forward).into(),
            Key::Character("r" | "R") => Command::Restart.into(),
            Key::Character("c" | "C") => Command::ResetCamera.into(),
            Key::Character("s" | "S") => Command::Screenshot.into(),
            Key::Named(NamedKey::ArrowLeft) => Command::Browse(Direction::Back).into(),
            Key::Named(NamedKey::ArrowRight) => Command::Browse(Direction::Forward).into(),
            Key::Character("f" | "F") | Key::Named(NamedKey::F11) => Self::ToggleFullscreen,
            Key::Character("h" | "H" | "?") | Key::Named(NamedKey::F1) => Self::ToggleHelp,
            Key::Named(NamedKey::Tab) => Self::TogglePanel,
            Key::Named(NamedKey::Escape) => Self::Quit,
            _ => return None,
        })
    }

    /// Whether holding its key does it again and again.
    pub fn repeats(&self) -> bool {
        matches!(self, Self::Session(Command::Step(_)))
    }
}

/// The pointer as the picture sees it. A drag belongs to whatever it started on, the picture or the interface.
#[derive(Default)]
pub(crate) struct Pointer {
    /// In pixels.
    position: DVec2,
    /// The buttons that went down on the picture.
    held: Vec<MouseButton>,
    has_shift: bool,
}

impl Pointer {
    pub fn follow(&mut self, event: &WindowEvent, interface: &Interface, session: &mut Session) {
        let width = f64::from(session.size.x);
        let is_on_picture = |position: DVec2| position.x < width && !interface.has_pointer(position);
        match *event {
            WindowEvent::ModifiersChanged(modifiers) => self.has_shift = modifiers.state().shift_key(),
            WindowEvent::CursorMoved { position, .. } => {
                let position = DVec2::new(position.x, position.y);
                let moved = position - std::mem::replace(&mut self.position, position);
                match self.held.first() {
                    Some(MouseButton::Left) if !self.has_shift => session.execute(Command::Orbit(moved)),
                    Some(_) => session.execute(Command::Pan(moved)),
                    None if !is_on_picture(position) => return,
                    None => {}
                }
                session.execute(Command::Point(self.uniform()));
            }
            WindowEvent::MouseInput { state, button, .. } => {
                if state.is_pressed() && is_on_picture(self.position) {
                    self.held.push(button);
                } else if self.held.contains(&button) {
                    self.held.retain(|&held| held != button);
                } else {
                    return;
                }
                session.execute(Command::Point(self.uniform()));
            }
            WindowEvent::MouseWheel { delta, .. } if is_on_picture(self.position) => {
                session.execute(Command::Zoom(match delta {
                    MouseScrollDelta::LineDelta(_, notches) => notches.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                }));
            }
            _ => {}
        }
    }

    /// The `mouse` uniform.
    fn uniform(&self) -> Vec4 {
        let state = |button| f32::from(self.held.contains(&button));
        self.position.as_vec2().extend(state(MouseButton::Left)).extend(state(MouseButton::Right))
    }
}
