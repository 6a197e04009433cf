/// Lets a function use the instruction set.
macro_rules! with_features {
    ($(#[$attribute:meta])* $keyword:ident $($function:tt)*) => {
        $(#[$attribute])*
        ///
        /// # Safety
        /// The processor must have the instruction set, which `is_available` tells.
        #[target_feature(enable = "FEATURES")]
        $keyword $($function)*
    };
}

/// Defines a loop over slices. It is compiled here only for a debug build, which can then optimise this crate alone.
/// Any other build compiles just the loops that it calls.
macro_rules! slice_loop {
    ($($function:tt)*) => {
        with_features! {
            #[cfg_attr(IS_COMPILED_HERE, inline(never))]
            #[cfg_attr(not(IS_COMPILED_HERE), inline)]
            $($function)*
        }
    };
}

use {slice_loop, with_features};
