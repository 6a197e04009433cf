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

use with_features;
