//! Tells from indentation which line opens the block that another is in, whatever the language.

use lazy_regex::regex;

/// A string that is not closed within this many lines is taken for a stray quote.
const LONGEST_STRING: usize = 500;

/// For each of `lines`, none of them blank, the index of its block's header.
pub fn headers(lines: &[&str]) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut string_end, mut margin) = (0, 0);
    let header = |(at, line): (usize, &&str)| {
        let blank = line.chars().take_while(|c| c.is_whitespace());
        let indent: usize = blank.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let outer = open.partition_point(|&(depth, _)| depth < indent);
        let header = open[..outer].last().map(|&(_, row)| row);
        let shapes = shapes_the_code(line.trim());
        if shapes && at >= string_end {
            string_end = at + 1 + lines_in_string(line, &lines[at + 1..]).unwrap_or(0);
            margin = indent;
        }
        // A string's text may stand left of the line that opened it, and closes no block there.
        if shapes && indent >= margin {
            open.truncate(outer);
            open.push((indent, at));
        }
        header
    };
    lines.iter().enumerate().map(header).collect()
}

/// Comments sit at any indentation, and the end of a long signature belongs to its start.
fn shapes_the_code(code: &str) -> bool {
    let asides = ["#", "//", "/*", "*", "--", ")", "{"];
    !asides.iter().any(|start| code.starts_with(start))
}

/// How many of the lines `below` belong to a string or heredoc that `line` leaves open.
fn lines_in_string(line: &str, below: &[&str]) -> Option<usize> {
    let quoting = regex!(
        r##"(?x)
            """.*?""" | '''.*?''' | `[^`]*` | r\#".*?"\#
            | (?<quote> """ | ''' | ` | r\#" )
            | <<[-~<]?['"]?(?<word> [A-Z][A-Z_]+ )
            | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | //.* | \#.*"##
    );
    if !line.contains(['"', '\'', '`', '<']) {
        return None;
    }
    let mut below = below.iter().take(LONGEST_STRING);
    let last = quoting.captures_iter(line).find_map(|found| {
        if let Some(word) = found.name("word") {
            return below.position(|line| line.trim().trim_end_matches(';') == word.as_str());
        }
        let quote = found.name("quote")?.as_str().replace("r#\"", "\"#");
        below.position(|line| line.matches(&quote).count() % 2 == 1)
    });
    last.map(|last| last + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn header_of_last(text: &str) -> Option<usize> {
        headers(&text.lines().collect::<Vec<_>>()).pop().unwrap()
    }

    #[test]
    fn the_text_of_a_string_closes_no_block() {
        for (start, end) in [
            ("q = \"\"\"", "\"\"\""),
            ("q = f('a', '''b", "''')"),
            ("q = `", "`;"),
            ("q = r#\"", "\"#;"),
            ("cat <<'EOF' > out", "EOF"),
        ] {
            let text = format!("f:\n  {start}\ntext\n{end}\n  go()");
            assert_eq!(header_of_last(&text), Some(0), "{start}");
        }
    }

    #[test]
    fn a_quote_that_opens_nothing_hides_no_block() {
        for code in ["q = '`'", "go() # `", "q = `a`", "q = 1<<BITS", "q = '''"] {
            let text = format!("f:\n  {code}\ng:\n  go('`')");
            assert_eq!(header_of_last(&text), Some(2), "{code}");
        }
    }
}
