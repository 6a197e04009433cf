//! The IR as text, for people.

use super::{Block, Body, Code, FunctionId, Op, Program, Stmt, Value};
use std::fmt::Write;

impl Program {
    /// A function and all that it calls, but for the core operations.
    pub fn dump(&self, root: FunctionId) -> String {
        let mut text = String::new();
        for function in self.reachable([root]).into_iter().rev().map(|id| &self[id]).filter(|it| it.native().is_none())
        {
            let params: Vec<_> =
                function.params.iter().enumerate().map(|(at, (name, ty))| format!("{name}%{at}: {ty}")).collect();
            let results: Vec<_> = function.results.iter().map(ToString::to_string).collect();
            text += &format!("fn {}({}) -> ({})", function.full_name(), params.join(", "), results.join(", "));
            match (function.code(), &function.body, function.forms.last()) {
                (Some(code), ..) => text += &self.dump_block(code, &code.block, 0),
                (_, _, Some(form)) => text += &format!(" = {}", &*form.spelling),
                (_, Body::Table(entries), _) => text += &format!(" = table of {}", entries.len()),
                _ => {}
            }
            text += "\n";
        }
        text
    }

    fn dump_block(&self, code: &Code, block: &Block, depth: usize) -> String {
        let value = |&value: &Value| match code[value].constant {
            Some(bits) => code[value].ty.scalar.show(bits),
            None => format!("{}%{}", code[value].name.as_deref().unwrap_or_default(), value.0),
        };
        let list = |values: &[Value]| values.iter().map(value).collect::<Vec<_>>().join(", ");
        let inner = |block| self.dump_block(code, block, depth + 1);
        let (mut text, indent) = (" {\n".to_owned(), "    ".repeat(depth));
        for stmt in &block.stmts {
            let line = match stmt {
                Stmt::Comment(comment) => format!("// {comment}"),
                Stmt::Let(results, inst) => {
                    let name = if let Op::Call(id) = inst.op { self[id].full_name() } else { format!("{:?}", inst.op) };
                    format!("({}) = {name}({})", list(results), list(&inst.args))
                }
                Stmt::If { results, condition, cold, then, otherwise, .. } => {
                    let hint = if *cold { "unlikely " } else { "" };
                    format!(
                        "({}) = if {hint}any {}{} else{}",
                        list(results),
                        value(condition),
                        inner(then),
                        inner(otherwise)
                    )
                }
                Stmt::Loop { state, start, bound, test, step } => {
                    format!(
                        "({}) = loop{} from ({}) while any{} do{}",
                        list(state),
                        bound.map_or(String::new(), |bound| format!(" {bound}")),
                        list(start),
                        inner(test),
                        inner(step)
                    )
                }
            };
            let _ = writeln!(text, "{indent}    {line}");
        }
        format!("{text}{indent}    yield {}\n{indent}}}", list(&block.yields))
    }
}
