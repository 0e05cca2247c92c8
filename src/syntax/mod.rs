//! Source files, parsed.
