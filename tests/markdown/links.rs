//! Links, plugin files and `gainsay:` names lead somewhere.

use std::path::Path;

use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use crate::pages::{self, Page, assert_none, in_source};

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Page) -> Vec<String> {
    let mut headings = Vec::new();
    let mut open: Option<String> = None;
    for event in page.events() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { .. }), _) => open = Some(String::new()),
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.push_str(&text),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    let dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
    let slug = |heading: &String| {
        heading
            .to_lowercase()
            .replace(dropped, "")
            .replace(' ', "-")
    };
    headings.iter().map(slug).collect()
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = match file {
        "" => page.path.clone(),
        _ => page.path.parent().unwrap_or(Path::new("")).join(file),
    };
    let has_anchor = || {
        anchors(&Page::read(&target))
            .iter()
            .any(|one| one == anchor)
    };
    in_source(&target).exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn every_relative_link_leads_somewhere() {
    let mut faults = Vec::new();
    for page in pages::all() {
        for event in page.events() {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains(':')
                && !leads_somewhere(&page, &dest_url)
            {
                faults.push(page.fault(format!("{dest_url} leads nowhere")));
            }
        }
    }
    assert_none(faults);
}

/// Reports the first group of each match of `pattern` that `exists` does not accept.
fn assert_all_exist(pages: &[Page], pattern: &str, exists: impl Fn(&str) -> bool) {
    let pattern = Regex::new(pattern).unwrap();
    let named: Vec<_> = pages
        .iter()
        .flat_map(|page| {
            pattern
                .captures_iter(&page.text)
                .map(move |found| (page, found))
        })
        .collect();
    assert!(!named.is_empty(), "nothing matches {pattern}");
    let missing = named.iter().filter(|(_, found)| !exists(&found[1]));
    assert_none(missing.map(|(page, found)| page.fault(format!("there is no {}", &found[0]))));
}

#[test]
fn every_plugin_file_that_a_prompt_names_exists() {
    let pattern = r"\$\{CLAUDE_PLUGIN_ROOT\}/([\w./-]*\w)";
    assert_all_exist(&pages::prompts(), pattern, |path| in_source(path).exists());
}

#[test]
fn every_agent_command_and_skill_that_a_page_names_exists() {
    let real: Vec<String> = pages::components().iter().map(Page::host_name).collect();
    let pattern = r"(?:^|[^\w-])gainsay:([a-z][a-z-]*[a-z])";
    assert_all_exist(&pages::all(), pattern, |name| {
        real.iter().any(|one| one == name)
    });
}
