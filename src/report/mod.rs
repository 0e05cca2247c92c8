//! Shows a report. All text in one is somebody else's, and each format escapes it.

pub mod host;
pub mod html;
pub mod markdown;
pub mod sarif;
pub mod text;
mod words;
