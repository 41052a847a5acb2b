//! Random IDs, written as 16 hexadecimal digits. Order is never read from an ID.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u64);

        impl $name {
            /// The prefix that people read and type.
            #[allow(dead_code, reason = "people never see some kinds")]
            pub fn short(self) -> String {
                format!("{:08x}", self.0 >> 32)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{:016x}", self.0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;
            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                u64::from_str_radix(text, 16).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(super) use id;

id!(
    /// One message from outside and all that it causes.
    RunId
);
id!(
    /// A message. Every attempt at it shares this ID, so it is also the step's `GARDEN_KEY`.
    MessageId
);
id!(
    /// One attempt at one segment.
    ActivationId
);
id!(
    /// A parked call. It has the number of the activation that parked it, whose record holds it.
    FrameId
);
id!(
    /// A decision or a notice.
    AskId
);
id!(
    /// One sending of a letter.
    LetterId
);
id!(
    /// A garden's folder on one machine. A copy of it has another.
    WorkerId
);
