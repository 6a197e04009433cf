//! Where an expression of syn's starts and ends. syn would find that by writing out all its tokens, which for each level
//! of a tree would double the time that the specs take to load.

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Stmt};

/// The attributes before a statement.
pub fn attributes(stmt: &Stmt) -> &[Attribute] {
    match stmt {
        Stmt::Local(it) => &it.attrs,
        Stmt::Macro(it) => &it.attrs,
        Stmt::Expr(it, _) => attributes_before(it),
        Stmt::Item(_) => &[],
    }
}

/// syn hangs them on the leftmost operand. The expressions that the body language lacks count as having none.
fn attributes_before(expr: &Expr) -> &[Attribute] {
    match expr {
        Expr::Assign(it) => attributes_before(&it.left),
        Expr::Binary(it) => attributes_before(&it.left),
        Expr::Cast(it) => attributes_before(&it.expr),
        Expr::Block(it) => &it.attrs,
        Expr::Call(it) => &it.attrs,
        Expr::Field(it) => &it.attrs,
        Expr::ForLoop(it) => &it.attrs,
        Expr::If(it) => &it.attrs,
        Expr::Index(it) => &it.attrs,
        Expr::Lit(it) => &it.attrs,
        Expr::Macro(it) => &it.attrs,
        Expr::Paren(it) => &it.attrs,
        Expr::Path(it) => &it.attrs,
        Expr::Tuple(it) => &it.attrs,
        Expr::Unary(it) => &it.attrs,
        Expr::While(it) => &it.attrs,
        _ => &[],
    }
}

/// The same as `expr.span()`.
pub fn extent(expr: &Expr) -> Span {
    let first = first(expr);
    first.join(last(expr)).unwrap_or(first)
}

/// A span that starts where the expression does.
fn first(expr: &Expr) -> Span {
    match expr {
        _ if let [attribute, ..] = attributes_before(expr) => attribute.span(),
        Expr::Binary(it) => first(&it.left),
        Expr::Cast(it) => first(&it.expr),
        Expr::Call(it) => first(&it.func),
        Expr::If(it) => it.if_token.span,
        Expr::Macro(it) => it.mac.path.span(),
        Expr::Paren(it) => it.paren_token.span.open(),
        Expr::Tuple(it) => it.paren_token.span.open(),
        Expr::Path(it) if let (None, Some(name)) = (&it.qself, it.path.get_ident()) => name.span(),
        _ => expr.span(),
    }
}

/// A span that ends where the expression does.
fn last(expr: &Expr) -> Span {
    match expr {
        Expr::Binary(it) => last(&it.right),
        Expr::Cast(it) => it.ty.span(),
        Expr::Call(it) => it.paren_token.span.close(),
        Expr::If(it) => it.else_branch.as_ref().map_or(it.then_branch.brace_token.span.close(), |(_, arm)| last(arm)),
        Expr::Block(it) => it.block.brace_token.span.close(),
        Expr::Macro(it) => it.mac.delimiter.span().close(),
        Expr::Paren(it) => it.paren_token.span.close(),
        Expr::Tuple(it) => it.paren_token.span.close(),
        Expr::Path(it) if let Some(name) = it.path.get_ident() => name.span(),
        _ => expr.span(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extent_is_the_one_that_syn_finds() {
        let texts = [
            "x",
            "-1.5 + T::MAX * f::<u8>(a, b) as f32",
            "(a, b).0[1] - (c)",
            "real!(1 / 3) * (1, 2)",
            "if a { b }",
            "if a { b } else if c { d } else { e }",
            "#[doc = \"é\"] f(x) + { y }",
        ];
        for text in texts {
            let expr: Expr = syn::parse_str(&format!("  {text} ")).unwrap();
            assert_eq!(extent(&expr).byte_range(), 2..2 + text.len(), "{text}");
        }
    }
}
