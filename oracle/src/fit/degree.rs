//! Finds the least degree that meets an error, or the reason why none does.

use super::{Row, as_asked, remez};
use lanesmith::Result;
use lanesmith::spec::{Fit, Polynomial, Request, Shape};
use rayon::prelude::*;

/// More degrees than the unrounded polynomial needs, which may make up for rounding its coefficients.
const SPARE_DEGREES: u32 = 3;

pub fn least(request: &Request, polynomial: &Polynomial, error: f64) -> Result<Fit> {
    let (wanted, greatest) = (error.log2(), Polynomial::GREATEST_DEGREE);
    let of_degree = |degree| Polynomial { degree, ..polynomial.clone() };
    let unrounded = |degree| {
        let rows =
            (0..request.rows()).into_par_iter().map(|index| Row { request, index }.least_error(&of_degree(degree)));
        rows.try_reduce(|| f64::NEG_INFINITY, |a, b| Ok(a.max(b)))
    };

    // The error falls as the degree rises, so double the degree and then bisect.
    let (mut least, mut enough) = (0, 2);
    while let reached = unrounded(enough)?
        && reached > wanted
    {
        if enough == greatest {
            let message =
                format!("no degree up to {greatest} errs by 2^{wanted:.1} at most: that one errs by 2^{reached:.1}");
            return Err(request.span.error(message).help(
                "a kink, a pole or a branch point in or near the interval slows convergence: take it out of the formula, or narrow the interval",
            ));
        }
        (least, enough) = (enough + 1, greatest.min(2 * enough));
    }
    while least < enough {
        let middle = least.midpoint(enough);
        (least, enough) = if unrounded(middle)? <= wanted { (least, middle) } else { (middle + 1, enough) };
    }

    let mut best = f64::INFINITY;
    for degree in least..=greatest.min(least + SPARE_DEGREES) {
        let with_bound = |bound| {
            let shape = Shape::Polynomial(Polynomial { bound, ..of_degree(degree) }.into());
            as_asked(&Request { shape, ..request.clone() })
        };
        let fit = with_bound(None)?;
        best = best.min(fit.log2_error.unwrap_or(f64::INFINITY));
        if best <= wanted {
            // Only the degree that is chosen has to keep the bound.
            return if polynomial.bound.is_some() { with_bound(polynomial.bound) } else { Ok(fit) };
        }
    }
    let message = format!(
        "degree {least} would do, but rounding the coefficients to `{}` leaves an error of 2^{best:.1}, not 2^{wanted:.1}",
        request.ty
    );
    Err(request.span.error(message).help("ask for less, or add the leading terms yourself and fit only the rest"))
}

impl Row<'_> {
    /// log₂ of the error of the best polynomial with real coefficients.
    fn least_error(&self, polynomial: &Polynomial) -> Result<f64> {
        let (points, span) = (self.points(polynomial)?, &self.request.span);
        let zero = points
            .windows(2)
            .find(|pair| pair[0].y.is_zero() || pair[0].y.is_sign_negative() != pair[1].y.is_sign_negative());
        if let Some(pair) = zero.filter(|_| polynomial.weight.is_none()) {
            let (name, place) = (&polynomial.variable, pair[0].x.to_f64().midpoint(pair[1].x.to_f64()));
            let error = span.error(format!(
                "the formula is 0 or changes sign near {name} = {place:.2}, where its relative error has no bound"
            ));
            return Err(error.help("divide that zero out, or ask for an absolute error with `weight = 1`"));
        }
        let coefficients =
            remez::minimax(&points, polynomial.degree as usize).ok_or_else(|| span.error("the fit has no solution"))?;
        Ok(remez::log2_error(&points, &coefficients))
    }
}
