//! The event loop's handler: hands events to egui and the session, repaints, and sleeps when there is nothing to do.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Instant;

use egui::ViewportId;
use glam::UVec2;
use qlpipe_api::MAX_SIZE;
use qlpipe_scene::Error;
use softbuffer::{Context, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::{ElementState, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Fullscreen, Window, WindowId};

use crate::Viewer;
use crate::display::unavailable;
use crate::paint::Compositor;
use crate::session::Session;
use crate::ui::{Action, Interface, Pointer};
use crate::worker::{Event, Worker};

const DEFAULT_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 720);

pub(crate) fn run(events: EventLoop<Event>, viewer: Viewer) -> Result<(), Error> {
    let proxy = events.create_proxy();
    // Sending fails only once the window has closed.
    let worker = Worker::start(&viewer, move |event| drop(proxy.send_event(event)))?;
    let session = Session::new(&viewer, worker);
    let mut application = Application {
        size: viewer.settings.size.map_or(DEFAULT_SIZE.into(), |size| PhysicalSize::new(size.x, size.y).into()),
        compositor: Compositor::new(&viewer.options)?,
        interface: Interface::new(viewer.has_panel),
        pointer: Pointer::default(),
        screen: None,
        repaint_at: None,
        outcome: Ok(()),
        session,
    };
    let ended = events.run_app(&mut application);
    application.session.close();
    application.outcome.and(ended.map_err(unavailable))
}

struct Application {
    size: Size,
    session: Session,
    compositor: Compositor,
    interface: Interface,
    pointer: Pointer,
    screen: Option<Screen>,
    /// When egui next wants to be drawn, if nothing happens before.
    repaint_at: Option<Instant>,
    outcome: Result<(), Error>,
}

/// All that exists only while the window does.
struct Screen {
    window: Rc<Window>,
    surface: Surface<Rc<Window>, Rc<Window>>,
    egui: egui_winit::State,
    title: String,
}

impl Screen {
    fn open(events: &ActiveEventLoop, size: Size, context: egui::Context) -> Result<Self, Error> {
        let attributes = Window::default_attributes().with_title("qlpipe").with_inner_size(size);
        let window = Rc::new(events.create_window(attributes).map_err(unavailable)?);
        let surface = Context::new(window.clone()).and_then(|context| Surface::new(&context, window.clone()));
        let scale = Some(window.scale_factor() as f32);
        let egui = egui_winit::State::new(context, ViewportId::ROOT, &window, scale, None, None);
        Ok(Self { surface: surface.map_err(unavailable)?, window, egui, title: String::new() })
    }

    /// Zero while the window is minimised.
    fn size(&self) -> UVec2 {
        UVec2::from(<[u32; 2]>::from(self.window.inner_size())).min(UVec2::splat(MAX_SIZE))
    }
}

impl Application {
    fn fail(&mut self, events: &ActiveEventLoop, failure: Error) {
        self.outcome = Err(failure);
        events.exit();
    }

    /// Gives the picture the part of the window that the panel leaves.
    fn fit_picture(&mut self) {
        let Some(screen) = &self.screen else { return };
        let scale = egui_winit::pixels_per_point(&self.interface.context, &screen.window);
        self.session.resize(self.interface.picture_size(screen.size(), scale));
    }

    fn perform(&mut self, events: &ActiveEventLoop, action: Action) {
        let Some(Screen { window, .. }) = &self.screen else { return };
        match action {
            Action::Session(command) => self.session.execute(command),
            Action::TogglePanel => self.interface.has_panel ^= true,
            Action::ToggleHelp => self.interface.has_help ^= true,
            Action::ToggleFullscreen => {
                window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)));
            }
            Action::Quit => events.exit(),
        }
        window.request_redraw();
    }

    fn repaint(&mut self, events: &ActiveEventLoop) -> Result<(), Error> {
        self.fit_picture();
        let Some(screen) = &mut self.screen else { return Ok(()) };
        let size = screen.size();
        let Some((width, height)) = NonZeroU32::new(size.x).zip(NonZeroU32::new(size.y)) else { return Ok(()) };

        let (mut output, actions) = self.interface.run(screen.egui.take_egui_input(&screen.window), &self.session);
        screen.egui.handle_platform_output(&screen.window, std::mem::take(&mut output.platform_output));
        let delay = output.viewport_output.get(&ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        self.repaint_at = delay.and_then(|delay| Instant::now().checked_add(delay));

        screen.surface.resize(width, height).map_err(unavailable)?;
        let mut buffer = screen.surface.buffer_mut().map_err(unavailable)?;
        let picture = self.session.picture.as_ref().map(|picture| (&picture.texture, self.session.size));
        self.compositor.paint(&mut buffer, size, picture, &self.interface.context, output)?;
        screen.window.pre_present_notify();
        buffer.present().map_err(unavailable)?;

        actions.into_iter().for_each(|action| self.perform(events, action));
        Ok(())
    }

    /// Returns whether the event was a shortcut, which egui must not see as well.
    fn take_shortcut(&mut self, events: &ActiveEventLoop, event: &WindowEvent) -> bool {
        let WindowEvent::KeyboardInput { event: key, is_synthetic: false, .. } = event else { return false };
        let modifiers = self.screen.as_ref().map(|screen| screen.egui.egui_input().modifiers).unwrap_or_default();
        let is_free = !(self.interface.context.wants_keyboard_input() || modifiers.ctrl || modifiers.alt);
        let action = Action::of_key(&key.logical_key).filter(|_| is_free && key.state == ElementState::Pressed);
        let Some(action) = action else { return false };
        if !key.repeat || action.repeats() {
            self.perform(events, action);
        }
        true
    }
}

impl ApplicationHandler<Event> for Application {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match Screen::open(events, self.size, self.interface.context.clone()) {
            Ok(screen) => self.screen = Some(screen),
            Err(failure) => self.fail(events, failure),
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, event: Event) {
        self.session.receive(event);
        // The next frame can be under way while this one is painted.
        self.session.advance();
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::RedrawRequested {
            return self.repaint(events).unwrap_or_else(|failure| self.fail(events, failure));
        }
        if self.take_shortcut(events, &event) {
            return;
        }
        let Some(screen) = &mut self.screen else { return };
        if screen.egui.on_window_event(&screen.window, &event).repaint {
            screen.window.request_redraw();
        }
        let is_button = matches!(event, WindowEvent::MouseInput { .. });
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::Resized(_) => self.fit_picture(),
            WindowEvent::Occluded(is_hidden) => self.session.is_hidden = is_hidden,
            WindowEvent::DroppedFile(path) => self.session.open(path),
            _ => self.pointer.follow(&event, &self.interface, &mut self.session),
        }
        // egui applies a click at the pointer's latest position, so it must run before the pointer moves again.
        if is_button && let Err(failure) = self.repaint(events) {
            self.fail(events, failure);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.fit_picture();
        let Some(screen) = &mut self.screen else { return };
        let wake_at = self.session.advance();
        if self.session.take_repaint_request() | self.repaint_at.take_if(|at| *at <= Instant::now()).is_some() {
            screen.window.request_redraw();
        }
        let title = self.session.title();
        if title != screen.title {
            screen.window.set_title(&title);
            screen.title = title;
        }
        let first = wake_at.into_iter().chain(self.repaint_at).min();
        events.set_control_flow(first.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}
