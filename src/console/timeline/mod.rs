//! The continuation timeline: a lane for each entity, and time running downward.
//!
//! [`Chart`] lays history out in rows and knows nothing of the screen. [`Drawing`] puts some of
//! those rows in a buffer.

mod caption;
mod chart;
mod draw;
mod entry;
pub mod gutter;
mod lanes;
mod live;
mod pen;
mod row;

pub use caption::outcome;
pub use chart::Chart;
pub use draw::{Drawing, legend};
pub use live::live_rows;
pub use row::{Key, Kind, Row, Stretch, Wait};
