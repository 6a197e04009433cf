//! Designs that compute a formula, as it is written or rewritten, in some arithmetic.

use super::arithmetic::{Analysis, Arithmetic, Fragile, Kind, Known, Value, Writer, literal, precision, sum_of_sizes};
use super::rewrite::{self, contracted, expanded, fused};
use super::study::{Sample, Study, is_oscillating};
use super::term::{Node, Point, Term, interned};
use super::workbench::Workbench;
use indexmap::IndexMap;
use lanesmith::float::pow2;
use lanesmith::syntax::BinaryOp;
use lanesmith::types::Scalar;
use rayon::prelude::*;

/// The formula is rewritten for so many anchors, those nearest to 0 first, and for the infinities.
const MOST_ANCHORS: usize = 10;
/// It is rewritten for 2 to minus these powers of a mark's scale from it, and for these sizes toward an infinity.
const DEPTHS: [i32; 3] = [3, 10, 90];
const SIZES: [f64; 5] = [2.0, 3.0, 12.0, 100.0, 1e6];
const HUGE: f64 = 1e30;
/// No number of a format is taken to be nearer than 2 to minus this power of its last bit to a root.
const CLOSEST_APPROACH: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Written,
    /// The function is one of the builtins.
    Builtin,
    Rewritten,
}

#[derive(Clone)]
pub struct Formula {
    pub term: Term,
    pub origin: Origin,
    pub arithmetic: Arithmetic,
    pub lowered: Term,
    /// Its factors that vanish at more points than a study can find.
    pub fragile: Vec<Fragile>,
    pub guard: Option<Guard>,
}

/// Tests each result, and has other code for those that are in doubt.
#[derive(Clone)]
pub struct Guard {
    /// A fragile factor may lose so many bits.
    pub bits: f64,
    pub fallback: Box<Formula>,
}

/// The terms that are worth trying for a function of one argument.
pub fn variants(bench: &Workbench, study: &mut Study) -> IndexMap<Term, Origin> {
    let (x, reference) = (bench.x(), bench.reference);
    let mut all = IndexMap::from([(reference, Origin::Written)]);
    let mut probes = Vec::from_iter(study.samples.iter_mut().filter(|it| bench.rounded(&it.expected).is_normal()));
    probes.sort_by_key(|it| (it.x.abs().log2().abs() as u32, it.x.to_bits().trailing_zeros()));
    for call in bench.routines.builtins().into_iter().map(|name| x.through(interned(name))) {
        let agrees =
            |it: &&mut Sample| bench.format.encode(Point::at(x, it.x).double(call)) == it.expected.bits.unwrap_or(0);
        if probes.iter().take(3).all(agrees) {
            all.entry(call).or_insert(Origin::Builtin);
        }
    }

    let mut anchors = Vec::from_iter(&study.anchors);
    anchors.sort_by(|a, b| (!a.is_infinite()).cmp(&!b.is_infinite()).then(a.mark.x.abs().total_cmp(&b.mark.x.abs())));
    anchors.truncate(MOST_ANCHORS);
    let starts = Vec::from_iter(indexmap::IndexSet::from([reference, contracted(reference), expanded(reference)]));
    let near_anchor = |anchor: &super::study::Anchor, start: Term| {
        let at = |value| {
            let mut point = Point::default();
            point.set(x, value);
            point
        };
        let far = |size: f64| Point::at(x, -anchor.side * size);
        match anchor.is_infinite() {
            // MPFR's exponents are too short to rewrite for a huge argument at once.
            true => {
                let moderate = SIZES.map(|size| rewrite::near(start, far(size)));
                let huge = [moderate[3][1], moderate[4][1]].map(|it| rewrite::near(it, far(HUGE)));
                [moderate.concat(), huge.concat()].concat()
            }
            false => DEPTHS.map(|depth| rewrite::near(start, at(anchor.at_depth(depth)))).concat(),
        }
    };
    let rewritten =
        anchors.par_iter().flat_map_iter(|anchor| starts.iter().flat_map(|&start| near_anchor(anchor, start)));
    let branches = anchors.iter().map(|it| (it.branch, Origin::Written));
    let rewritten = Vec::from_par_iter(rewritten).into_iter().chain([contracted(reference), fused(reference)]);
    for (term, origin) in branches.chain(rewritten.map(|it| (it, Origin::Rewritten))) {
        all.entry(term).or_insert(origin);
    }
    all
}

