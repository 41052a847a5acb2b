//! What one file says, before any name in it is looked up.

mod declaration;
mod front_matter;
mod instance;
mod item;
mod name;
mod outline;
mod pattern;
mod port;
mod services;
mod shared;
mod standing;
mod test;
mod wiring;
mod wording;
mod yaml;

pub use declaration::{Declaration, Declared, declarations};
pub use instance::Instance;
pub use name::{CALLER, check_name, is_name, leaf};
pub use pattern::Template;
pub use port::LABELS;
pub use shared::Equipment;
pub use test::Trial;
pub use wiring::Wiring;
pub use wording::{backticked, has_word, says_optional};
