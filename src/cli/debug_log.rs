//! Turns the debug log on, with the scrubber as its mask.

use super::out;
use crate::scrub::Scrubber;
use crate::settings::Settings;
use crate::sys::log;

pub fn open() {
    if let Err(error) = log::open(masked) {
        out::warn(&format!(
            "warning: could not open the log ({error}); set GAINSAY_LOG to a writable file, or to 1"
        ));
    }
}

fn masked(line: &str) -> String {
    match Settings::load(None).and_then(|settings| Scrubber::new(&settings.scrub)) {
        Ok(mut scrubber) => scrubber.mask_secrets(None, line),
        Err(_) => "(withheld, since the settings for masking could not be read)".to_owned(),
    }
}
