//! Joins the lines that prettyplease has wrapped at its own, narrower margin.

pub const MARGIN: usize = 120;

/// What starts a line that goes on with the expression before it.
const CONTINUATIONS: [&str; 14] =
    [".", "+ ", "- ", "* ", "/ ", "% ", "& ", "| ", "^ ", "<< ", ">> ", "&& ", "|| ", "as "];

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_comment(line: &str) -> bool {
    ["//", "/*"].iter().any(|it| line.trim_start().starts_with(it))
}

fn opens_list(line: &str) -> bool {
    line.ends_with(['(', '[', '<']) && !is_comment(line)
}

fn closes_list(text: &str) -> bool {
    text.starts_with([')', ']']) || text.starts_with(">(")
}

fn joined(line: &str, next: &str) -> String {
    let next = next.trim_start();
    let is_tight = opens_list(line) || next.starts_with('.') || closes_list(next);
    format!("{line}{}{next}", if is_tight { "" } else { " " })
}

pub struct Reflow {
    pub lines: Vec<String>,
    pub margin: usize,
}

impl Reflow {
    pub fn push(&mut self, line: String) {
        let text = line.trim_start();
        let continues =
            CONTINUATIONS.iter().any(|it| text.starts_with(it)) && !opens_list(text) && !text.ends_with('{');
        match self.lines.last_mut() {
            _ if closes_list(text) => self.close_list(line),
            _ if text.starts_with('}') => self.close_block(line),
            Some(last) if is_comment(last) => self.lines.push(line),
            Some(last) if text == "{" && (last.ends_with("||") || last.trim_start().starts_with("if ")) => {
                *last = joined(last, text)
            }
            Some(last)
                if continues && indentation(last) <= indentation(&line) && joined(last, text).len() <= self.margin =>
            {
                *last = joined(last, text);
            }
            _ => self.lines.push(line),
        }
    }

    /// Puts a choice between two numbers on one line, however long that is.
    fn close_block(&mut self, closing: String) {
        let is_number = |line: &str| line.trim_start().parse::<f64>().is_ok();
        let is_choice = matches!(&self.lines[..], [.., test, a, otherwise, b]
            if test.ends_with('{') && is_number(a) && otherwise.trim_start() == "} else {" && is_number(b));
        let rest = self.lines.split_off(self.lines.len() - if is_choice { 4 } else { 0 });
        self.lines.extend(rest.into_iter().chain([closing]).reduce(|line, next| joined(&line, &next)));
    }

    /// Puts a list on one line if it fits, and else as many of its items on each line as fit.
    fn close_list(&mut self, closing: String) {
        let start = self.lines.iter().rposition(|it| indentation(it) <= indentation(&closing)).map_or(0, |at| at + 1);
        let (before, items) = self.lines.split_at(start);
        let is_plain = |item: &String| !is_comment(item) && !item.ends_with(['{', ';']);
        let Some(opening) = before.last().filter(|it| opens_list(it) && items.iter().all(is_plain)) else {
            return self.lines.push(closing);
        };
        let whole = items.iter().fold(opening.clone(), |line, item| joined(&line, item));
        let is_call = opening[..opening.len() - 1].ends_with(|c: char| c.is_alphanumeric() || "_>".contains(c));
        let may_be_tuple_of_one = items.len() == 1 && opening.ends_with('(') && !is_call;
        let whole = joined(if may_be_tuple_of_one { &whole } else { whole.trim_end_matches(',') }, &closing);
        let items = self.lines.split_off(start);
        if whole.len() <= self.margin {
            self.lines.pop();
            return self.push(whole);
        }
        let is_flat = items.iter().all(|it| it.ends_with(',') && indentation(it) == indentation(&items[0]));
        for item in items {
            match self.lines[start..].last_mut() {
                Some(last) if is_flat && joined(last, &item).len() <= self.margin => *last = joined(last, &item),
                _ => self.lines.push(item),
            }
        }
        self.lines.push(closing);
    }
}

#[cfg(test)]
mod tests {
    use super::Reflow;

    fn reflowed(text: &str, margin: usize) -> String {
        let mut reflow = Reflow { lines: Vec::new(), margin };
        text.lines().for_each(|line| reflow.push(line.into()));
        reflow.lines.join("\n")
    }

    #[test]
    fn what_fits_is_joined_and_a_longer_list_fills_its_lines() {
        let chain = "let y = x\n    .f(\n        a,\n        b,\n    )\n    + z;";
        assert_eq!(reflowed(chain, 40), "let y = x.f(a, b) + z;");
        assert_eq!(reflowed("f(\n    one,\n    two,\n    three,\n);", 14), "f(\n    one, two,\n    three,\n);");
    }

    #[test]
    fn a_tuple_of_one_keeps_its_comma_and_a_comment_its_line() {
        assert_eq!(reflowed("let (\n    a,\n) = f(\n    b,\n);", 40), "let (a,) = f(b);");
        for text in ["// f(\n- x", "f(\n    // Why.\n    a,\n)"] {
            assert_eq!(reflowed(text, 40), text);
        }
    }
}
