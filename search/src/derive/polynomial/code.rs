//! Writes an approximation as the statements of a body, with a request for its coefficients.

use super::tables::{OVERLAP, Table};
use super::{Approximation, Layout, Target};
use crate::derive::arithmetic::{Arithmetic, Kind, Names, Value, Writer, literal};
use crate::derive::term::{Binding, Term};
use crate::derive::workbench::Workbench;
use lanesmith::syntax::BinaryOp;

impl Approximation {
    pub fn lines(&self, bench: &Workbench) -> Vec<String> {
        let ([variable, factor], x) = (self.lowered, bench.x());
        let mut writer = Writer::new(&bench.routines, self.arithmetic, bench.names(), &[variable, factor * self.given]);
        let mut v = writer.variable(variable, &self.target.name.to_string());
        if self.arithmetic == Arithmetic::Scaled {
            v = writer.named(v.cast("DoubleDouble", Kind::Wide), "t");
        }
        let mut request = match &self.target.layout {
            Layout::Single { interval: [start, end], .. } => {
                let formula = self.target.formula(x, Term::variable(&v.text), Vec::new(), writer.names.clone());
                vec![formula, format!("{} in {}..{}", v.text, Term::from(*start), Term::from(*end))]
            }
            Layout::Table(table) => self.pieces(table, x, &v, &mut writer),
        };
        request.push(format!("degree = {}", self.degree));
        request.extend(self.denominator.map(|degree| format!("denominator = {degree}")));
        request.extend((self.scheme.wide > 0).then(|| format!("wide = {}", self.scheme.wide)));
        request.extend(self.has_proof.then(|| format!("bound = pow2({})", self.bound)));
        let p = writer.names.fresh("p");
        let arguments = String::from_iter(request.iter().map(|it| format!("    {},\n", it.replace('\n', "\n    "))));
        let q = self.denominator.map(|_| writer.names.fresh("q"));
        writer.line(match &q {
            Some(q) => format!("let ({p}, {q}) = rational!(\n{arguments});"),
            None => format!("let {p} = poly!(\n{arguments});"),
        });

        let is_pair = self.scheme.wide > 0;
        let value = match self.arithmetic.wide_type() {
            wide if let Some(q) = q => {
                let [p, q] = [p, q].map(|it| Value::atom(it, Kind::Word));
                let [p, q] = [p, q].map(|it| wide.map_or(it.clone(), |wide| it.cast(wide, Kind::Wide)));
                p.join(BinaryOp::Div, &q, p.kind)
            }
            None if is_pair && self.arithmetic == Arithmetic::Native && !factor.is(1) => {
                let (factor, [high, low]) =
                    (writer.variable(factor, "factor").text, ["high", "low"].map(|it| writer.names.fresh(it)));
                writer.line(format!("let ({high}, {low}) = wide_product({factor}, {p}.0);"));
                return writer.finish(format!("{high} + mad({factor}, {p}.1, {low})"));
            }
            None if is_pair => Value { text: format!("{p}.0 + {p}.1"), binding: Binding::Sum, kind: Kind::Word },
            None => Value::atom(p, Kind::Word),
            Some(wide) => match Value::atom(p, Kind::Word).cast("DoubleDouble", Kind::Wide) {
                pair if self.arithmetic.is_of_pairs() => pair,
                pair => pair.cast(wide, Kind::Wide),
            },
        };
        writer.define(self.given, value);
        let result = writer.result(self.given * factor);
        writer.finish(result.text)
    }

    /// Finds the piece, and gives the formula and the ranges of the request.
    fn pieces(&self, table: &Table, x: Term, v: &Value, writer: &mut Writer) -> Vec<String> {
        let [j, centre, t] = ["j", "centre", "t"].map(|it| writer.names.fresh(it));
        let (word, high) =
            (self.scheme.word, if v.kind == Kind::Wide { format!("{}.0", v.text) } else { v.text.clone() });
        let [shift, first] = [table.shift, table.first].map(|it| literal(word, it + 0.0));
        let (last, last_centre) = (table.count as i32 - 1, table.piece(table.count as i32 - 1).0);
        let held = if table.end.is_some() {
            format!("prim::min({}, {high})", literal(word, last_centre))
        } else {
            high.clone()
        };
        writer
            .line(format!("let ({j}, {centre}) = nearest_piece::<{word}, {}>({held}, {shift}, {first});", table.bits));
        writer.line(match v.kind == Kind::Word && self.scheme.has_low_word && self.scheme.wide > 0 {
            true => format!("let {t} = two_sum({high}, -{centre});"),
            false => format!("let {t} = {} - {centre};", v.text),
        });

        // The rows beyond the last are never read.
        let (length, per_binade) = (table.count.next_power_of_two(), Term::from(1 << table.bits));
        let row = Term::variable(&j);
        let row = if length > table.count { Term::call("min", &[row, last.into()]) } else { row };
        let node = Term::from(table.first) * Term::call("formula::piece_node", &[row, per_binade]);
        let reach = |side: i32| {
            let edge = Term::call("formula::piece_edge", &[row, per_binade, side.into()]);
            format!("{OVERLAP} * {}", Term::from(table.first) * edge)
        };
        let (own_centre, offset) = (Term::variable(&centre), Term::variable(&t));
        let formula = self.target.formula(
            x,
            own_centre + offset,
            vec![(own_centre, node - table.shift.into())],
            writer.names.clone(),
        );
        let above = table.end.map_or(reach(1), |end| {
            format!("(if {j} < {last} {{ {} }} else {{ {} }})", reach(1), Term::from(end - last_centre))
        });
        vec![formula, format!("{t} in {}..{above}", reach(-1)), format!("{j} in 0..{length}")]
    }
}

impl Target {
    /// The quotient as a formula of a request, with this term for v, and after these `let`s.
    fn formula(&self, x: Term, v: Term, mut lets: Vec<(Term, Term)>, mut names: Names) -> String {
        let (mut argument, mut quotient) = (self.argument.substitute(self.name, v), self.quotient);
        for &place in self.places.iter().filter(|it| !it.is_shorter_than(8)) {
            let name = Term::variable(&names.fresh("mark"));
            lets.push((name, place));
            (argument, quotient) = (argument.substitute(place, name), quotient.substitute(place, name));
        }
        match argument.children().is_empty() {
            true => quotient = quotient.substitute(x, argument),
            false => lets.push((x, argument)),
        }
        let parts = Vec::from_iter(
            lets.iter().map(|(name, value)| format!("let {name} = {value};")).chain([quotient.to_string()]),
        );
        match parts.join(" ") {
            line if lets.is_empty() => line,
            line if line.len() < 100 => format!("{{ {line} }}"),
            _ => format!("{{\n    {}\n}}", parts.join("\n    ")),
        }
    }
}