impl Formula {
    pub fn new(bench: &Workbench, term: Term, origin: Origin, arithmetic: Arithmetic) -> Option<Self> {
        let lowered = bench.routines.lower(term, arithmetic).filter(|it| it.is_shorter_than(4000))?;
        let is_new = !bench.routines.is_redundant(lowered, arithmetic)
            && (!lowered.children().is_empty() && !lowered.is_constant() || arithmetic == Arithmetic::Native);
        is_new.then_some(Self { term, origin, arithmetic, lowered, fragile: Vec::new(), guard: None })
    }

    /// Itself, and itself with a guard if it has factors that oscillate about 0.
    pub fn with_guards(mut self, bench: &Workbench, study: &mut Study) -> Vec<Self> {
        let mut factors = Fragile::factors(self.lowered);
        factors.retain(|it| {
            let points = study.samples.iter_mut().filter(|it| it.x.is_finite()).map(|it| &mut it.known.point);
            let vanishes = |point: &mut Point| is_oscillating(it.factor, point) && it.depth(point) < -3.0;
            !it.is_safe(&bench.routines, self.arithmetic)
                && study.resolved.iter().any(|it| it.is_finite())
                && points.into_iter().any(vanishes)
        });
        self.fragile = factors;
        let guarded = self.guarded(bench).filter(|_| !self.fragile.is_empty());
        [self].into_iter().chain(guarded).collect()
    }

    /// With the next wider arithmetic for the results in doubt.
    fn guarded(&self, bench: &Workbench) -> Option<Self> {
        let (accuracy, wider) = match self.arithmetic {
            Arithmetic::Doubles => (49.0, Arithmetic::BigFloat),
            Arithmetic::DoubleDouble | Arithmetic::Scaled if bench.format == Scalar::F64 => {
                (66.0, Arithmetic::BigFloat)
            }
            _ => return None,
        };
        let fallback = Self::new(bench, self.term, self.origin, wider)?.into();
        Some(Self { guard: Some(Guard { bits: accuracy - precision(bench.format) - 4.0, fallback }), ..self.clone() })
    }

    /// The bound on its error at a sample, in ULP. Between the samples of an unresolved stretch, a fragile factor may vanish.
    pub fn ulps(&self, bench: &Workbench, sample: &mut Sample, is_resolved: bool) -> f64 {
        let bits = self.guard.as_ref().map_or(precision(bench.format) + CLOSEST_APPROACH, |it| it.bits);
        let depths = Vec::from_iter(self.fragile.iter().map(|it| it.depth(&mut sample.known.point)));
        let has_value = !sample.known.point.value(self.lowered).is_nan();
        let is_in_doubt = has_value && depths.iter().any(|&it| it < -bits);
        if is_in_doubt && self.guard.is_some() && !is_oscillating(self.lowered, &mut sample.known.point) {
            // A guard is for scattered roots, and would be slow on a whole stretch.
            return f64::INFINITY;
        }
        let may_be_in_doubt = is_in_doubt || has_value && !is_resolved && depths.iter().any(|&it| it < -2.0);
        let of_fallback =
            self.guard.as_ref().filter(|_| may_be_in_doubt).map_or(0.0, |it| it.fallback.ulps(bench, sample, true));
        let mut analysis = self.analysis(bench, &mut sample.known);
        if is_in_doubt && self.guard.is_some() && analysis.error(self.lowered) < f64::INFINITY {
            return of_fallback;
        }
        let near_root = if is_resolved { f64::NEG_INFINITY } else { self.loss(&mut analysis) + bits };
        analysis.ulps(self.lowered, &sample.expected, near_root).max(of_fallback)
    }

