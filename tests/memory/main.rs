//! What gainsay remembers between reviews, and that none of it is lost when things go wrong.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/host.rs"]
mod host;
#[path = "../common/pager.rs"]
mod pager;
#[path = "../deep/script.rs"]
#[allow(dead_code, reason = "the deep review's own tests use the rest")]
mod script;

mod anchors;
mod damage;
mod deep;
mod dismissing;
mod fixing;
mod formats;
mod history;
mod in_claude_code;
mod interruptions;
mod matcher;
mod proven;
mod reruns;
mod support;
