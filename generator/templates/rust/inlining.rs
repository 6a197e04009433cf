/// Defines operations that are a few instructions. The compiler simplifies each once, and inlines it for its size.
macro_rules! instruction_functions {
    ($(
        $(#[$attribute:meta])*
        pub fn $name:ident($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline]
        #[FEATURES]
        pub fn $name($($arg: $Arg),*) -> $Result {
            // SAFETY: it has the features, registers and lanes are plain numbers, and the public function that takes
            // a pointer is `unsafe`.
            unsafe { $body }
        }
    )*};
}

/// Defines functions that an optimised build always inlines, as it must for them to get their caller's features.
/// Any other build calls them: it gives each temporary a place of its own, so one frame for all would take megabytes.
macro_rules! inlined_functions {
    ($(
        $(#[$attribute:meta])*
        pub fn $name:ident($($arg:ident: $Arg:ty),* $(,)?) -> $Result:ty $body:block
    )*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name($($arg: $Arg),*) -> $Result {
            #[inline(always)]
            fn _body($($arg: $Arg),*) -> $Result {
                // SAFETY: the module is entered only through functions that have the features.
                unsafe { $body }
            }
            unless_optimised::<fn($($Arg),*) -> $Result>(_body)($($arg),*)
        }
    )*};
}

/// Defines an operator by the operation of its name.
macro_rules! operator_impls {
    ($(
        $(#[$attribute:meta])*
        $Trait:ident::$method:ident($Vector:ty $(, $other:ident)?) = $operation:ident;
    )*) => {$(
        $(#[$attribute])*
        impl core::ops::$Trait for $Vector {
            type Output = Self;
            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                // SAFETY: the module is entered only through functions that have the features.
                unsafe { $operation(self $(, $other)?) }
            }
        }
    )*};
}

pub(super) use {inlined_functions, instruction_functions, operator_impls};