    /// Of its arithmetic at a point.
    pub fn analysis<'a>(&self, bench: &'a Workbench, known: &'a mut Known) -> Analysis<'a> {
        Analysis { routines: &bench.routines, arithmetic: self.arithmetic, known }
    }

    /// log₂ of the errors of its fragile factors, over their scales. Each bit that cancels adds 1.
    pub fn loss(&self, analysis: &mut Analysis) -> f64 {
        let mut all = f64::NEG_INFINITY;
        for it in &self.fragile {
            if it.depth(&mut analysis.known.point).is_finite() {
                let operands = it.factor.children().into_iter().filter(|_| it.factor.is_sum());
                let scale = operands.chain([it.scale]).map(|it| analysis.known.point.log2(it)).fold(f64::MIN, f64::max);
                all = sum_of_sizes(all, analysis.inherited_error(it.factor) - scale);
            }
        }
        all
    }

    /// Somewhat less than it costs, in operations on its words.
    pub fn price(&self) -> f64 {
        let (operation, function) = self.arithmetic.prices();
        let price = |part: Term| match part.node() {
            _ if part.is_constant() => 0.0,
            Node::Call("abs", _) | Node::Variable(_) | Node::Neg(_) => 0.1,
            Node::Call(name, _) if *name != "sqrt" => function,
            _ => operation,
        };
        self.lowered.parts().into_iter().map(price).sum()
    }

    /// What the guard adds on average, in operations of the format, if a vector has so many lanes.
    pub fn price_of_fallback(&self, lanes: f64) -> f64 {
        self.guard.as_ref().map_or(0.0, |it| lanes * (-it.bits).exp2() * it.fallback.price())
    }

    /// All that its code computes, with or without the tests of its fragile factors.
    pub fn terms(&self, is_guarded: bool) -> Vec<Term> {
        let tested = self.fragile.iter().filter(|_| is_guarded).flat_map(|it| [it.factor, it.scale]);
        [self.lowered].into_iter().chain(tested).collect()
    }

    /// `fallback` is the call of the guard's code, which has no NaN.
    pub fn lines(&self, bench: &Workbench, fallback: &str) -> Vec<String> {
        let mut writer =
            Writer::new(&bench.routines, self.arithmetic, bench.names(), &self.terms(self.guard.is_some()));
        let result = writer.result(self.lowered);
        let Some(guard) = &self.guard else { return writer.finish(result.text) };
        let (y, doubts) = (writer.named(result, "y").text, self.doubts(&mut writer, guard.bits).join(" || "));
        let test = if self.arithmetic.has_special_values() { format!("{y} == {y} && ({doubts})") } else { doubts };
        writer.finish(format!("if unlikely({test}) {{ {fallback} }} else {{ {y} }}"))
    }

    /// For each fragile factor, the test of whether it has lost more than so many bits.
    pub fn doubts(&self, writer: &mut Writer, bits: f64) -> Vec<String> {
        let share = Value::atom(literal(Scalar::F64, pow2(-bits as i32)), Kind::Literal);
        let mut size = |term: Term| match writer.rough(term) {
            _ if term.is_constant() => {
                Value::atom(literal(Scalar::F64, f64::from(Point::default().double(term).abs() as f32)), Kind::Literal)
            }
            value => Value::atom(
                format!("{}({})", if value.kind == Kind::Wide { "abs" } else { "fabs" }, value.text),
                value.kind,
            ),
        };
        let test = |it: &Fragile| {
            let least =
                if it.scale.is(1) { share.clone() } else { share.join(BinaryOp::Mul, &size(it.scale), Kind::Word) };
            size(it.factor).join(BinaryOp::Lt, &least, Kind::Condition).text
        };
        self.fragile.iter().map(test).collect()
    }

    pub fn describe(&self) -> String {
        match self.origin {
            Origin::Written => "the formula as written".into(),
            Origin::Builtin if self.arithmetic == Arithmetic::Native => format!("the builtin {}", self.term),
            Origin::Builtin | Origin::Rewritten => self.term.to_string(),
        }
    }
}
