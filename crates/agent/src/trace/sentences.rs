//! Markdown as sentences. A table's cell is one too, with the names of its row and column before it.

use std::ops::Range;

use super::tokens::{Piece, Token, pieces};

pub struct Sentence {
    pub pieces: Vec<Piece>,
    /// The pieces before this are borrowed from other cells.
    pub own_from: usize,
    pub is_cell: bool,
}

pub fn sentences(text: &str) -> Vec<Sentence> {
    let (mut sentences, mut heads, mut start) = (Vec::new(), Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let mut all = pieces(text, start..start + line.len());
        start += line.len();
        if all.first().is_some_and(|first| first.is("|")) {
            let cells: Vec<Vec<Piece>> = all[1..].split(|piece| piece.is("|")).map(Vec::from).collect();
            sentences.extend(cells.iter().enumerate().map(|(at, _)| cell(&cells, &heads, at)));
            if heads.is_empty() {
                heads = cells;
            }
            continue;
        }
        heads.clear();
        all.drain(..opening(text, &all));
        let mut from = 0;
        for at in 0..all.len() {
            if at + 1 == all.len() || is_end(text, &all, at) {
                sentences.push(Sentence { pieces: all[from..=at].to_vec(), own_from: 0, is_cell: false });
                from = at + 1;
            }
        }
    }
    sentences
}

impl Sentence {
    pub fn span(&self) -> Range<usize> {
        let own = &self.pieces[self.own_from..];
        own.first().zip(own.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
    }
}

/// How many pieces make up a bullet, a heading's marks or an item's number.
fn opening(text: &str, line: &[Piece]) -> usize {
    let marks = line.iter().take_while(|piece| piece.is("# > - + •")).count();
    match &line[marks..] {
        [number, mark, ..] if mark.is(". )") && number.text.len() <= 2 && number.number().is_some() => {
            marks + if text[number.span.end..].starts_with(&mark.text) { 2 } else { 0 }
        }
        _ => marks,
    }
}

fn is_end(text: &str, line: &[Piece], at: usize) -> bool {
    let is_shortened =
        at > 0 && (line[at - 1].is("vs approx cf ca al fig") || ["g", "e"].contains(&&*line[at - 1].text));
    let has_gap = text[line[at].span.end..line[at + 1].span.start].contains(char::is_whitespace);
    line[at].is(". ! ?") && has_gap && !is_shortened
}

fn cell(row: &[Vec<Piece>], heads: &[Vec<Piece>], at: usize) -> Sentence {
    let colon = [Piece { token: Token::Mark, text: ":".into(), span: 0..0 }];
    // "Mean ± SD" heads a mean.
    let head = |at: usize| heads.get(at).and_then(|head| head.split(|piece| piece.is("±")).next());
    let mut names: Vec<&[Piece]> = Vec::new();
    for (place, cell) in row[..at].iter().enumerate() {
        match &cell[..] {
            [only] if only.number().is_some() && place < 2 => {
                names.extend(head(place).into_iter().chain([&cell[..]]))
            }
            [first, ..] if place == 0 || first.token == Token::Word => names.push(cell),
            _ => {}
        }
    }
    let mut pieces: Vec<Piece> =
        names.into_iter().chain(head(at)).flat_map(|name| name.iter().chain(&colon)).cloned().collect();
    let own_from = pieces.len();
    pieces.extend_from_slice(&row[at]);
    Sentence { pieces, own_from, is_cell: true }
}
