//! `Audio`. A headless program has no handle but 0, so nothing plays; it still reads each file, to report a bad one.

use std::path::Path;

use fence_abi::Site;
use fencert_system::lent::Text;
use fencert_system::native;

use super::SOUNDS;
use crate::sound::voices::{Mixer, Style};

fn load_sound(site: &'static Site, path: &Path) -> i32 {
    SOUNDS.with(|bank| bank.load(site, path)).unwrap_or(0)
}

pub fn define(site: &'static Site, name: &[u8], path: &Path) -> i32 {
    let handle = load_sound(site, path);
    SOUNDS.with(|bank| bank.names.insert(name.into(), handle));
    handle
}

fn play(handle: i32, style: Style) {
    SOUNDS.with(|bank| bank.play(handle, style));
}

fn change(change: impl FnOnce(&mut Mixer)) {
    SOUNDS.with(|bank| bank.change(change));
}

fn real(fixed: i32) -> f32 {
    fixed as f32 / 65536.0
}

#[native]
fn fence_audio_load(site: &'static Site, path: Text) -> i32 {
    load_sound(site, path.path())
}

#[native]
fn fence_audio_define(site: &'static Site, name: Text, path: Text) -> i32 {
    define(site, name.bytes(), path.path())
}

#[native]
fn fence_audio_named(name: Text) -> i32 {
    SOUNDS.with(|bank| bank.names.get(name.bytes()).copied()).unwrap_or(0)
}

#[native]
fn fence_audio_play(handle: i32) {
    play(handle, Style::EFFECT)
}

#[native]
fn fence_audio_play_music(handle: i32) {
    play(handle, Style::MUSIC)
}

#[native]
fn fence_audio_play_at(handle: i32, gain: i32, pitch: i32, pan: i32) {
    play(handle, Style::placed(real(gain), real(pitch), real(pan)))
}

#[native]
fn fence_audio_loop_at(handle: i32, gain: i32, pitch: i32, pan: i32) {
    play(handle, Style::placed(real(gain), real(pitch), real(pan)).looping())
}

#[native]
fn fence_audio_set_at(handle: i32, gain: i32, pitch: i32, pan: i32) {
    change(|mixer| mixer.place(handle, Style::placed(real(gain), real(pitch), real(pan))))
}

#[native]
fn fence_audio_set_voices(handle: i32, count: i32) {
    SOUNDS.with(|bank| bank.set_voices(handle, count))
}

#[native]
fn fence_audio_is_playing(handle: i32) -> i32 {
    SOUNDS.with(|bank| bank.is_playing(handle)).into()
}

#[native]
fn fence_audio_stop(handle: i32) {
    change(|mixer| mixer.stop(handle))
}

#[native]
fn fence_audio_stop_music() {
    change(Mixer::stop_music)
}

#[native]
fn fence_audio_stop_all() {
    change(Mixer::stop_all)
}

#[native]
fn fence_audio_volume(volume: i32) {
    change(|mixer| mixer.volume = real(volume))
}

#[native]
fn fence_audio_music_volume(volume: i32) {
    change(|mixer| mixer.music_volume = real(volume))
}

#[native]
fn fence_audio_pitch(pitch: i32) {
    change(|mixer| mixer.pitch = real(pitch))
}
