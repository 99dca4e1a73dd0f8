//! The desktop's Secret Service. libsecret is loaded at the first call, so a program starts without it.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use fencert_system::global::Global;
use fencert_system::lent::Text;
use fencert_system::native;
use libloading::Library;

/// `SECRET_SCHEMA_DONT_MATCH_NAME`, so that what `secret-tool` stored is found.
const ANY_SCHEMA_NAME: c_int = 2;
const SERVICE: *const c_char = c"service".as_ptr();
const ACCOUNT: *const c_char = c"account".as_ptr();
const END: *const c_char = null();

/// `SecretSchema`. An attribute is its name, and 0 for a string.
#[repr(C)]
struct Schema {
    name: *const c_char,
    flags: c_int,
    attributes: [Attribute; 32],
    reserved: [usize; 8],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Attribute(*const c_char, c_int);

/// `GError`.
#[repr(C)]
struct Failure {
    domain: u32,
    code: c_int,
    message: *const c_char,
}

type Chars = *const c_char;
type Query<R> = unsafe extern "C" fn(&Schema, *const c_void, &mut *mut Failure, ...) -> R;

struct Libsecret {
    store: unsafe extern "C" fn(&Schema, Chars, Chars, Chars, *const c_void, &mut *mut Failure, ...) -> c_int,
    lookup: Query<*mut c_char>,
    clear: Query<c_int>,
    free_secret: unsafe extern "C" fn(*mut c_char),
    free_failure: unsafe extern "C" fn(*mut Failure),
    _library: Library,
}

static LIBSECRET: LazyLock<Result<Libsecret, libloading::Error>> = LazyLock::new(|| {
    // SAFETY: each type is that of libsecret's or GLib's header, and the library stays loaded.
    unsafe {
        let library = Library::new("libsecret-1.so.0")?;
        Ok(Libsecret {
            store: *library.get("secret_password_store_sync")?,
            lookup: *library.get("secret_password_lookup_sync")?,
            clear: *library.get("secret_password_clear_sync")?,
            free_secret: *library.get("secret_password_free")?,
            free_failure: *library.get("g_error_free")?,
            _library: library,
        })
    }
});

static LAST_ERROR: Global<Option<CString>> = Global::new(None);
static LAST_SECRET: Global<Option<CString>> = Global::new(None);

fn c_text(bytes: &[u8]) -> CString {
    CString::new(bytes).unwrap_or_default()
}

/// Makes one call about an item, and notes how that went.
fn ask<R: Default>(
    [service, account]: [&[u8]; 2],
    call: impl FnOnce(&Libsecret, &Schema, &mut *mut Failure, [Chars; 2]) -> R,
) -> R {
    let note = |error: Option<CString>| LAST_ERROR.with(|last| *last = error);
    let Ok(libsecret) = &*LIBSECRET else {
        note(Some(c"libsecret is not installed".into()));
        return R::default();
    };
    if str::from_utf8(service).is_err() || str::from_utf8(account).is_err() {
        note(Some(c"a service and an account must be UTF-8".into()));
        return R::default();
    }
    let mut attributes = [Attribute(END, 0); _];
    (attributes[0].0, attributes[1].0) = (SERVICE, ACCOUNT);
    let name = c"org.freedesktop.Secret.Generic".as_ptr();
    let (schema, mut failure) = (Schema { name, flags: ANY_SCHEMA_NAME, attributes, reserved: [0; _] }, null_mut());
    let result = call(libsecret, &schema, &mut failure, [c_text(service).as_ptr(), c_text(account).as_ptr()]);
    note((!failure.is_null()).then(|| {
        // SAFETY: a call that fails makes a `GError` with a message, for its caller to free.
        unsafe {
            let message = CStr::from_ptr((*failure).message).into();
            (libsecret.free_failure)(failure);
            message
        }
    }));
    result
}

fn look_up(item: [&[u8]; 2]) -> Option<CString> {
    // SAFETY: the attributes are the schema's, and end in null. The result is null, or text for the caller to free.
    ask(item, |libsecret, schema, failure, [service, account]| unsafe {
        let found = (libsecret.lookup)(schema, null(), failure, SERVICE, service, ACCOUNT, account, END);
        let secret = (!found.is_null()).then(|| CStr::from_ptr(found).into());
        (libsecret.free_secret)(found);
        secret
    })
}

#[native]
fn fence_keychain_set(service: Text, account: Text, secret: Text) -> i32 {
    let item = [service.bytes(), account.bytes()];
    let (label, secret) = (c_text(&item.join(&b'/')), c_text(secret.bytes()));
    let (label, secret) = (label.as_ptr(), secret.as_ptr());
    // SAFETY: the attributes are the schema's, and end in null. A null collection is the default one.
    ask(item, |libsecret, schema, failure, [service, account]| unsafe {
        (libsecret.store)(schema, null(), label, secret, null(), failure, SERVICE, service, ACCOUNT, account, END)
    })
}

#[native]
fn fence_keychain_get(service: Text, account: Text) -> *const c_char {
    LAST_SECRET.with(|last| {
        *last = look_up([service.bytes(), account.bytes()]);
        last.as_deref().map_or(null(), CStr::as_ptr)
    })
}

#[native]
fn fence_keychain_has(service: Text, account: Text) -> i32 {
    look_up([service.bytes(), account.bytes()]).is_some().into()
}

#[native]
fn fence_keychain_delete(service: Text, account: Text) -> i32 {
    // SAFETY: the attributes are the schema's, and end in null.
    ask([service.bytes(), account.bytes()], |libsecret, schema, failure, [service, account]| unsafe {
        (libsecret.clear)(schema, null(), failure, SERVICE, service, ACCOUNT, account, END)
    })
}

#[native]
fn fence_keychain_available() -> i32 {
    look_up([b"fence", b"is a store there"]);
    LAST_ERROR.with(|last| last.is_none()).into()
}

#[native]
fn fence_keychain_error() -> *const c_char {
    LAST_ERROR.with(|last| last.as_deref().unwrap_or_default().as_ptr())
}
