//! What literals mean, as they are written in source code.

pub fn unescape(written: &str) -> String {
    let (mut text, mut rest) = (String::new(), written);
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let Some((meant, length)) = escape(after) else {
            text.push('\\');
            rest = after;
            continue;
        };
        text.extend(meant);
        rest = &after[length..];
    }
    text + rest
}

/// What follows a backslash means, and how long it is.
fn escape(after: &str) -> Option<(Option<char>, usize)> {
    let coded = |from: usize, to: usize, radix| {
        let code = u32::from_str_radix(after.get(from..to)?, radix).ok()?;
        Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
    };
    let (meant, length) = match after.chars().next()? {
        '\n' => return Some((None, 1)),
        'u' if after.starts_with("u{") => {
            after.find('}').and_then(|end| Some((coded(2, end, 16)?, end + 1)))?
        }
        'x' => (coded(1, 3, 16)?, 3),
        'u' => (coded(1, 5, 16)?, 5),
        'U' => (coded(1, 9, 16)?, 9),
        '0'..='7' => (1..=3).rev().find_map(|end| Some((coded(0, end, 8)?, end)))?,
        'n' => ('\n', 1),
        'r' => ('\r', 1),
        't' => ('\t', 1),
        'f' => ('\x0c', 1),
        'v' => ('\x0b', 1),
        'b' => ('\x08', 1),
        plain @ ('\\' | '\'' | '"' | '`' | '/') => (plain, 1),
        _ => return None,
    };
    Some((Some(meant), length))
}

/// In decimal digits, without separators or a suffix for its type.
pub fn number(written: &str) -> String {
    let plain = written.replace('_', "").to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(Ok(number)) =
            plain.strip_prefix(prefix).map(|it| u128::from_str_radix(it.trim_end_matches(['l', 'n']), radix))
        {
            return number.to_string();
        }
    }
    let plain = plain.trim_end_matches(|it: char| !it.is_ascii_digit());
    if plain.starts_with('.') { format!("0{plain}") } else { plain.to_owned() }
}

/// Python's `..a.b` as `./../a/b`. A path stays as it is.
pub fn module_path(module: &str) -> String {
    if module.contains('/') {
        return module.to_owned();
    }
    let name = module.trim_start_matches('.');
    let start = match module.len() - name.len() {
        0 => String::new(),
        dots => format!("./{}", "../".repeat(dots - 1)),
    };
    start + &name.replace('.', "/")
}

/// The runs of a regular expression that match only themselves.
pub fn plain_pieces(regex: &str) -> Vec<String> {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    let mut chars = regex.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '\\' => {
                if let Some(escaped) = chars.next().filter(|it| !it.is_alphanumeric()) {
                    piece.push(escaped);
                    continue;
                }
            }
            '[' => {
                while let Some(inner) = chars.next().filter(|it| *it != ']') {
                    chars.next_if(|_| inner == '\\');
                }
            }
            '{' => _ = chars.find(|it| *it == '}'),
            '(' if chars.next_if_eq(&'?').is_some() => _ = chars.find(|it| ":=!>)".contains(*it)),
            '(' | ')' | '|' | '^' | '$' | '.' | '*' | '+' | '?' => {}
            _ => {
                piece.push(char);
                continue;
            }
        }
        pieces.push(std::mem::take(&mut piece));
    }
    pieces.push(piece);
    pieces.retain(|it| !it.is_empty());
    pieces
}
