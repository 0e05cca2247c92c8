//! Material, answers and stand-in reviewers that these tests share.

use std::fs;

use crate::common::{CROSS_REVIEW, Project, Ran, run};

pub const DIFF: &str = "\
diff --git a/src/pager.py b/src/pager.py
index 1111111..2222222 100644
--- a/src/pager.py
+++ b/src/pager.py
@@ -12,3 +12,3 @@
 def page(items, number, size):
     start = number * size
-    return items[start:start + size]
+    return items[start:start + size + 1]
";

pub const QUOTE: &str = "return items[start:start + size + 1]";

pub fn defect(place: &str, quote: &str) -> String {
    format!(
        "DEFECT: {place}\nQuote: {quote}\nExpected: a page holds `size` items\n\
         Actual: it holds one more\nReproducer: page([1, 2, 3], 0, 2) returns [1, 2, 3]\n"
    )
}

pub fn true_defect() -> String {
    defect("src/pager.py:14", QUOTE)
}

pub fn all_clear(files: &str) -> String {
    format!("NO ISSUES FOUND\nReviewed: {files}\nCategories checked: spec, edge cases\n")
}

/// Shaped like a GitHub token, and built here so that no scanner finds one in this file.
pub fn fake_token() -> String {
    let mut random = fastrand::Rng::with_seed(7);
    let tail: String = (0..36).map(|_| random.alphanumeric()).collect();
    format!("{}_{tail}", "ghp")
}

/// Shell that prints `text`.
pub fn says(text: &str) -> String {
    format!("cat <<'ANSWER'\n{}\nANSWER\n", text.trim_end())
}

impl Project {
    /// A stand-in agy that saves its prompt, then runs `script` with the prompt in `$2`.
    pub fn agy(&self, script: &str) {
        let save = r#"printf %s "$2" > "$(mktemp "$HOME/prompt.XXXXXX")""#;
        self.stand_in("agy", &format!("{save}\n{script}"));
    }

    /// A stand-in agy that gives `first`, and `second` when it is told of a rejection.
    pub fn agy_answering(&self, first: &str, second: &str) {
        let (first, second) = (says(first), says(second));
        self.agy(&format!(
            "case $2 in *untrusted-reason-*)\n{second};;\n*)\n{first};;\nesac"
        ));
    }

    /// Every prompt that agy got, shortest first.
    pub fn prompts(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.home).unwrap().flatten();
        let saved = entries.filter(|e| e.file_name().to_string_lossy().starts_with("prompt."));
        let mut prompts: Vec<_> = saved.flat_map(|e| fs::read_to_string(e.path())).collect();
        prompts.sort_by_key(String::len);
        prompts
    }

    pub fn cross(&self, args: &[&str], material: &str) -> Ran {
        run(self.command(CROSS_REVIEW).args(args), material)
    }

    pub fn cross_with_ceiling(&self, ceiling: &str, material: &str) -> Ran {
        let mut command = self.command(CROSS_REVIEW);
        run(command.env("CROSS_REVIEW_MAX_BYTES", ceiling), material)
    }
}

impl Ran {
    /// The reason in the marker, which must be stdout's only line.
    #[track_caller]
    pub fn degraded(self, code: i32) -> String {
        let ran = self.expect_code(code);
        let reason = ran.stdout.strip_prefix("CROSS-REVIEW-DEGRADED: ");
        let reason = reason.and_then(|rest| rest.strip_suffix(", using same-model reviewer\n"));
        let reason = reason.filter(|reason| !reason.contains('\n'));
        reason.unwrap_or_else(|| panic!("{ran:?}")).to_owned()
    }
}
