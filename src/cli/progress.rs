//! Shows a terminal review's progress on stderr, when that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::out;
use crate::cli::terminal::Event;

pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn start() -> Self {
        let bar = ProgressBar::new(0);
        let template = "{spinner} {msg}: {pos} of {len} answered, {elapsed}";
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }

    pub fn show(&self, event: Event) {
        match event {
            Event::Round(jobs) => {
                let mut roles: Vec<&str> = jobs.iter().map(|job| &*job.role).collect();
                roles.dedup();
                self.0.set_message(roles.join(", "));
                self.0.inc_length(jobs.len() as u64);
            }
            Event::JobEnded => self.0.inc(1),
            Event::Checking => self.0.set_message("checking"),
            Event::Notice(text) => self.0.suspend(|| out::warn(&text)),
        }
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
