//! `#[native]`, which marks a function that compiled Ludic code calls. `fence_abi::native!` does the work.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Makes the function a C function under its own name, and enters its signature in the table of natives.
#[proc_macro_attribute]
pub fn native(_arguments: TokenStream, function: TokenStream) -> TokenStream {
    let mut call: TokenStream = "::fence_abi::native!".parse().expect("it is a path");
    call.extend([TokenTree::Group(Group::new(Delimiter::Brace, function))]);
    call
}
