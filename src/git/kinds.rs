//! Tells text from binaries, and written files from generated ones, by name and first bytes.

use encoding_rs::{Encoding, UTF_8};

use crate::syntax;

/// How much of a file these judgements need. git looks at as much.
pub(super) const SAMPLE_BYTES: usize = 8000;
pub(super) const GENERATED: &str = "generated";

const LOCK_FILES: &str = "\
    .terraform.lock.hcl berksfile.lock bun.lock bun.lockb cabal.project.freeze cargo.lock \
    cartfile.resolved chart.lock composer.lock conan.lock conda-lock.yml deno.lock flake.lock \
    gemfile.lock glide.lock go.sum go.work.sum gopkg.lock gradle.lockfile mix.lock \
    module.bazel.lock npm-shrinkwrap.json package-lock.json package.resolved packages.lock.json \
    paket.lock pdm.lock pipfile.lock pixi.lock pnpm-lock.yaml podfile.lock poetry.lock \
    pubspec.lock pylock.toml renv.lock shard.lock stack.yaml.lock uv.lock yarn.lock";
const MINIFIED_ENDINGS: [&str; 4] = [".min.js", ".min.mjs", ".min.cjs", ".min.css"];
const GENERATED_ENDINGS: [&str; 13] = [
    ".js.map",
    ".mjs.map",
    ".cjs.map",
    ".css.map",
    ".d.ts.map",
    ".pb.go",
    ".pb.gw.go",
    ".pb.cc",
    ".pb.h",
    ".pb.swift",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
];
/// Text that a program runs or obeys, beyond what [`syntax::is_code`] knows as a language.
const OBEYED_EXTENSIONS: &str = "bat cmake cmd css gradle htm html json mk tf toml yaml yml";
const BINARY_EXTENSIONS: &str = "\
    7z a avif bin bmp bz2 class db dll docx dylib eot exe gif gz ico jar jpeg jpg mo mov mp3 \
    mp4 npy o ogg otf parquet pdf png pyc so sqlite tar tiff ttf wasm wav webm webp woff woff2 \
    xlsx xz zip zst";

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

/// Why a file with this well-known name needs no reviewer.
pub(super) fn skipped_by_name(path: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if LOCK_FILES.contains(&name) && listed(LOCK_FILES, &name) {
        Some("lock file")
    } else if ends_with_any(&MINIFIED_ENDINGS) {
        Some("minified")
    } else {
        ends_with_any(&GENERATED_ENDINGS).then_some(GENERATED)
    }
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub(super) fn has_binary_name(path: &str) -> bool {
    listed(BINARY_EXTENSIONS, extension(path))
}

/// The text of a UTF-16 file, with its own line endings. `None` for any other, such as 8-bit code
/// behind a planted byte order mark, which some interpreters still run.
pub(super) fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).filter(|(found, _)| *found != UTF_8)?;
    let rest = &bytes[mark..];
    let pairs: &[[u8; 2]] = rest.as_chunks().0;
    let is_ascii = |pair: &&[u8; 2]| pair.iter().all(|byte| matches!(byte, b' '..=b'~'));
    let is_8_bit =
        str::from_utf8(rest).is_ok() && pairs.iter().filter(is_ascii).count() * 3 > pairs.len() * 2;
    (!is_8_bit).then(|| encoding.decode_without_bom_handling(rest).0.into_owned())
}

/// Whether a file that starts with `sample` is text, even if it holds NUL bytes. Source code is,
/// however many were planted in it, because interpreters run it all the same.
pub(super) fn is_text(path: &str, sample: &[u8]) -> bool {
    let has_nul = sample.contains(&0);
    if sample.starts_with(b"#!") {
        true
    } else if has_binary_name(path) {
        // The sample may end in the middle of a character.
        !has_nul && !str::from_utf8(sample).is_err_and(|error| error.error_len().is_some())
    } else if !has_nul {
        true
    } else if syntax::is_code(path)
        || syntax::is_prose(path)
        || listed(OBEYED_EXTENSIONS, extension(path))
    {
        !(listed("ts", extension(path)) && is_video_stream(sample))
    } else {
        let text = crate::sys::text::decode(sample);
        let odd = |&c: &char| c == '\u{FFFD}' || (c.is_control() && !c.is_whitespace());
        text.contains('\n') && text.chars().filter(odd).count() * 10 <= text.chars().count()
    }
}

