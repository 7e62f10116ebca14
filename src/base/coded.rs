//! Enums whose variants each have a stable code and a sentence.

/// Defines the enum with `as_str` for the code, a method of the given name for the sentence, and `Serialize` as the code.
macro_rules! coded_enum {
    ($(#[$doc:meta])* $name:ident, $(#[$sentence_doc:meta])* $sentence:ident; $($variant:ident $code:literal $words:literal)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name { $(#[doc = $words] $variant),* }

        impl $name {
            /// The stable code, as JSON output and messages show it.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $code),* }
            }

            $(#[$sentence_doc])*
            pub fn $sentence(self) -> &'static str {
                match self { $(Self::$variant => $words),* }
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.serialize_str(self.as_str())
            }
        }
    };
}

pub(crate) use coded_enum;
