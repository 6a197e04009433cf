//! Source files, places in them, and the errors that point at those places.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::{fmt, ops::Range, sync::Arc};

/// The characters of a message, which may quote any of the input.
const LONGEST_TEXT: usize = 560;
/// More mistakes than this help nobody.
const MOST_MISTAKES: usize = 50;

/// The text of one input file.
#[derive(Debug)]
pub struct Source {
    /// The path as messages show it.
    pub path: String,
    pub text: String,
}

impl Source {
    /// Takes a file as an editor saved it: a byte-order mark and CRLF mean nothing.
    pub fn new(path: impl Into<String>, text: &str) -> Arc<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Arc::new(Self { path: path.into(), text })
    }
}

/// A range of bytes in a source.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        Self { source: source.clone(), range }
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.range.clone()).unwrap_or_default()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        let mut error = Error::new(message);
        error.0[0].span = Some(self.clone());
        error
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.source.path == other.source.path && self.range == other.range
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let before = self.source.text.get(..self.range.start).unwrap_or_default();
        write!(f, "{}:{}", self.source.path, before.matches('\n').count() + 1)
    }
}

#[derive(Clone)]
struct Mistake {
    message: String,
    span: Option<Span>,
    note: Option<String>,
    help: Option<String>,
    /// Finding it was costly, and so would be finding it again for each type and target.
    ends_the_run: bool,
    /// A number does not fit its type.
    is_of_range: bool,
}

/// One or more mistakes in the input. `Display` shows each with its line and a caret.
#[derive(Clone)]
pub struct Error(Vec<Mistake>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(vec![Mistake {
            message: message.into(),
            span: None,
            note: None,
            help: None,
            ends_the_run: false,
            is_of_range: false,
        }])
    }

    /// Says how to mend the mistake.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0[0].help = Some(help.into());
        self
    }

    pub(crate) fn ending_the_run(mut self) -> Self {
        self.0[0].ends_the_run = true;
        self
    }

    pub(crate) fn ends_the_run(&self) -> bool {
        self.0.iter().any(|it| it.ends_the_run)
    }

    pub(crate) fn of_range(mut self) -> Self {
        self.0[0].is_of_range = true;
        self
    }

    pub(crate) fn is_of_range(&self) -> bool {
        self.0.iter().any(|it| it.is_of_range)
    }

    /// Says in which circumstances the mistake shows. The first note, the innermost, stays.
    pub fn note(mut self, note: impl FnOnce() -> String) -> Self {
        self.0[0].note.get_or_insert_with(note);
        self
    }

    /// Suggests the known name nearest to a misspelt one, if any is near.
    pub fn suggest<S: AsRef<str>>(self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let nearest = known
            .into_iter()
            .filter(|it| name.len().max(it.as_ref().len()) <= LONGEST_TEXT / 4)
            .map(|it| (strsim::damerau_levenshtein(name, it.as_ref()), it.as_ref().to_owned()))
            .filter(|(distance, _)| *distance <= name.len().div_ceil(3))
            .min();
        match nearest {
            Some((_, nearest)) => self.help(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }
}

fn clipped(text: &str) -> String {
    match text.chars().count().checked_sub(LONGEST_TEXT) {
        None => text.into(),
        Some(excess) => {
            let (start, end) = (text.chars().take(LONGEST_TEXT / 2), text.chars().skip(LONGEST_TEXT / 2 + excess));
            start.chain(['…']).chain(end).collect()
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let render = |mistake: &Mistake| {
            let mut group = Group::with_title(Level::ERROR.primary_title(clipped(&mistake.message)));
            if let Some(Span { source, range }) = &mistake.span {
                let caret = AnnotationKind::Primary.span(range.clone());
                group = group.element(Snippet::source(&source.text).path(&source.path).annotation(caret));
            }
            let note = mistake.note.iter().map(|note| Level::NOTE.message(clipped(note)));
            let help = mistake.help.iter().map(|help| Level::HELP.message(clipped(help)));
            Renderer::plain().render(&[group.elements(note.chain(help))])
        };
        let more = (self.0.len() > MOST_MISTAKES).then(|| format!("These are the first {MOST_MISTAKES} mistakes."));
        f.write_str(&Vec::from_iter(self.0.iter().take(MOST_MISTAKES).map(render).chain(more)).join("\n\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// Gathers the mistakes of independent steps, so that one run reports them all.
#[derive(Default)]
pub struct Errors(Vec<Mistake>);

impl Errors {
    /// Keeps one mistake per place: a body is checked once for each type and target.
    pub fn push(&mut self, error: Error) {
        for new in error.0 {
            let known = |old: &Mistake| old.span == new.span && (new.span.is_some() || old.message == new.message);
            if (self.0.len() <= MOST_MISTAKES || new.ends_the_run) && !self.0.iter().any(known) {
                self.0.push(new);
            }
        }
    }

    /// Whether it is no use looking for more.
    pub(crate) fn are_enough(&self) -> bool {
        self.0.len() > MOST_MISTAKES || self.0.iter().any(|it| it.ends_the_run)
    }

    /// All the values, or else the mistakes of as many steps as are worth taking.
    pub fn collect<T>(mut steps: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut errors, mut values) = (Self::default(), Vec::new());
        while !errors.are_enough()
            && let Some(step) = steps.next()
        {
            values.extend(errors.keep(step));
        }
        errors.finish(values)
    }

    pub fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub fn finish<T>(self, value: T) -> Result<T> {
        if self.0.is_empty() { Ok(value) } else { Err(Error(self.0)) }
    }
}
