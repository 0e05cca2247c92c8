//! The report as one self-contained page. The template escapes everything it is given.

mod layout;

use anyhow::Result;
use minijinja::{Environment, context};
use serde_json::Value;

use super::words;
use crate::model::change::Change;
use crate::model::report::Report;
use crate::review::outcome::disarm;
use crate::sys::text::{fingerprint, printable};

/// `change` is `None` when its commits are gone; findings then show their own excerpts.
pub fn render(report: &Report, change: Option<&Change>) -> Result<String> {
    let cards = report.findings.iter().enumerate().map(|(index, finding)| {
        serde_json::json!({ "index": index, "finding": finding, "details": words::details(finding) })
    });
    let mut data = serde_json::json!({
        "report": report,
        "cards": cards.collect::<Vec<_>>(),
        "second_opinion": report.second_opinion.as_ref().map(words::second_opinion),
        "tally": words::tally(report),
        "next_steps": words::next_steps(report),
        "layout": layout::arrange(&report.findings, change),
    });
    tame(&mut data);
    let mut environment = Environment::new();
    environment.add_template("page.html", include_str!("page.html"))?;
    let page = environment.get_template("page.html")?.render(context! {
        // Only our own script may run. Nothing in the data can know the data's hash.
        nonce => fingerprint(&[&data.to_string()]),
        style => minijinja::Value::from_safe_string(include_str!("page.css").to_owned()),
        script => minijinja::Value::from_safe_string(include_str!("page.js").to_owned()),
        verdict => words::verdict(report),
        data => minijinja::Value::from(minijinja::value::Serde(&data)),
    })?;
    Ok(page + "\n")
}

/// Escaping does not stop a character from reordering the text around it.
fn tame(value: &mut Value) {
    match value {
        Value::String(text) => {
            *text = printable(text).into_owned();
            disarm(text);
        }
        Value::Array(items) => items.iter_mut().for_each(tame),
        Value::Object(fields) => fields.values_mut().for_each(tame),
        _ => {}
    }
}
