//! Splits a shell command that ends in a here-document.

#[derive(Debug)]
pub struct Heredoc<'a> {
    /// The first line, up to `<<`.
    pub command: &'a str,
    /// The rest of the first line: the closing word, with its quotes.
    pub opener: &'a str,
    /// The lines after the first, without a last one that is the closing word.
    pub text: &'a str,
    tag: &'a str,
    closed: bool,
}

impl<'a> Heredoc<'a> {
    /// Returns `None` unless the first line opens a here-document.
    pub fn parse(input: &'a str) -> Option<Self> {
        let (first, rest) = input.trim_matches([' ', '\n']).split_once('\n')?;
        let (command, opener) = first.split_once("<<")?;
        let tag = unquoted(opener).unwrap_or(opener.trim());
        let inside = rest.rsplit_once('\n').filter(|(_, last)| *last == tag);
        Some(Self {
            command,
            opener,
            text: inside.map_or(rest, |(text, _)| text),
            tag,
            closed: inside.is_some(),
        })
    }

    /// Returns true if a shell would pass on `text` as it is, and run nothing after it.
    pub fn is_literal(&self) -> bool {
        let ends_early = self.text.lines().any(|line| line == self.tag);
        unquoted(self.opener).is_some() && self.closed && !ends_early
    }
}

/// Returns the closing word, if the opener is that one plain word in quotes.
fn unquoted(opener: &str) -> Option<&str> {
    let word = opener.trim_matches(' ');
    let inside = |mark| word.strip_prefix(mark)?.strip_suffix(mark);
    let tag = inside('\'').or_else(|| inside('"'))?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    tag.bytes().all(is_plain).then_some(tag)
}