/// MPEG shares `.ts` with TypeScript. Each of its 188-byte packets starts with `G`, and the first
/// goes on as no program can.
fn is_video_stream(sample: &[u8]) -> bool {
    matches!(sample, [_, b'@' | 0..=8, ..] | [_, b'A'..=b'Z', 0..=8, ..])
        && sample.len() > 188
        && sample.iter().step_by(188).all(|&byte| byte == b'G')
}

/// The line of a file's opening comments that says a tool wrote it.
pub(super) fn generated_marker(start: &str) -> Option<&str> {
    let header = start.lines().take_while(|line| !ends_header(line));
    header.map(str::trim).find(|line| says_generated(line))
}

/// Whether a line is neither blank nor a comment.
pub(super) fn ends_header(line: &str) -> bool {
    const COMMENTS: [&str; 9] = ["//", "#", "/*", "*", "<!--", "<?", "--", ";", "%"];
    let line = line.trim_start_matches('\u{FEFF}').trim_start();
    !line.is_empty() && !COMMENTS.iter().any(|opener| line.starts_with(opener))
}

pub(super) fn says_generated(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let words = line.trim_start_matches(|c: char| !c.is_alphabetic() && c != '@');
    let about_this_file = [
        "code generated",
        "generated",
        "autogenerated",
        "auto-generated",
        "automatically generated",
        "this file is",
        "this file was",
        "do not edit",
    ];
    let forbids_edits = line.contains("do not edit") || line.contains("do not modify");
    words.starts_with("@generated")
        || line.contains("<auto-generated")
        || (about_this_file
            .iter()
            .any(|opening| words.starts_with(opening))
            && (line.contains("@generated") || (line.contains("generated") && forbids_edits)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_well_known_names_are_skipped() {
        assert_eq!(skipped_by_name("web/Yarn.lock"), Some("lock file"));
        assert_eq!(skipped_by_name("a/app.min.js"), Some("minified"));
        assert_eq!(skipped_by_name("api_pb2.py"), Some(GENERATED));
        for path in [
            "lock",
            "src/lock.rs",
            "admin.js",
            "cargo.lock/run.sh",
            "my-go.sum",
        ] {
            assert_eq!(skipped_by_name(path), None, "{path}");
        }
    }

    #[test]
    fn planted_nuls_do_not_make_text_binary() {
        let padded = [b"/*".as_slice(), &[0; 5000], b"*/ run()\n"].concat();
        assert!(is_text("a.js", &padded));
        assert!(is_text("notes", b"first line \0\nsecond line\n"));
        assert!(is_text("notes.txt", b"\xFF\xFEh\0i\0\n\0"));
        assert!(!is_text("blob", &Vec::from_iter(0..=255)));
        assert!(!is_text(
            "logo.png",
            b"\x89PNG\r\n\0 and then a long run of letters\n"
        ));
        assert!(!is_text("a.pdf", b"%PDF-1.4\n%\xE2\xE3\xCF\xD3\n"));
        let packet = [b"G".as_slice(), &[0; 187]].concat();
        assert!(!is_text("clip.ts", &packet.repeat(5)));
        assert!(is_text("a.php", &packet.repeat(5)));
        let disguised = format!("G=0;/*\0{}G*/ run()\n", " ".repeat(181));
        assert!(is_text("a.ts", disguised.as_bytes()));
    }

    #[test]
    fn utf16_is_read_in_any_script() {
        for text in [
            "a = 1\r\n",
            "привет\n",
            "これは日本語の文章です。\n",
            "上下文\n",
        ] {
            let marked = format!("\u{FEFF}{text}");
            let bytes = Vec::from_iter(marked.encode_utf16().flat_map(u16::to_be_bytes));
            assert_eq!(from_utf16(&bytes).as_deref(), Some(text));
        }
    }

    #[test]
    fn a_marker_counts_only_in_the_opening_comments() {
        let marker = "// Code generated by stringer. DO NOT EDIT.";
        let licensed = format!("// MIT\n\n{marker}\npackage a\n");
        assert_eq!(generated_marker(&licensed), Some(marker));
        assert!(generated_marker("# This file is automatically @generated by a tool\n").is_some());
        assert_eq!(generated_marker(&format!("const t = `\n{marker}\n`")), None);
        assert_eq!(
            generated_marker("//! Finds files marked @generated.\n"),
            None
        );
        assert_eq!(
            generated_marker("# Writes the generated files; do not edit those\n"),
            None
        );
    }
}
