//! The hooks' rulings on consent and on parcels, from events alone. `in_claude_code` shows that the
//! host sends such events and obeys the replies.

use regex::Regex;
use serde_json::{Value, json};

use crate::common::{Project, assert_contains, assert_lacks};
use crate::coordinator::listed_jobs;
use crate::pager::{self, ALL_CLEAR};
use crate::support::{fake_token, says};

const AGENT: &str = "gainsay:adversarial-reviewer-cross";

fn project_with(settings: &str) -> Project {
    let project = pager::project();
    project.agy(&says(ALL_CLEAR));
    project.user_settings(settings);
    project
}

/// A change that `scrub.confirm` holds back.
fn leaky_project(settings: &str) -> Project {
    let project = project_with(&format!("[scrub]\nconfirm = true\n{settings}"));
    let leak = format!("{}token = '{}'\n", pager::BROKEN, fake_token());
    project.write("src/pager.py", leak);
    project
}

fn hook(project: &Project, name: &str, mut event: Value) -> Value {
    event["hook_event_name"] = name.into();
    event["cwd"] = json!(project.root);
    (event["session_id"], event["prompt_id"]) = ("session".into(), "turn".into());
    let ran = project.gainsay_reading(&["hook"], &event.to_string());
    let reply: Value = serde_json::from_str(&ran.expect_code(0).stdout).unwrap_or_default();
    reply["hookSpecificOutput"].clone()
}

