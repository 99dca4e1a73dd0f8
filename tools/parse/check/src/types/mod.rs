//! Types, shapes and fields, made from syntax as they are first named. It writes no code.

pub mod generics;
pub mod keys;
pub mod numberings;
pub mod parts;
pub mod records;
pub mod resolve;
pub mod table;
