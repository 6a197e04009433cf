//! The spellings in rows: first with their `{words}`, then filled in, with their operands picked out.

use super::Name;
use crate::base::{Language, Result, is_identifier};
use std::fmt;

/// A spelling as a row has it.
#[derive(Debug)]
pub struct Template {
    pub source: Name,
    pub pieces: Vec<Piece>,
}

#[derive(Debug)]
pub enum Piece {
    Text(String),
    /// `{name}` or `{name:PARAMETER}`.
    Word(String, Option<String>),
}

impl Template {
    pub fn new(source: Name) -> Self {
        let mut pieces = Vec::new();
        for part in source.text.trim().split_inclusive('}') {
            // Braces around anything but a word belong to the language, as do those of LLVM's `~{memory}`.
            let is_word =
                |&(before, word): &(&str, &str)| word.splitn(2, ':').all(is_identifier) && !before.ends_with('~');
            match part.strip_suffix('}').and_then(|it| it.rsplit_once('{')).filter(is_word) {
                Some((before, word)) => {
                    let (name, parameter) = word.split_once(':').map_or((word, None), |(name, it)| (name, Some(it)));
                    pieces.extend([Piece::Text(before.into()), Piece::Word(name.into(), parameter.map(String::from))]);
                }
                None => pieces.push(Piece::Text(part.into())),
            }
        }
        Self { source, pieces }
    }

    /// Refuses a text of it that an emitter would have to parse, and cannot.
    pub fn check(&self, filled: &str, language: Language) -> Result<()> {
        let error = (language == Language::Rust).then(|| syn::parse_str::<syn::Expr>(filled).err()).flatten();
        error.map_or(Ok(()), |error| Err(self.source.span.error(format!("`{filled}` is not Rust: {error}"))))
    }
}

/// The code of an instruction for one type and number of lanes. It reads as its text.
#[derive(Clone)]
pub struct Spelling {
    text: String,
    /// In LLVM IR, the last gives the result. The other languages have one, which is an expression.
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub enum Line {
    Plain(Vec<Token>),
    /// `name(a, i32 4)` in LLVM IR, for which the emitter writes a call and a declaration.
    Call(Vec<Token>, Vec<Argument>),
}

#[derive(Clone)]
pub enum Argument {
    Operand(Token),
    /// A type and a value.
    Literal(Vec<Token>, Vec<Token>),
}

#[derive(Clone, PartialEq)]
pub enum Token {
    Text(String),
    /// One of the operation's, by its place.
    Param(usize),
    /// `t0` or `t1`: a register of a table.
    Register(usize),
    /// LLVM's suffix for the type of the operands.
    Type,
    /// A value of LLVM IR that one of the lines defines.
    Local(String),
}

fn identifier_at(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

/// `special` gives the token that a text starts with, if it is no plain text, and the length of its source.
fn tokens(mut text: &str, special: impl Fn(&str) -> Option<(Token, usize)>) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let plain = identifier_at(text).len().max(first.len_utf8());
        let (token, length) = special(text).unwrap_or_else(|| (Token::Text(text[..plain].into()), plain));
        match (tokens.last_mut(), token) {
            (Some(Token::Text(before)), Token::Text(more)) => *before += &more,
            (_, token) => tokens.push(token),
        }
        text = &text[length..];
    }
    tokens
}

impl Spelling {
    /// A text that is only a name stands for a call with the parameters in order.
    pub fn new(text: String, language: Language, params: &[&str], reads_table: bool) -> Self {
        let code = if text.contains([' ', '(']) { text.clone() } else { format!("{text}({})", params.join(", ")) };
        let operand = |name: &str| {
            let register = name.strip_prefix('t').and_then(|it| it.parse().ok()).filter(|_| reads_table);
            params.iter().position(|it| *it == name).map(Token::Param).or(register.map(Token::Register))
        };
        let named = |rest: &str| Some((operand(identifier_at(rest))?, identifier_at(rest).len()));
        let lines = match language {
            Language::Llvm => llvm_lines(&code, operand),
            _ => vec![Line::Plain(tokens(&code, named))],
        };
        Self { text, lines }
    }

    /// The tokens of an expression.
    pub fn tokens(&self) -> &[Token] {
        if let [Line::Plain(tokens)] = &self.lines[..] { tokens } else { &[] }
    }

    /// The registers of a table that an expression reads.
    pub fn registers(&self) -> impl Iterator<Item = usize> {
        self.tokens().iter().filter_map(|token| if let Token::Register(at) = token { Some(*at) } else { None })
    }
}

/// The last line is a call, or like those before it an instruction with its operands in braces: `fptrunc {a} to half`.
fn llvm_lines(code: &str, operand: impl Fn(&str) -> Option<Token>) -> Vec<Line> {
    let defined = Vec::from_iter(code.lines().filter_map(|it| Some(it.trim().strip_prefix('%')?.split_once(" = ")?.0)));
    let special = |rest: &str| {
        let name = identifier_at(rest.get(1..)?);
        match (&rest[..1], rest[1 + name.len()..].starts_with('}')) {
            ("%", _) if defined.contains(&name) => Some((Token::Local(name.into()), name.len() + 1)),
            ("{", true) => Some((operand(name).or((name == "type").then_some(Token::Type))?, name.len() + 2)),
            _ => None,
        }
    };
    let argument = |text: &str| {
        let (ty, value) = text.rsplit_once(' ').unwrap_or((text, ""));
        operand(text).map_or_else(|| Argument::Literal(tokens(ty, special), tokens(value, special)), Argument::Operand)
    };
    let (before, last) = code.rsplit_once('\n').unwrap_or(("", code));
    let call = last.trim().strip_suffix(')').and_then(|it| it.split_once('(')).filter(|(name, _)| !name.contains(' '));
    let last = call.map_or_else(
        || Line::Plain(tokens(last.trim(), special)),
        |(name, args)| {
            let args = args.split(',').map(str::trim).filter(|it| !it.is_empty());
            Line::Call(tokens(name, special), args.map(argument).collect())
        },
    );
    before.lines().map(|line| Line::Plain(tokens(line.trim(), special))).chain([last]).collect()
}

impl std::ops::Deref for Spelling {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Debug for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.text.fmt(f)
    }
}
