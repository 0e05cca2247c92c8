//! Files that a task names, and tasks that nothing could satisfy.

use crate::agent::*;
use crate::common::{Project, assert_lacks};

#[test]
fn writing_the_document_that_a_task_names_pays_for_it_once() {
    let plan = task("Write docs/setup.md", "")
        + &task("Extend docs/setup.md", "")
        + &task("Update the README", "")
        + &task("Change src/rows.py", "")
        + &task("Prove", "- **Evidence:** docs/setup.md");
    let project = project(&plan);
    let agent = Agent::new(&project);
    agent.write("docs/other.md", "Steps\n").passes();
    agent.write("docs/setup.md", "").passes();
    agent.tick("Write").refused_with("a write of docs/setup.md");
    agent.write("docs/setup.md", "Steps\n").passes();
    agent.tick("Prove").refused_with("a read of docs/setup.md");
    agent.tick("Write").passes();
    agent.tick("Extend").refused_with("no evidence");
    agent.bash("echo More >>docs/setup.md").passes();
    agent.tick("Extend").passes();
    agent.write("README.md", "Rows\n").passes();
    agent.tick("Update").passes();
    agent.edit("src/rows.py", "0", "1").passes();
    agent.tick("Change").refused_with("no evidence");
}

#[test]
fn a_bare_file_name_is_found_in_any_of_the_project_s_folders() {
    let project = project("- [ ] Add a field in `rows.py`\n");
    project.write("node_modules/a/rows.py", "TOTAL = 0\n");
    project.write("src/arrows.py", "TOTAL = 0\n");
    let agent = Agent::new(&project);
    agent.read("node_modules/a/rows.py");
    agent.read("src/arrows.py");
    agent.tick("Add").refused_with("rows.py");
    agent.read("src/rows.py");
    agent.tick("Add").passes();
}

#[test]
fn the_opt_out_is_shown_only_when_nothing_could_satisfy_the_task() {
    let plan = "- [ ] Commit changes\n- [ ] Check a.py\n- [ ] Prove\n  - **Evidence:** out.log\n";
    let project = Project::with(&[(PLAN, plan), ("src/a.py", "A = 1\n")]);
    let agent = Agent::new(&project);
    assert_lacks(&agent.tick("Check").refused_with("a.py"), "none —");
    agent.tick("Prove").refused_with("No such file");
    agent
        .tick("Commit")
        .refused_with("**Evidence:** none — <reason>");
    project.write(TEST, "assert True\n");
    assert_lacks(&agent.tick("Commit").refused_with("a test file"), "none —");
    let opted_out = "changes\n  **Evidence:** none — only a commit\n";
    agent.edit(PLAN, "changes\n", opted_out).passes();
    assert_eq!(agent.tick("Commit").refusal, None);
}
