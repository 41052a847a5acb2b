mod graphs;
mod limits;
mod orders;
mod scripts;
pub mod world;