fn told(reply: Value) -> String {
    reply["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

fn type_command(project: &Project, arguments: &str) -> String {
    let event = json!({ "command_name": "gainsay:code-review", "command_args": arguments });
    told(hook(project, "UserPromptExpansion", event))
}

fn question_in(note: &str) -> &str {
    let offer = Regex::new(r"Send this code.*\?").unwrap();
    offer.find(note).unwrap().as_str()
}

fn answer(project: &Project, question: &str, answer: &str) -> String {
    let response = json!({ "answers": { question: answer } });
    let event = json!({ "tool_name": "AskUserQuestion", "tool_response": response });
    told(hook(project, "PostToolUse", event))
}

fn shell(project: &Project, job: &str) -> Value {
    let input = json!({ "command": format!("cross-review --job {job}") });
    let event = json!({ "tool_name": "Bash", "agent_type": AGENT, "tool_input": input });
    hook(project, "PreToolUse", event)
}

/// Dispatches the agent with no run open and no diff. Gives the parcel's id and the agent's input.
fn dispatch_alone(project: &Project) -> (String, Value) {
    let input = json!({ "subagent_type": AGENT, "prompt": "Review the change." });
    let event = json!({ "tool_name": "Agent", "tool_input": input });
    let input = hook(project, "PreToolUse", event)["updatedInput"].clone();
    let id = input["prompt"]
        .as_str()
        .unwrap()
        .rsplit(' ')
        .next()
        .unwrap();
    (id.to_owned(), input)
}

fn came_back(project: &Project, input: Value) -> String {
    let event = json!({ "tool_name": "Agent", "tool_input": input });
    told(hook(project, "PostToolUse", event))
}

#[test]
fn anything_but_a_yes_to_our_question_is_announced_as_a_skip() {
    let cases = [
        ("", Some(("Google", "No")), "you declined"),
        ("", Some(("a friend", "Yes")), "not asked for"),
        ("", None, "not asked for"),
        ("--no-cross", None, "you declined"),
    ];
    for (flag, asked, why) in cases {
        let project = project_with("");
        let note = type_command(&project, flag);
        if let Some((named, said)) = asked {
            answer(&project, &question_in(&note).replace("Google", named), said);
        }
        let (job, _) = &listed_jobs(&note)[0];
        project
            .gainsay_reading(&["submit", job], ALL_CLEAR)
            .expect_code(0);
        let run = job.split('-').next().unwrap();
        let report = project.gainsay(&["next", run]).expect_code(0).stdout;
        assert_contains(&report, "Second opinion: skipped");
        assert_contains(&report, why);
        assert!(project.prompts().is_empty());
    }
}

#[test]
fn under_the_confirm_setting_a_yes_counts_only_for_a_question_that_shows_what_was_masked() {
    let project = leaky_project("");
    let note = type_command(&project, "");
    let question = question_in(&note);
    assert_contains(question, "masked (1 github-token), to Google");
    let vague = question.replace(" (1 github-token)", "");
    assert_eq!(answer(&project, &vague, "Yes"), "");

    let (job, _) = &listed_jobs(&answer(&project, question, "Yes"))[0];
    project.cross(&["--job", job], "").expect_code(0);
    assert_lacks(&project.prompts()[0], &fake_token());
}

#[test]
fn a_yes_does_not_confirm_what_is_masked_only_afterwards() {
    let project = leaky_project("");
    let note = type_command(&project, "");
    let (job, _) = &listed_jobs(&answer(&project, question_in(&note), "Yes"))[0];
    let rule = "[[rules]]\nid = 'page'\nregex = 'One page'\n";
    crate::common::write(&project.home.join("rules.toml"), rule);
    project.user_settings("[scrub]\nconfirm = true\nrules = ['~/rules.toml']\n");
    assert_contains(
        &project.cross(&["--job", job], "").degraded(1),
        "nothing was sent",
    );
}

#[test]
fn the_flag_alone_confirms_nothing_and_the_marker_names_the_flags_that_do() {
    let project = leaky_project("");
    let (job, _) = &listed_jobs(&type_command(&project, "--cross"))[0];
    assert_contains(
        &project.cross(&["--job", job], "").degraded(1),
        "--cross --confirm",
    );
    assert!(project.prompts().is_empty());

    let (job, _) = &listed_jobs(&type_command(&project, "--cross --confirm"))[0];
    assert_eq!(shell(&project, job)["permissionDecision"], "allow");
    project.cross(&["--job", job], "").expect_code(0);
}

#[test]
fn a_confirm_that_the_model_wrote_is_put_to_the_user() {
    let project = leaky_project("[cross]\nwhen = 'always'\n");
    let started = project
        .gainsay(&["start", "--confirm", "--format", "json"])
        .json();
    let ruling = shell(&project, started["jobs"][0]["id"].as_str().unwrap());
    assert_eq!(ruling["permissionDecision"], "ask");
    assert_contains(&ruling["permissionDecisionReason"].to_string(), "--confirm");
}

#[test]
fn a_parcel_leaves_out_the_files_that_the_settings_skip() {
    let project = Project::with(&[
        (".gainsay.toml", "[review]\nskip = ['private/']\n"),
        ("src/pager.py", pager::GOOD),
    ]);
    project.agy(&says(ALL_CLEAR));
    project.write("src/pager.py", pager::BROKEN);
    project.write("private/rates.py", "margin = 3\n");
    let (id, input) = dispatch_alone(&project);
    project.cross(&["--job", &id], "").expect_code(0);
    assert_contains(&project.prompts()[0], "size + 1");
    assert_lacks(&project.prompts()[0], "margin = 3");
    assert_contains(&came_back(&project, input), ALL_CLEAR);
}

#[test]
fn another_plugins_dispatch_is_not_the_users_word() {
    let project = project_with("");
    let (id, input) = dispatch_alone(&project);
    assert_eq!(shell(&project, &id)["permissionDecision"], "ask");
    assert_contains(
        &came_back(&project, input),
        "\nCROSS-REVIEW-DEGRADED: cross-review was not allowed",
    );
}

#[test]
fn a_parcel_that_may_not_go_gives_its_caller_the_reason() {
    let project = project_with("[cross]\nwhen = 'never'\n");
    let (id, input) = dispatch_alone(&project);
    assert_eq!(shell(&project, &id)["permissionDecision"], "deny");
    assert_contains(
        &project.cross(&["--job", &id], "").degraded(1),
        "not waiting",
    );
    assert_contains(
        &came_back(&project, input),
        "\nCROSS-REVIEW-DEGRADED: your setting `cross.when`",
    );
    assert!(project.prompts().is_empty());
}
