//! The system's random numbers and its clock.

cfg_select! {
    target_family = "wasm" => {
        #[link(wasm_import_module = "host")]
        unsafe extern "C" {
            fn random(bytes: *mut u8, len: usize);
            safe fn ms_since_1970() -> f64;
        }

        pub fn fill_at_random(bytes: &mut [u8]) {
            // SAFETY: the address comes with its length.
            unsafe { random(bytes.as_mut_ptr(), bytes.len()) }
        }

        pub fn now_ms() -> u64 {
            ms_since_1970() as u64
        }
    }
    _ => {
        /// A secret that could be guessed is worse than no run.
        pub fn fill_at_random(bytes: &mut [u8]) {
            getrandom::fill(bytes).expect("the system gives no random numbers");
        }

        pub fn now_ms() -> u64 {
            std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
        }
    }
}
