//! Passes winit's events on to the controls.

use winit::event::{DeviceEvent, ElementState, MouseButton, MouseScrollDelta, TouchPhase, WindowEvent};
use winit::keyboard::{ModifiersState, PhysicalKey};

use super::viewport::Viewport;
use crate::controls::{Controls, Place, Stroke};

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_A_NOTCH: f64 = 40.0;
/// X11's numbers for the wheel's four directions, where it is a set of buttons.
const WHEEL_BUTTONS: std::ops::RangeInclusive<u32> = 4..=7;

#[derive(Default)]
pub struct Events {
    modifiers: ModifiersState,
    /// winit reports a notch both when X11's wheel button goes down and when it comes up.
    wheel_button_came_up: bool,
}

impl Events {
    pub fn take(&mut self, event: WindowEvent, viewport: &Viewport, controls: &mut Controls) {
        let screen = viewport.fit().screen;
        match event {
            WindowEvent::KeyboardInput { event, is_synthetic, .. } => controls.key(Stroke {
                place: if let PhysicalKey::Code(name) = event.physical_key { Place::of(name) } else { None },
                is_down: event.state.is_pressed(),
                repeats: event.repeat,
                is_carried: is_synthetic,
                is_shortcut: !(self.modifiers - ModifiersState::SHIFT).is_empty(),
                text: event.text.as_deref().unwrap_or_default(),
            }),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::CursorMoved { position, .. } => controls.point_at(viewport.locate(position.into()), screen),
            WindowEvent::MouseInput { state, button, .. } => {
                let known = [MouseButton::Left, MouseButton::Right, MouseButton::Middle];
                if let Some(bit) = known.iter().position(|&known| known == button) {
                    controls.button(bit as u8, state.is_pressed());
                }
            }
            WindowEvent::MouseWheel { .. } if self.wheel_button_came_up => {}
            WindowEvent::MouseWheel { delta, .. } => controls.turn_wheel(match delta {
                MouseScrollDelta::LineDelta(_, notches) => f64::from(notches),
                MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_A_NOTCH,
            }),
            WindowEvent::Touch(touch) => {
                let active = matches!(touch.phase, TouchPhase::Started | TouchPhase::Moved);
                controls.touch(touch.id, viewport.locate(touch.location.into()), screen, active);
            }
            _ => {}
        }
    }

    /// A device's own event comes just before the window's.
    pub fn take_raw(&mut self, event: &DeviceEvent) {
        self.wheel_button_came_up = matches!(event, DeviceEvent::Button { button, state: ElementState::Released } if WHEEL_BUTTONS.contains(button));
    }
}
