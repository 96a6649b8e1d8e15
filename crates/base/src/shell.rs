//! Command lines: those that we print, quoted so that they paste into this system's shell, and those that we are given.

use std::borrow::Cow;
use std::path::Path;

/// For a POSIX shell, or on Windows for both cmd and PowerShell.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    Vec::from_iter(words.into_iter().map(|word| quote(word.as_ref()).into_owned())).join(" ")
}

/// Several command lines as one, which may redirect their output to files.
pub fn in_turn(lines: &[String]) -> String {
    if !cfg!(windows) {
        return lines.join(" && ");
    }
    // Windows PowerShell would turn redirected bytes into UTF-16, so it must leave the work to cmd.
    // Quotes cannot be nested alike in both, so a line that has any suits cmd alone.
    let line = lines.join(" & ");
    if line.contains('"') { line } else { format!("cmd /c \"{line}\"") }
}

/// The word that names a capture again, given what messages call it.
pub fn capture_argument(name: &Path) -> String {
    if name == Path::new("stdin") { "-".into() } else { quote(&name.to_string_lossy()).into() }
}

/// One word of a [`command_line`].
pub fn quote(word: &str) -> Cow<'_, str> {
    if cfg!(windows) { quote_for_windows(word).into() } else { shell_words::quote(word) }
}

/// Double quotes are all that cmd and PowerShell share. Within them cmd expands `%NAME%` and PowerShell `$NAME`,
/// so those two signs are left outside, where the quote that follows keeps them from starting a name.
fn quote_for_windows(word: &str) -> String {
    const SIGNS: [char; 2] = ['$', '%'];
    let is_plain = |it: char| it.is_alphanumeric() || r"_-+=./\:".contains(it);
    // PowerShell splits `-a.b` in two.
    let is_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    let Some(special) = word.find(|it| !is_plain(it)) else {
        return if word.is_empty() || is_split { in_quotes(word) } else { word.into() };
    };
    if !word.contains(SIGNS) {
        return in_quotes(word);
    }
    // PowerShell ends a word that starts with a quote at the closing one, so the start stays outside.
    let (start, rest) = word.split_at(special);
    let pieces = rest.split(SIGNS).map(in_quotes);
    let line: String = pieces.zip(rest.matches(SIGNS).chain([""])).map(|(a, b)| a + b).collect();
    format!("{start}{}", if rest.starts_with(SIGNS) { &line[2..] } else { &line })
}

fn in_quotes(text: &str) -> String {
    let (mut quoted, mut backslashes) = (String::from('"'), 0);
    for character in text.chars() {
        match character {
            // A program takes a backslash before a quote for an escape.
            '"' => quoted.extend(std::iter::repeat_n('\\', backslashes).chain(['"'])),
            // No spelling of these suits both shells. This one is right in PowerShell, and runs nothing in cmd.
            '`' | '\u{201c}'..='\u{201e}' => quoted.push('`'),
            _ => {}
        }
        backslashes = if character == '\\' { backslashes + 1 } else { 0 };
        quoted.push(character);
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

/// Splits by POSIX quoting rules, but keeps the backslashes of Windows paths: on Windows all of them,
/// and elsewhere those that escape nothing special.
pub fn split(text: &str, is_windows: bool) -> anyhow::Result<Vec<String>> {
    // NUL can be in no argument, so it stands in for a backslash that must survive.
    let (mut hidden, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        let is_in_path = |next: &char| next.is_alphanumeric() || "._-{".contains(*next);
        match character {
            '\\' if is_windows || characters.peek().is_some_and(is_in_path) => hidden.push('\0'),
            '\\' => hidden.extend([character].into_iter().chain(characters.next())),
            _ => hidden.push(character),
        }
    }
    Ok(shell_words::split(&hidden)?.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_words_are_quoted_only_as_both_shells_read_them() {
        for (word, quoted) in [
            (r"C:\dumps\bt8.raw.bin", r"C:\dumps\bt8.raw.bin"),
            ("--far=1.5", "--far=1.5"),
            ("-1.5", r#""-1.5""#),
            ("", r#""""#),
            ("1,2,3", r#""1,2,3""#),
            ("it's a & b; (c)", r#""it's a & b; (c)""#),
            (r"my frames\", r#""my frames\\""#),
            (r#"py "a b" {out}"#, r#""py ""a b"" {out}""#),
            ("a b$(c)", r#"a" b"$"(c)""#),
            ("%PATH%", r#"%"PATH"%"""#),
            ("a`b", r#""a``b""#),
        ] {
            assert_eq!(super::quote_for_windows(word), quoted);
        }
    }

    #[test]
    fn backslashes_in_windows_paths_survive() {
        let path = r#"C:\tools\draw.exe "D:\my maps\a" .\{out}"#;
        for is_windows in [false, true] {
            let words = super::split(path, is_windows).unwrap();
            assert_eq!(words, [r"C:\tools\draw.exe", r"D:\my maps\a", r".\{out}"]);
        }
        assert_eq!(super::split(r#"\\nas\a "b c\" d"#, true).unwrap(), [r"\\nas\a", r"b c\", "d"]);
        assert_eq!(super::split(r#"a\ b \\n \" '\'"#, false).unwrap(), ["a b", r"\n", "\"", r"\"]);
    }
}
