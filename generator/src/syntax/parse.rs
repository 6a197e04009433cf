//! Turns syn's tree into ours, and refuses the Rust that is not in the body language.

use super::extent::{attributes, extent};
use super::tokens::too_deep;
use super::*;
use crate::base::{Error, Result, float, is_identifier, limits};
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

/// Parses the statements of a body, a reference or a condition.
pub fn parse_body(text: &Text) -> Result<Expr> {
    let stmts = syn::Block::parse_within.parse2(text.tokens(false)?).map_err(|error| text.error(error))?;
    Reader { text, depth: 0 }.block(&stmts, text.whole())
}

/// Parses `(a: T, b: T) -> T`.
pub fn parse_signature(text: &Text) -> Result<Signature> {
    let tokens = text.tokens(false)?;
    let signature = syn::parse2(quote!(fn f #tokens)).map_err(|error| text.error(error))?;
    Reader { text, depth: 0 }.signature(&signature)
}

/// Parses a `.lane` file.
pub fn parse_functions(text: &Text) -> Result<Vec<Function>> {
    let file: syn::File = syn::parse2(text.tokens(true)?).map_err(|error| text.error(error))?;
    let mut reader = Reader { text, depth: 0 };
    let function = |item: &syn::Item| match item {
        syn::Item::Fn(function) => reader.function(function),
        other => Err(reader.span(other).error("a .lane file holds only functions")),
    };
    file.items.iter().map(function).collect()
}

struct Reader<'a> {
    text: &'a Text,
    depth: usize,
}

impl Reader<'_> {
    fn span(&self, node: &impl Spanned) -> Span {
        self.text.span(node.span())
    }

    fn unsupported(&self, node: &impl Spanned, what: &str) -> Error {
        self.span(node).error(format!("the body language has no such {what}"))
    }

    fn name(&self, ident: &syn::Ident) -> Result<Name> {
        let name = Name { text: ident.to_string(), span: self.span(ident) };
        if is_identifier(&name.text) {
            return Ok(name);
        }
        Err(name.span.error("a name starts with an ASCII letter and goes on with letters, digits and `_`"))
    }

    fn function(&mut self, function: &syn::ItemFn) -> Result<Function> {
        let (mut inlining, mut emulates) = (Inlining::Always, None);
        for attribute in function.attrs.iter().filter(|it| !it.path().is_ident("doc")) {
            if attribute.path().is_ident("emulates") {
                emulates = Some(self.name(&attribute.parse_args().map_err(|error| self.text.error(error))?)?);
                continue;
            }
            inlining = match quote!(#attribute).to_string().replace(' ', "").as_str() {
                "#[inline]" => Inlining::Expand,
                "#[inline(never)]" => Inlining::Never,
                "#[cold]" => Inlining::Cold,
                _ => {
                    return Err(self
                        .unsupported(attribute, "attribute")
                        .help("use #[inline], #[inline(never)] or #[cold]"));
                }
            };
        }
        let generic = |param: &syn::GenericParam| match param {
            syn::GenericParam::Type(it) => Ok(it.ident.to_string()),
            syn::GenericParam::Const(it) => Ok(it.ident.to_string()),
            other => Err(self.unsupported(other, "generic parameter")),
        };
        Ok(Function {
            name: self.name(&function.sig.ident)?,
            doc: comments(&function.attrs),
            inlining,
            emulates,
            generics: function.sig.generics.params.iter().map(generic).collect::<Result<_>>()?,
            signature: self.signature(&function.sig)?,
            body: self.braces(&function.block)?,
        })
    }

    fn signature(&mut self, signature: &syn::Signature) -> Result<Signature> {
        let mut params: Vec<Param> = Vec::new();
        for input in &signature.inputs {
            let syn::FnArg::Typed(typed) = input else { return Err(self.unsupported(input, "parameter")) };
            let Pattern::Name { name, mutable: false } = self.pattern(&typed.pat)? else {
                return Err(self.span(&typed.pat).error("a parameter is a plain name"));
            };
            if params.iter().any(|param| param.name.text == name.text) {
                return Err(name.span.error(format!("two parameters are named `{}`", name.text)));
            }
            params.push(Param { name, ty: self.ty(&typed.ty)? });
        }
        let result = match &signature.output {
            syn::ReturnType::Type(_, ty) => self.ty(ty)?,
            syn::ReturnType::Default => {
                Expr { kind: ExprKind::Tuple(Vec::new()), span: self.text.span(signature.paren_token.span.join()) }
            }
        };
        Ok(Signature { params, result })
    }

    fn ty(&mut self, ty: &syn::Type) -> Result<Expr> {
        let kind = match ty {
            syn::Type::Paren(inner) => return self.ty(&inner.elem),
            syn::Type::Tuple(tuple) => {
                ExprKind::Tuple(tuple.elems.iter().map(|it| self.ty(it)).collect::<Result<_>>()?)
            }
            syn::Type::Array(array) => ExprKind::VectorType(self.ty(&array.elem)?.into(), self.boxed(&array.len)?),
            syn::Type::Path(path) if path.qself.is_none() => {
                let (names, generics) = self.path(&path.path)?;
                match (names[0].as_str(), <[Expr; 2]>::try_from(generics)) {
                    (name @ ("Ptr" | "ConstPtr" | "Volatile" | "Atomic"), Ok([space, element])) => {
                        ExprKind::PointerType {
                            mutable: name != "ConstPtr",
                            qualifier: name.parse().ok(),
                            space: space.into(),
                            element: element.into(),
                        }
                    }
                    (_, Err(generics)) if generics.is_empty() => ExprKind::Path(names),
                    _ => return Err(self.unsupported(ty, "type")),
                }
            }
            _ => return Err(self.unsupported(ty, "type")),
        };
        Ok(Expr { kind, span: self.span(ty) })
    }

    fn path(&mut self, path: &syn::Path) -> Result<(Vec<String>, Vec<Expr>)> {
        let mut generics = Vec::new();
        for segment in &path.segments {
            let syn::PathArguments::AngleBracketed(arguments) = &segment.arguments else { continue };
            for argument in &arguments.args {
                generics.push(match argument {
                    syn::GenericArgument::Type(ty) => self.ty(ty)?,
                    syn::GenericArgument::Const(value) => self.expr(value)?,
                    other => return Err(self.unsupported(other, "generic argument")),
                });
            }
        }
        Ok((path.segments.iter().map(|it| it.ident.to_string()).collect(), generics))
    }

    fn pattern(&self, pattern: &syn::Pat) -> Result<Pattern> {
        Ok(match pattern {
            syn::Pat::Wild(_) => Pattern::Ignore,
            syn::Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                Pattern::Name { name: self.name(&it.ident)?, mutable: it.mutability.is_some() }
            }
            syn::Pat::Tuple(it) => {
                Pattern::Tuple(it.elems.iter().map(|it| self.pattern(it)).collect::<Result<_>>()?, self.span(it))
            }
            other => return Err(self.unsupported(other, "pattern")),
        })
    }

    /// The left side of an assignment.
    fn place(&self, place: &syn::Expr) -> Result<Pattern> {
        self.pattern(&syn::Pat::parse_single.parse2(quote!(#place)).map_err(|_| {
            self.span(place)
                .error("only variables can be assigned")
                .help("write to memory with `store(pointer, index, value)`")
        })?)
    }

    fn braces(&mut self, block: &syn::Block) -> Result<Expr> {
        self.block(&block.stmts, self.text.span(block.brace_token.span.join()))
    }

    fn block(&mut self, source: &[syn::Stmt], span: Span) -> Result<Expr> {
        let (mut stmts, mut tail) = (Vec::new(), None);
        for (index, stmt) in source.iter().enumerate() {
            let outer = attributes(stmt).iter().filter(|it| matches!(it.style, syn::AttrStyle::Outer));
            stmts.extend(comments(outer).into_iter().map(Stmt::Comment));
            let (stmt, terminated) = match stmt {
                syn::Stmt::Local(local) => (self.local(local)?, true),
                syn::Stmt::Expr(expr, semicolon) => (self.statement(expr)?, semicolon.is_some()),
                syn::Stmt::Macro(it) => (
                    Stmt::Expr(Expr { kind: self.macro_call(&it.mac)?, span: self.span(&it.mac) }),
                    it.semi_token.is_some(),
                ),
                syn::Stmt::Item(item) => return Err(self.unsupported(item, "statement")),
            };
            match stmt {
                Stmt::Expr(expr) if !terminated && index + 1 == source.len() => tail = Some(expr),
                stmt => stmts.push(stmt),
            }
        }
        match tail {
            Some(tail) if stmts.is_empty() => Ok(tail),
            tail => Ok(Expr { kind: ExprKind::Block(stmts, tail.map(Box::new)), span }),
        }
    }

    fn local(&mut self, local: &syn::Local) -> Result<Stmt> {
        let Some(syn::LocalInit { expr, diverge: None, .. }) = &local.init else {
            return Err(self.span(&local.pat).error("`let` needs `= value`, and nothing after it"));
        };
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (self.pattern(&typed.pat)?, Some(self.ty(&typed.ty)?)),
            plain => (self.pattern(plain)?, None),
        };
        Ok(Stmt::Let { pattern, ty, value: self.expr(expr)? })
    }

    fn statement(&mut self, expr: &syn::Expr) -> Result<Stmt> {
        Ok(match expr {
            syn::Expr::Assign(it) => Stmt::Assign { pattern: self.place(&it.left)?, value: self.expr(&it.right)? },
            syn::Expr::Binary(it) if matches!(operator(it.op), Some((_, true))) => Stmt::Assign {
                pattern: self.place(&it.left)?,
                value: Expr { kind: self.binary(it)?, span: self.span(it) },
            },
            syn::Expr::While(it) => {
                let Some(bound) = it.attrs.iter().find(|it| it.path().is_ident("bound")) else {
                    let error = self.span(&it.while_token).error("a loop must declare how often it can run");
                    return Err(error.help("put `#[bound(N)]` before it"));
                };
                let bound = bound.parse_args().map_err(|error| self.text.error(error))?;
                Stmt::While { bound: self.expr(&bound)?, condition: self.expr(&it.cond)?, body: self.braces(&it.body)? }
            }
            syn::Expr::ForLoop(it) => {
                let syn::Pat::Ident(variable) = &*it.pat else { return Err(self.unsupported(&it.pat, "pattern")) };
                Stmt::For { range: self.range(&variable.ident, &it.expr)?, body: self.braces(&it.body)? }
            }
            other => Stmt::Expr(self.expr(other)?),
        })
    }

    fn range(&mut self, variable: &syn::Ident, range: &syn::Expr) -> Result<Range> {
        let syn::Expr::Range(syn::ExprRange {
            start: Some(start),
            end: Some(end),
            limits: syn::RangeLimits::HalfOpen(_),
            ..
        }) = range
        else {
            return Err(self.span(range).error("expected a range, `start..end`"));
        };
        Ok(Range { variable: self.name(variable)?, start: self.expr(start)?, end: self.expr(end)? })
    }

    fn boxed(&mut self, expr: &syn::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e syn::Expr>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|it| self.expr(it)).collect()
    }

    fn expr(&mut self, expr: &syn::Expr) -> Result<Expr> {
        if self.depth > limits::NESTING {
            return Err(too_deep(&self.span(expr)));
        }
        self.depth += 1;
        let kind = match expr {
            syn::Expr::Paren(it) => self.expr(&it.expr)?.kind,
            syn::Expr::Block(it) => self.braces(&it.block)?.kind,
            syn::Expr::Lit(it) => return self.literal(&it.lit).inspect(|_| self.depth -= 1),
            syn::Expr::Path(it) if it.qself.is_none() => ExprKind::Path(self.path(&it.path)?.0),
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => ExprKind::Neg(self.boxed(expr)?),
            syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Not(_), expr, .. }) => ExprKind::Not(self.boxed(expr)?),
            syn::Expr::Binary(it) if matches!(operator(it.op), Some((_, false))) => self.binary(it)?,
            syn::Expr::Cast(it) => ExprKind::Cast(self.boxed(&it.expr)?, self.ty(&it.ty)?.into()),
            syn::Expr::Call(it) => self.call(it)?,
            syn::Expr::Macro(it) => self.macro_call(&it.mac)?,
            syn::Expr::Tuple(it) => ExprKind::Tuple(self.exprs(&it.elems)?),
            syn::Expr::Index(it) => ExprKind::Index(self.boxed(&it.expr)?, self.boxed(&it.index)?),
            syn::Expr::Field(syn::ExprField { base, member: syn::Member::Unnamed(field), .. }) => {
                ExprKind::Field(self.boxed(base)?, field.index as usize)
            }
            syn::Expr::If(it) => {
                let otherwise = it.else_branch.as_ref().map(|(_, arm)| self.boxed(arm)).transpose()?;
                ExprKind::If(self.boxed(&it.cond)?, self.braces(&it.then_branch)?.into(), otherwise)
            }
            syn::Expr::MethodCall(it) => {
                let help = format!("write `{}(value, …)`", it.method);
                return Err(self.span(&it.method).error("the body language has no methods").help(help));
            }
            other => return Err(self.unsupported(other, "expression")),
        };
        self.depth -= 1;
        Ok(Expr { kind, span: self.text.span(extent(expr)) })
    }

    fn literal(&self, literal: &syn::Lit) -> Result<Expr> {
        let span = self.span(literal);
        let kind = match literal {
            syn::Lit::Bool(it) => Some(ExprKind::Bool(it.value)),
            syn::Lit::Int(it) => it.base10_parse().ok().map(ExprKind::Int),
            syn::Lit::Float(it) => super::Decimal::literal(it.base10_digits()),
            syn::Lit::Str(it) => float::parse_hex(&it.value()).map(ExprKind::Float),
            _ => None,
        };
        let kind =
            kind.ok_or_else(|| span.error("not an integer of 128 bits, a decimal or a quoted hexadecimal double"))?;
        let number = Expr { kind, span: span.clone() };
        if literal.suffix().is_empty() {
            return Ok(number);
        }
        let ty = Expr { kind: ExprKind::Path(vec![literal.suffix().into()]), span: span.clone() };
        Ok(Expr { kind: ExprKind::Cast(number.into(), ty.into()), span })
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<ExprKind> {
        let (op, _) = operator(binary.op).ok_or_else(|| self.unsupported(&binary.op, "operator"))?;
        Ok(ExprKind::Binary(op, self.boxed(&binary.left)?, self.boxed(&binary.right)?))
    }

    fn call(&mut self, call: &syn::ExprCall) -> Result<ExprKind> {
        let syn::Expr::Path(callee) = &*call.func else {
            return Err(self.span(&call.func).error("only a name can be called"));
        };
        let (mut path, generics) = self.path(&callee.path)?;
        let name = path.pop().unwrap_or_default();
        let namespace = (!path.is_empty()).then(|| path.join("::"));
        Ok(ExprKind::Call(Call {
            namespace,
            name,
            name_span: self.span(&callee.path),
            generics,
            args: self.exprs(&call.args)?,
        }))
    }

    fn macro_call(&mut self, call: &syn::Macro) -> Result<ExprKind> {
        let arguments = |input: ParseStream| {
            let subject: syn::Expr = input.parse()?;
            let mut rest = Vec::new();
            while !input.is_empty() && input.parse::<syn::Token![,]>().map(|_| !input.is_empty())? {
                let name: syn::Ident = input.parse()?;
                let is_range = input.parse::<Option<syn::Token![in]>>()?.is_some();
                if !is_range {
                    input.parse::<syn::Token![=]>()?;
                }
                rest.push((name, is_range, input.parse::<syn::Expr>()?));
            }
            Ok((subject, rest))
        };
        let (subject, rest) = call.parse_body_with(arguments).map_err(|error| self.text.error(error))?;
        let name = self.path(&call.path)?.0.join("::");
        let mut result = Macro { name, subject: self.boxed(&subject)?, ranges: Vec::new(), options: Vec::new() };
        for (name, is_range, value) in rest {
            if is_range {
                result.ranges.push(self.range(&name, &value)?);
            } else {
                result.options.push((self.name(&name)?, self.expr(&value)?));
            }
        }
        Ok(ExprKind::Macro(result))
    }
}

/// The operator, and whether it also assigns, as `+=` does.
fn operator(op: syn::BinOp) -> Option<(BinaryOp, bool)> {
    let text = quote!(#op).to_string();
    let plain = text.parse().map(|op| (op, false));
    plain.ok().or_else(|| Some((text.strip_suffix('=')?.parse().ok()?, true)))
}

fn comments<'a>(attributes: impl IntoIterator<Item = &'a syn::Attribute>) -> Vec<String> {
    let text = |attribute: &syn::Attribute| match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    };
    let line = |line: &str| line.strip_prefix(' ').unwrap_or(line).to_owned();
    attributes.into_iter().filter_map(text).flat_map(|text| text.split('\n').map(line).collect::<Vec<_>>()).collect()
}
