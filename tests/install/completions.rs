//! `gainsay completions`.

use crate::common::{Project, assert_contains, run};

#[test]
fn bash_completes_a_subcommand() {
    let project = Project::empty();
    let script = project
        .gainsay(&["completions", "bash"])
        .expect_code(0)
        .stdout;
    let press_tab =
        "COMP_WORDS=(gainsay doc) COMP_CWORD=1; _gainsay gainsay doc gainsay; echo ${COMPREPLY[@]}";
    let ran = run(
        &mut project.command("bash"),
        &format!("{script}\n{press_tab}\n"),
    );
    assert_eq!(ran.expect_code(0).stdout, "doctor\n");
}

#[test]
fn an_unknown_shell_gets_the_list_of_known_ones() {
    let ran = Project::empty()
        .gainsay(&["completions", "csh"])
        .expect_code(2);
    assert_contains(&ran.stderr, "zsh");
}
