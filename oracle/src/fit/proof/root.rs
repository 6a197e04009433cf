//! The Taylor model of a function y that is given by an equation F(y) = 0, whose other operands have models.

use super::interval::Interval;
use super::model::{Model, Models};

/// The model of F, from the arithmetic, the model of y and those of the other operands.
pub type Equation<'e> = &'e dyn Fn(&Models, &Model, &[Model]) -> Option<Model>;

/// The root stays within so many times the step that Newton's method would take.
const MARGIN: i32 = 4;

/// The Taylor coefficients of y below the order. If Y has the first m, the next m are those of -F(Y) / F′(Y), and
/// F(Y + δᵐ) - F(Y) has those of δᵐ F′(Y).
fn coefficients(
    models: &Models,
    equation: Equation,
    operands: &[Model],
    root: Interval,
    order: usize,
) -> Option<Vec<Interval>> {
    let (zero, one, mut y) = (root.number(0), root.number(1), vec![root]);
    while let known = y.len()
        && known < order
    {
        let count = known.min(order - known);
        let at_centre = models.at_centre(known + count);
        let operands = Vec::from_iter(operands.iter().map(|it| at_centre.polynomial(it.terms())));
        let upper = |y: &[Interval]| {
            let value = equation(&at_centre, &at_centre.polynomial(y), &operands)?;
            Some(Vec::from_iter((known..known + count).map(|k| value.terms().get(k).unwrap_or(&zero).clone())))
        };
        let (value, moved) = (upper(&y)?, upper(&[&y[..], std::slice::from_ref(&one)].concat())?);
        let slope = Vec::from_iter(moved.iter().zip(&value).map(|(moved, value)| moved - value));
        let step = at_centre.quotient(&at_centre.polynomial(&value), &at_centre.polynomial(&slope));
        y.extend((0..count).map(|k| -step.terms().get(k).unwrap_or(&zero)));
    }
    Some(y)
}

/// The branch of y that is `root` at the centre, if it stays inside `range` and F′ is not 0 on the piece.
///
/// With the Taylor polynomial Y, F(Y) is δⁿ r. By the mean value theorem y = Y - δⁿ r / F′(ξ), for a ξ between y and Y.
pub fn model(
    models: &Models,
    equation: Equation,
    operands: &[Model],
    root: Interval,
    range: &Interval,
) -> Option<Model> {
    let order = operands.iter().map(Model::order).fold(models.order, usize::min);
    let mut y = coefficients(models, equation, operands, root, order)?;
    let residual = equation(models, &models.polynomial(&y), operands).filter(|it| it.order() == order)?;
    let remainder = residual.terms().get(order).cloned().unwrap_or_else(|| y[0].number(0));

    let anywhere = models.at_centre(2);
    let ranges = Vec::from_iter(operands.iter().map(|it| anywhere.polynomial(&[models.range(it.terms())])));
    let slope = |y: &Interval| {
        let value = equation(&anywhere, &anywhere.polynomial(&[y.clone(), y.number(1)]), &ranges)?;
        value.terms().get(1).filter(|it| !it.has_zero()).cloned()
    };
    let (values, distance) = (models.range(&y), &remainder * &models.offsets.power(order));
    let margin = &(&distance / &slope(&values)?) * &Interval::new(values.precision(), -MARGIN, MARGIN);
    let around = &values + &margin;
    let slope = slope(&around)?;
    let is_inside = range.low <= around.low && around.high <= range.high;
    y.push(-&(&remainder / &slope));
    (is_inside && (&distance / &slope).magnitude() <= margin.magnitude()).then(|| Model::new(y, order))
}
