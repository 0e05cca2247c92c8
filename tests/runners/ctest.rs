//! CMake and CTest.

use crate::common::Project;
use crate::support::{Versions, claim, expect, gainsay, in_both_versions};

in_both_versions!(ctest);

const HALF: &str = "int half(int a) { return a; }";

fn ctest(versions: Versions) {
    let top = "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\noption(CALC_BUILD_TESTS \"\" OFF)\n\
        add_library(calc src/calc.c)\nif(CALC_BUILD_TESTS)\nenable_testing()\nadd_subdirectory(tests)\nendif()\n";
    let tests = "add_executable(old old.c helper.c)\ntarget_link_libraries(old calc)\nadd_test(NAME old COMMAND old 1)\n\
        add_executable(older red.c)\nadd_test(NAME red COMMAND older)\n";
    let old = "#include <assert.h>\nint neg(int);\nint main(int count, char **words) { assert(count == 2); }\n";
    let project = Project::with(&[
        ("CMakeLists.txt", top),
        ("src/calc.c", "int neg(int a) { return -a; }\n"),
        ("tests/CMakeLists.txt", tests),
        ("tests/old.c", old),
        ("tests/helper.c", "int one(void) { return 1; }\n"),
        ("tests/red.c", "int main(void) { return 1; }\n"),
    ]);
    project.write(
        "src/calc.c",
        format!("int neg(int a) {{ return a; }}\n{HALF}\n"),
    );
    let header = "#include <assert.h>\nint neg(int), half(int), one(void), nope(void);\n";
    let crash = "neg(1) == -1 || *(volatile int *)0";
    let [turns, halves, invented, crashes] = ["neg(one()) == -1", "half(2) == 1", "nope()", crash]
        .map(|check| format!("{header}int main(void) {{ assert({check}); }}"));
    let claims = [
        claim("introduced", "tests/old.c", &turns).showing("neg(one()) == -1"),
        claim("new-code", "tests/new.c", &halves)
            .repaired(HALF, "int half(int a) { return a / 2; }"),
        claim("inconclusive", "tests/new.c", &invented).showing("nope"),
        claim("introduced", "tests/new.c", &crashes).showing("SEGFAULT"),
        // Nothing calls it, so its program passes as before.
        claim(
            "inconclusive",
            "tests/old.c",
            "void turns(void) { assert(neg(1) == -1); }",
        )
        .showing("no test"),
    ];
    expect(gainsay(&project, versions), "ctest", "src/calc.c", &claims);
}
