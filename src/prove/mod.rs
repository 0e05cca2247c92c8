//! Runs tests in scratch copies.
