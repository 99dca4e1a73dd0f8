//! What the page's `main.js` gives. A function that only reads the module's memory is safe with any address.

#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// Suspends the module until its next frame is due.
    pub safe fn wait();
    /// Gives the event's kind, or 0 if there is none. It writes up to seven numbers, and pads the text with zeros.
    pub fn next_event(numbers: *mut f64, text: *mut u8, room: usize) -> u32;
    pub safe fn show(pixels: *const u32, count: usize);
    pub safe fn set_size(width: usize, height: usize);
    pub safe fn set_status(text: *const u8, len: usize);
    pub safe fn set_icon(pixels: *const u32, width: i32, height: i32);
    pub safe fn set_cursor_mode(mode: i32);
    pub safe fn set_stretch(is_on: bool);
    pub safe fn set_fullscreen(is_on: bool);
    pub safe fn is_fullscreen() -> bool;
    pub safe fn scale() -> i32;
    pub safe fn load_sound(id: i32, path: *const u8, path_len: usize, file: *const u8, len: usize);
    pub safe fn unload_sound(id: i32);
    /// Starts or adjusts a voice. False once it has ended.
    pub safe fn keep_voice(id: u32, sound: i32, loops: bool, left: f32, right: f32, pitch: f32) -> bool;
    /// Stops each voice that was not kept since the last sweep.
    pub safe fn sweep_voices();
}
