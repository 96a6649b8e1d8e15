//! The syntax of Division's text models: `KEYWORD (KEY=value; ...) { body }`.
//!
//! The text is first cut into a tree by its brackets alone, so that a construct of unknown grammar
//! can be passed over.

use vpxm_base::limits;

use crate::text::{LineError, MAX_TOKENS, quoted};

/// The known constructs nest six deep. The limit keeps the tree's recursive drop from overflowing the stack.
const MAX_DEPTH: usize = 64;

#[derive(Debug)]
pub struct Token<'a> {
    pub line: usize,
    pub kind: Lexeme<'a>,
}

#[derive(Debug)]
pub enum Lexeme<'a> {
    /// A bare word, or the inside of a string.
    Value(&'a str),
    Equals,
    /// A `;` or a line end in a list.
    Break,
    List(Vec<Token<'a>>),
    Body(Vec<Token<'a>>),
}

impl<'a> Token<'a> {
    pub fn value(&self) -> Option<&'a str> {
        if let Lexeme::Value(value) = self.kind { Some(value) } else { None }
    }
}

pub fn tokenize(source: &str) -> Result<Vec<Token<'_>>, LineError> {
    // The brackets that are open: each one's line, its closer, and the tokens before it.
    let mut open: Vec<(usize, char, Vec<Token>)> = Vec::new();
    let (mut tokens, mut line, mut rest) = (Vec::new(), 1, source);
    let mut count = 0_u32;
    while let Some(first) = rest.chars().next() {
        let is_blank = first == ',' || first.is_whitespace() && first != '\n';
        count += u32::from(!is_blank);
        limits::check(count, MAX_TOKENS, "words, brackets and line ends")
            .map_err(|limit| LineError::new(line, limit))?;
        let in_list = open.last().is_some_and(|bracket| bracket.1 == ')');
        let mut length = first.len_utf8();
        match first {
            '\n' | ';' if in_list => tokens.push(Token { line, kind: Lexeme::Break }),
            '=' => tokens.push(Token { line, kind: Lexeme::Equals }),
            '(' | '{' if open.len() == MAX_DEPTH => {
                return Err(LineError::new(line, format_args!("brackets over {MAX_DEPTH} deep")));
            }
            '(' => open.push((line, ')', std::mem::take(&mut tokens))),
            '{' => open.push((line, '}', std::mem::take(&mut tokens))),
            ')' | '}' => match open.pop() {
                Some((line, closer, outer)) if closer == first => {
                    let inner = std::mem::replace(&mut tokens, outer);
                    let kind = if first == ')' { Lexeme::List(inner) } else { Lexeme::Body(inner) };
                    tokens.push(Token { line, kind });
                }
                Some((opened, closer, _)) => {
                    let fault = format!("`{first}` where line {opened} needs a `{closer}`");
                    return Err(LineError::new(line, fault));
                }
                None => return Err(LineError::new(line, format_args!("`{first}` closes nothing"))),
            },
            '"' => {
                let end =
                    rest[1..].find(['"', '\n']).filter(|&end| rest[end + 1..].starts_with('"'));
                let end = end.ok_or_else(|| LineError::new(line, "a string is not closed"))?;
                tokens.push(Token { line, kind: Lexeme::Value(&rest[1..=end]) });
                length = end + 2;
            }
            _ if ends_word(first) => {}
            _ => {
                length = rest.find(ends_word).unwrap_or(rest.len());
                tokens.push(Token { line, kind: Lexeme::Value(&rest[..length]) });
            }
        }
        line += usize::from(first == '\n');
        rest = &rest[length..];
    }
    let Some((line, closer, _)) = open.pop() else { return Ok(tokens) };
    Err(LineError::new(line, format_args!("the file ends before this bracket's `{closer}`")))
}

fn ends_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '=' | '"' | '(' | ')' | '{' | '}')
}

pub struct Construct<'a> {
    pub line: usize,
    /// In upper case.
    pub keyword: String,
    list: &'a [Token<'a>],
    pub body: &'a [Token<'a>],
}

/// Reads a file or a body as a run of constructs.
pub fn constructs<'a>(mut tokens: &'a [Token<'a>]) -> Result<Vec<Construct<'a>>, LineError> {
    let mut found = Vec::new();
    while let Some(first) = tokens.split_off_first() {
        let line = first.line;
        let keyword = first.value().ok_or_else(|| LineError::new(line, "expected a keyword"))?;
        let (mut list, mut body) = (None, None);
        if let [Token { kind: Lexeme::List(inner), .. }, rest @ ..] = tokens {
            (list, tokens) = (Some(inner.as_slice()), rest);
        }
        if let [Token { kind: Lexeme::Body(inner), .. }, rest @ ..] = tokens {
            (body, tokens) = (Some(inner.as_slice()), rest);
        }
        if list.or(body).is_none() {
            let fault = format!("expected `(` or `{{` after {}", quoted(keyword));
            return Err(LineError::new(line, fault));
        }
        let (list, body) = (list.unwrap_or_default(), body.unwrap_or_default());
        found.push(Construct { line, keyword: keyword.to_ascii_uppercase(), list, body });
    }
    Ok(found)
}

impl<'a> Construct<'a> {
    pub fn error(&self, message: impl std::fmt::Display) -> LineError {
        LineError::new(self.line, message)
    }

    /// The list's keys, each with its values.
    pub fn settings(&self) -> Result<Vec<(String, Vec<&'a str>)>, LineError> {
        let entries = self.list.split(|token| matches!(token.kind, Lexeme::Break));
        let settings = entries.filter(|entry| !entry.is_empty()).map(|entry| {
            let setting = match entry {
                [key] => key.value().zip(Some(Vec::new())),
                [key, Token { kind: Lexeme::Equals, .. }, values @ ..] => {
                    let values =
                        values.iter().filter(|token| !matches!(token.kind, Lexeme::Body(_)));
                    key.value().zip(values.map(Token::value).collect())
                }
                _ => None,
            };
            let fault =
                || LineError::new(entry[0].line, "expected KEY=value, then `;` or a line end");
            setting.map(|(key, values)| (key.to_ascii_uppercase(), values)).ok_or_else(fault)
        });
        settings.collect()
    }

    /// The values in a body such as `{0.2, 0.4, 0.7}`.
    pub fn values(&self) -> Result<Vec<&'a str>, LineError> {
        values(self.body)
    }

    /// The lines and values of a body such as `{ {0,1,2} {0,2,3} }`.
    pub fn rows(&self) -> impl Iterator<Item = Result<(usize, Vec<&'a str>), LineError>> {
        self.body.iter().map(|token| match &token.kind {
            Lexeme::Body(row) => Ok((token.line, values(row)?)),
            _ => Err(LineError::new(token.line, "expected a row in braces, such as {0, 1, 2}")),
        })
    }
}

fn values<'a>(tokens: &[Token<'a>]) -> Result<Vec<&'a str>, LineError> {
    let value = |token: &Token<'a>| {
        token.value().ok_or_else(|| LineError::new(token.line, "expected a number or a name"))
    };
    tokens.iter().map(value).collect()
}
