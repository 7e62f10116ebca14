//! Enums whose variants each have a stable code and a sentence.

/// Defines the enum with `as_str` for the code, a method of the given name for the sentence, and serde as the code.
macro_rules! coded_enum {
    ($(#[$doc:meta])* $name:ident, $(#[$sentence_doc:meta])* $sentence:ident; $($variant:ident $code:literal $words:literal)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(feature = "js", derive(tsify::Tsify))]
        #[non_exhaustive]
        pub enum $name { $(#[doc = $words] #[serde(rename = $code)] $variant),* }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The stable code, as JSON output and messages show it.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $code),* }
            }

            $(#[$sentence_doc])*
            pub fn $sentence(self) -> &'static str {
                match self { $(Self::$variant => $words),* }
            }
        }
    };
}

pub(crate) use coded_enum;
