//! A quick first look that finds where each top-level item starts, so that items can be read in the order of need.

use super::lexer::{Kind, Token, comment_end, string_end};
use super::{Fault, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// The source file's name, the target, module assembly or a comdat.
    Setting,
    Type,
    AttrGroup,
    /// A variable, alias or ifunc.
    Global,
    Function,
    Node,
    NamedMetadata,
    Summary,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub start: usize,
    /// Where the token that names it starts.
    pub name: usize,
}

pub fn outline(source: &[u8], start: usize) -> Result<Vec<Item>> {
    let mut items: Vec<Item> = Vec::new();
    let mut previous = Token { kind: Kind::End, start, text: &[] };
    // Groups are skipped only for speed. If one is not closed, all tokens are looked at, and the parser finds the
    // fault.
    let mut skips_groups = true;
    let (mut at, mut comment) = (start, 0);
    loop {
        let token = Token::at(source, at);
        at = token.end();
        let next = || Token::at(source, token.end());
        let mut found = |kind, first: Token| items.push(Item { kind, start: first.start, name: first.start });
        match (token.kind, token.text) {
            (Kind::End, _) => return Ok(items),
            (Kind::Unclosed, _) => return Err(unclosed(source, start)),
            (Kind::Mark, b"=") => match previous.kind {
                Kind::Global => found(ItemKind::Global, previous),
                Kind::MetaNumber => found(ItemKind::Node, previous),
                Kind::MetaName => found(ItemKind::NamedMetadata, previous),
                Kind::Comdat => found(ItemKind::Setting, previous),
                Kind::Summary => found(ItemKind::Summary, previous),
                Kind::Local if next().is("type") => found(ItemKind::Type, previous),
                _ => {}
            },
            (Kind::Mark, &[open @ (b'{' | b'(' | b'[')]) if skips_groups => {
                match group_end(source, at, open, &mut comment) {
                    Some(end) => at = end,
                    None => skips_groups = false,
                }
            }
            (Kind::Word, b"define" | b"declare") => found(ItemKind::Function, token),
            (Kind::Word, b"attributes") => found(ItemKind::AttrGroup, token),
            (Kind::Word, b"source_filename" | b"module") => found(ItemKind::Setting, token),
            (Kind::Word, b"target") if !next().is("(") => found(ItemKind::Setting, token),
            (Kind::Global, _) => {
                if let Some(item) = items.last_mut().filter(|item| item.kind == ItemKind::Function)
                    && item.name == item.start
                    && !next().is("=")
                {
                    item.name = token.start;
                }
            }
            _ => {}
        }
        previous = token;
    }
}

/// Where the group ends whose opening bracket lies just before `at`. `comment` remembers the next place at which a
/// comment might start.
fn group_end(source: &[u8], mut at: usize, open: u8, comment: &mut usize) -> Option<usize> {
    let close = if open == b'(' { b')' } else { open + 2 };
    let (mut depth, mut mark) = (1usize, 0);
    while depth > 0 {
        if mark < at {
            mark = at + memchr::memchr3(open, close, b'"', &source[at..])?;
        }
        if *comment < at {
            *comment = memchr::memchr2(b';', b'/', &source[at..]).map_or(source.len(), |len| at + len);
        }
        at = match source[mark] {
            _ if *comment < mark => comment_end(source, *comment)?,
            b'"' => string_end(source, mark)?,
            bracket => {
                depth = if bracket == open { depth + 1 } else { depth - 1 };
                mark + 1
            }
        };
    }
    Some(at)
}

/// A missing quote shows only at the end of the text. The first string that runs past its line is the one to blame.
fn unclosed(source: &[u8], start: usize) -> Fault {
    let mut token = Token::at(source, start);
    while !matches!(token.kind, Kind::Unclosed | Kind::End) && !token.text.contains(&b'\n') {
        token = Token::at(source, token.end());
    }
    let what = if token.text.starts_with(b"/*") { "comment" } else { "string" };
    Fault::at(token.start, format!("this {what} is not closed"))
}
