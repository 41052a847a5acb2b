//! What stands in the way of a contract's run, found before anything is spent.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;

use crate::engine::Engine;
use crate::language::{Entity, Judge, Need};
use crate::model::{Args, GardenPath};

const MOST_TOLD: usize = 20;

/// The world outside the programs, which the engine cannot look at itself.
pub trait Surroundings {
    /// Why the need is not met.
    fn lack(&self, need: &Need) -> Option<String>;

    /// Where the user's own state is kept, if this garden may use it.
    fn user_root(&self) -> Option<PathBuf>;

    /// Whether a reply's file has been written.
    fn has_reply(&self, file: &GardenPath) -> bool;

    fn reply_text(&self, file: &GardenPath) -> Option<Arc<str>>;
}

impl Engine {
    pub fn set_surroundings(&mut self, surroundings: impl Surroundings + 'static) {
        self.surroundings = Some(Box::new(surroundings));
    }

    /// Refuses a run of a contract for any error or unmet need in all that it reaches.
    pub fn admit_run(&self, entity: &Entity, args: &Args) -> Result<(), String> {
        let Some(contract) = &entity.contract else { return Ok(()) };
        let lack = |need: &Need| self.surroundings.as_ref()?.lack(need);
        let mut faults = IndexSet::new();
        for (name, value) in args.iter().filter(|(name, _)| contract.run_inputs.contains(name)) {
            let ids = value.resolve(&self.root);
            let ids = ids.split(|it: char| it.is_whitespace() || ",[]\"".contains(it));
            let lacks =
                ids.filter(|id| !id.is_empty()).map(|id| lack(&Need::FinishedRun(id.into())));
            faults.extend(lacks.flatten().map(|why| format!("the input `{name}`: {why}")));
        }
        let (mut reached, mut needs) = (IndexSet::from([&entity.name]), HashSet::new());
        let mut next = 0;
        while let Some(&name) = reached.get_index(next) {
            next += 1;
            let Some(entity) = self.garden.entities.get(name) else { continue };
            faults.extend(entity.problems.iter().map(ToString::to_string));
            let Some(contract) = &entity.contract else { continue };
            let lacks = contract.needs.iter().filter(|need| needs.insert(*need)).filter_map(lack);
            faults.extend(lacks.map(|why| format!("{}:{}: {why}", contract.file, contract.line)));
            reached.extend(&contract.callees);
            if let Some(Judge::Entity(judge)) = &contract.judge {
                reached.insert(judge);
            }
        }
        if faults.is_empty() {
            return Ok(());
        }
        let told: String =
            faults.iter().take(MOST_TOLD).map(|fault| format!("\n{fault}")).collect();
        let more =
            faults.len().checked_sub(MOST_TOLD + 1).map(|more| format!("\nand {} more", more + 1));
        Err(format!("{} cannot start:{told}{}", entity.name, more.unwrap_or_default()))
    }
}
