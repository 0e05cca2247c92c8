//! Ends a deep review's report: its mode, its advice, and the sweep's marker.

use serde_json::json;

use super::{Options, named};
use crate::kinds::deep::rules::angles::reviewable;
use crate::kinds::deep::rules::conclusion::{blocks_merge, escalates, escalation_prompt};
use crate::kinds::deep::rules::mode::{Amplify, Mode};
use crate::kinds::deep::sweep;
use crate::model::finding::Finding;
use crate::model::report::{Body, Section};
use crate::review::outcome::Draft;
use crate::run::pass::{Pass, Step};
use crate::steps::proofs;

const SWEPT: &str = "deep/sweep";

pub fn close(pass: &mut Pass, options: &Options, draft: &mut Draft) -> Step<()> {
    describe(pass, options, draft);
    if options.mode == Mode::Sweep {
        mark_sweep(pass, draft)?;
    }
    Ok(())
}

/// Says whether to merge, and what deserves a stronger model.
pub fn advise(pass: &Pass, options: &Options, draft: &mut Draft) {
    let those = |test: fn(Mode, &Finding) -> bool| -> Vec<&Finding> {
        let findings = draft.findings.iter();
        findings.filter(|f| test(options.mode, f)).collect()
    };
    let (blocking, escalated) = (those(blocks_merge), those(escalates));
    if !blocking.is_empty() {
        let line = |f: &&Finding| format!("{}: CONFIRMED P0, {}", named(f), f.summary);
        draft.sections.push(Section {
            title: "NOT RECOMMENDED FOR MERGE (advice only)".to_owned(),
            body: Body::List(blocking.iter().map(line).collect()),
        });
    }
    let scope = &pass.workspace.scope;
    let prompt = (!escalated.is_empty()).then(|| escalation_prompt(scope, &escalated));
    draft.sections.extend(prompt.clone().map(|prompt| Section {
        title: "For a fresh session with a stronger model, paste this".to_owned(),
        body: Body::Text(prompt),
    }));
    let advice = [
        ("not_recommended_for_merge", json!(!blocking.is_empty())),
        ("escalation_prompt", json!(prompt)),
    ];
    draft
        .details
        .extend(advice.map(|(key, value)| (key.to_owned(), value)));
}

fn describe(pass: &Pass, options: &Options, draft: &mut Draft) {
    let floor = options.floor().impact();
    let spec = pass.workspace.spec.as_ref().map(|spec| &spec.source);
    let facts = [
        ("mode", json!(options.mode)),
        ("impact_floor", json!(floor)),
        ("spec_source", json!(spec)),
    ];
    draft
        .details
        .extend(facts.map(|(key, value)| (key.to_owned(), value)));
    if !draft.put_to_reviewers {
        return;
    }
    let from = spec.map_or(String::new(), |source| format!("; the spec is {source}"));
    let mode = options.mode.label();
    draft.notes.insert(
        0,
        format!("Mode {mode}, reporting impact from {floor}{from}."),
    );
    if options.mode == Mode::Security {
        let others =
            "Every angle but concurrency, security and contracts: --security leaves them out";
        draft.not_covered.push(others.to_owned());
    }
    let unhunted = match options.amplify {
        Amplify::All => None,
        Amplify::Fixed if options.fix => Some("hunted only for findings that were fixed"),
        Amplify::Fixed => Some("not hunted; --amplify does that"),
        Amplify::None => Some("not hunted, because of --no-amplify"),
    };
    draft
        .not_covered
        .extend(unhunted.map(|why| format!("Siblings: {why}")));
}

/// The marker moves only past commits that have been swept whole.
fn mark_sweep(pass: &mut Pass, draft: &mut Draft) -> Step<()> {
    let workspace = pass.workspace;
    if workspace.scope.base == workspace.scope.head {
        return Ok(());
    }
    let all_read = reviewable(workspace.change()?).all(|file| draft.read.contains(&file.path));
    // The gaps that tests leave join the draft only after the recipe has ended.
    let mut of_tests = Draft::default();
    proofs::account_for(pass, &mut of_tests);
    let is_whole = all_read && draft.gaps.is_empty() && of_tests.gaps.is_empty();
    let stays = if pass.is_cut_short(SWEPT) || !is_whole {
        Some("this sweep is not complete".to_owned())
    } else if !workspace.scope.paths.is_empty() {
        Some("this sweep was narrowed to some paths".to_owned())
    } else {
        pass.once(SWEPT, |workspace| {
            Ok(
                match sweep::move_marker(&workspace.repo, &workspace.scope) {
                    Ok(true) => None,
                    Ok(false) => Some("this sweep does not continue from it".to_owned()),
                    Err(error) => Some(format!("it could not be saved: {error:#}")),
                },
            )
        })?
    };
    draft
        .details
        .insert("sweep_marker_moved".to_owned(), json!(stays.is_none()));
    draft.notes.push(match stays {
        Some(why) => format!("The sweep marker stays where it was: {why}."),
        None => format!("The next sweep starts after {:.10}.", workspace.scope.head),
    });
    Ok(())
}
