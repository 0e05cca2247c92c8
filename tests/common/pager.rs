//! The change that most tests review: an off-by-one in a pager, and answers about it.

#![allow(dead_code)]

use crate::common::Project;

pub const GOOD: &str = "def page(items, start, size):\n    \"\"\"One page of items.\"\"\"\n    return items[start:start + size]\n";
pub const BROKEN: &str = "def page(items, start, size):\n    \"\"\"One page of items.\"\"\"\n    return items[start:start + size + 1]\n";

/// True, though it cites the wrong line.
pub const TRUE_FINDING: &str = "DEFECT: src/pager.py:1
Summary: a page holds one item too many
Quote: return items[start:start + size + 1]
Expected: a page holds `size` items
Actual: it holds one more
Reproducer: page([1, 2, 3], 0, 2) returns [1, 2, 3]
";

pub const INVENTED_FINDING: &str = "DEFECT: src/ghost.py:99999
Summary: the cache is never cleared
Quote: cache[key] = value
Expected: it is cleared
Actual: it grows
Reproducer: call it twice
";

pub const ALL_CLEAR: &str =
    "NO ISSUES FOUND\nReviewed: src/pager.py\nCategories checked: spec, edge cases\n";
pub const PROSE: &str = "Looks good to me overall, nice work.\n";

/// The bug is uncommitted.
pub fn project() -> Project {
    let project = Project::with(&[("src/pager.py", GOOD)]);
    project.write("src/pager.py", BROKEN);
    project
}

/// Follows [`TRUE_FINDING`], and fails for as long as a page holds too many items.
pub const TEST: &str = "```python
# test_page.py
from src.pager import page
def test_size():
    assert page([1, 2, 3], 0, 1) == [1]
```";
