//! Enums whose variants have a name in schemas and words in forms.

macro_rules! choices {
    ($($name:ident { $($variant:ident $key:literal => $words:literal),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[schemars(extend("x-words" = { $($key: $words),* }))]
        pub enum $name { $(#[serde(rename = $key)] $variant),* }

        impl $name {
            /// As a form shows it.
            pub fn words(self) -> &'static str {
                match self { $(Self::$variant => $words),* }
            }
        }
    )*};
}

pub(crate) use choices;
