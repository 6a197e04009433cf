/// Defines the trait `Operations`, with the generic code of each operation as its default, and the safe way to call
/// each: a method of its first operand, or a function if it takes whole vectors.
macro_rules! operations {
    (
        $(impl $Receiver:ty {$(
            $(#[$attribute:meta])*
            $method:ident = #[$hint:meta] fn $name:ident($first:ident: $First:ty $(, $arg:ident: $Arg:ty)* $(,)?)
                -> $Result:ty $body:block
        )*})*
        $(
            $(#[$whole_attribute:meta])*
            pub fn $whole:ident($($whole_arg:ident: $WholeArg:ty),* $(,)?) -> $WholeResult:ty $whole_body:block
        )*
    ) => {
        /// What a token may replace by its instructions. Each needs the features of the token.
        #[allow(unsafe_code, clippy::missing_safety_doc)]
        pub trait Operations<S: Simd> {
            $($(
                $(#[$attribute])*
                #[inline(always)]
                unsafe fn $name($first: $First $(, $arg: $Arg)*) -> $Result {
                    inlined_body!(($first: $First $(, $arg: $Arg)*) -> $Result $body)
                }
            )*)*
            $(
                $(#[$whole_attribute])*
                #[inline(always)]
                unsafe fn $whole($($whole_arg: $WholeArg),*) -> $WholeResult {
                    inlined_body!(($($whole_arg: $WholeArg),*) -> $WholeResult $whole_body)
                }
            )*
        }

        $(impl<S: Simd> $Receiver {$(
            $(#[$attribute])*
            #[$hint]
            pub fn $method(self $(, $arg: $Arg)*) -> $Result {
                operation!($name(self $(, $arg)*))
            }
        )*})*

        $(
            $(#[$whole_attribute])*
            #[inline(always)]
            pub fn $whole<S: Simd>($($whole_arg: $WholeArg),*) -> $WholeResult {
                operation!($whole($($whole_arg),*))
            }
        )*
    };
}

/// Defines an operator by the operation of its name.
macro_rules! operators {
    ($($Trait:ident::$method:ident($Vector:ty $(, $other:ident)?) = #[$hint:meta] $name:ident;)*) => {$(
        impl<S: Simd> core::ops::$Trait for $Vector {
            type Output = Self;
            #[$hint]
            fn $method(self $(, $other: Self)?) -> Self {
                operation!($name(self $(, $other)?))
            }
        }
    )*};
}

/// Calls an operation of a token, which by default is `S`.
macro_rules! operation {
    ($name:ident ($($arguments:tt)*)) => { operation!(S, $name($($arguments)*)) };
    ($Token:ty, $name:ident $arguments:tt) => {{
        #[allow(unsafe_code)]
        // SAFETY: the token proves that the processor has the features.
        unsafe { <$Token as Operations<$Token>>::$name $arguments }
    }};
}

/// The default of an operation that has no generic code.
pub fn only_an_instruction() -> ! {
    unreachable!("each token that calls this operation has an instruction for it")
}

/// Defines operations that are a few instructions. The compiler simplifies each once, and inlines it for its size.
macro_rules! instructions {
    ($(fn $name:ident($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block)*) => {$(
        with_features! {
            #[inline]
            #[allow(unsafe_code)]
            unsafe fn $name($($arg: $Arg),*) -> $Result {
                intrinsics!($body)
            }
        }
    )*};
}

/// Defines those that also loop over lanes, and so look too large to inline until they are vectorised.
macro_rules! inlined_instructions {
    ($(fn $name:ident($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unsafe_code)]
        unsafe fn $name($($arg: $Arg),*) -> $Result {
            #[inline(always)]
            fn _body($($arg: $Arg),*) -> $Result {
                intrinsics!($body)
            }
            unless_optimised::<fn($($Arg),*) -> $Result>(_body)($($arg),*)
        }
    )*};
}

/// Runs the spelling of a target's row.
macro_rules! intrinsics {
    ($body:block) => {{
        #[allow(unused_unsafe)]
        // SAFETY: the caller has the features, registers and lanes are plain numbers, and an address is a `Pointer`'s.
        unsafe { $body }
    }};
}

pub(crate) use {inlined_instructions, instructions, intrinsics, operation, operations, operators};
