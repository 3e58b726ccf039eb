//! Tokens with their places, from bytes in any encoding that extends ASCII.

const PAIRS: [&[u8]; 7] = [b"::", b"->", b"==", b"!=", b"<=", b">=", b"##"];

#[derive(Clone, Debug)]
pub(crate) struct Token {
    /// Of a string or a character, only `"`.
    pub text: String,
    pub start: usize,
    pub end: usize,
    pub line: u32,
    pub follows_directive: bool,
    /// What comes before it depends on an `#if`, and may be the head of a statement whose body starts here.
    pub is_doubtful: bool,
}

impl Token {
    pub(crate) fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(|first| is_in_word(first) && !first.is_ascii_digit())
    }
}

#[derive(Default)]
pub(super) struct Tokens {
    /// What is in no directive.
    pub code: Vec<Token>,
    /// What follows each `#define`.
    pub macros: Vec<Vec<Token>>,
}

/// An `#if` that is open.
#[derive(Default)]
struct Conditional {
    branch_start: usize,
    has_lopsided_branch: bool,
    has_ragged_branch: bool,
}

pub(super) fn tokens(text: &[u8]) -> Tokens {
    let (mut all, mut open) = (Tokens::default(), Vec::<Conditional>::new());
    let (mut follows_directive, mut is_doubtful) = (false, false);
    for mut line in logical_lines(text) {
        if line[0].text != "#" {
            line[0].follows_directive = std::mem::take(&mut follows_directive);
            line[0].is_doubtful = std::mem::take(&mut is_doubtful);
            all.code.append(&mut line);
            continue;
        }
        follows_directive = true;
        match line.get(1).map_or("", |name| &name.text) {
            "define" if line.len() > 2 => all.macros.push(line.split_off(2)),
            "if" | "ifdef" | "ifndef" => {
                open.push(Conditional { branch_start: all.code.len(), ..Conditional::default() });
            }
            "elif" | "elifdef" | "elifndef" | "else" => {
                open.last_mut().into_iter().for_each(|it| it.end_branch(&mut all.code));
            }
            "endif" => {
                if let Some(mut conditional) = open.pop() {
                    conditional.end_branch(&mut all.code);
                    is_doubtful |= conditional.has_ragged_branch;
                }
            }
            _ => {}
        }
    }
    all
}

impl Conditional {
    /// Of several branches that each open or close a bracket, only the first is kept.
    fn end_branch(&mut self, code: &mut Vec<Token>) {
        let branch = &code[self.branch_start..];
        let count = |brackets: [&str; 2]| branch.iter().filter(|it| brackets.contains(&&*it.text)).count();
        self.has_ragged_branch |= branch.last().is_some_and(|it| matches!(&*it.text, ")" | "else" | "do"));
        if count(["(", "{"]) != count([")", "}"]) && std::mem::replace(&mut self.has_lopsided_branch, true) {
            code.truncate(self.branch_start);
        }
        self.branch_start = code.len();
    }
}

/// None is empty.
fn logical_lines(text: &[u8]) -> Vec<Vec<Token>> {
    let (mut lines, mut current, mut line) = (Vec::new(), Vec::new(), 1);
    let mut at = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    while at < text.len() {
        let rest = &text[at..];
        let (length, token) = next(rest);
        if rest[0] == b'\n' && !current.is_empty() {
            lines.push(std::mem::take(&mut current));
        }
        current.extend(token.map(|token| Token {
            text: String::from_utf8_lossy(token).into_owned(),
            start: at,
            end: at + length,
            line,
            follows_directive: false,
            is_doubtful: false,
        }));
        line += rest[..length].iter().filter(|&&byte| byte == b'\n').count() as u32;
        at += length;
    }
    lines.extend((!current.is_empty()).then_some(current));
    lines
}

/// The length of what `rest` starts with, and its text unless it is a space or a comment.
fn next(rest: &[u8]) -> (usize, Option<&[u8]>) {
    match rest {
        [b'\\', b'\n', ..] => (2, None),
        [b'\\', b'\r', b'\n', ..] => (3, None),
        [first, ..] if first.is_ascii_whitespace() => (1, None),
        [b'/', b'*', ..] => (past(rest, 2, b"*/"), None),
        [b'/', b'/', ..] => (quoted(rest, b'\n'), None),
        [quote @ (b'"' | b'\''), ..] => (quoted(rest, *quote), Some(b"\"")),
        [first, ..] if is_in_word(*first) => {
            let continues = |&byte: &u8| is_in_word(byte) || (first.is_ascii_digit() && byte == b'\'');
            let word = &rest[..rest.iter().take_while(|byte| continues(byte)).count()];
            if !(matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R") && rest.get(word.len()) == Some(&b'"'))
            {
                return (word.len(), Some(word));
            }
            let delimiter = rest[word.len() + 1..].split(|&byte| byte == b'(').next().unwrap_or_default();
            (past(rest, word.len() + 1, &[b")", delimiter, b"\""].concat()), Some(b"\""))
        }
        _ => {
            let length = if PAIRS.iter().any(|pair| rest.starts_with(pair)) { 2 } else { 1 };
            (length, Some(&rest[..length]))
        }
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn past(text: &[u8], from: usize, ending: &[u8]) -> usize {
    let found = text[from..].windows(ending.len()).position(|window| window == ending);
    found.map_or(text.len(), |at| from + at + ending.len())
}

/// Past the closing `quote`, or up to the end of the logical line.
fn quoted(text: &[u8], quote: u8) -> usize {
    let mut at = 1;
    while at < text.len() {
        match text[at..] {
            [b'\\', b'\r', b'\n', ..] => at += 3,
            [b'\\', ..] => at += 2,
            [b'\n', ..] => return at,
            [byte, ..] if byte == quote => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}
