//! What OpenProse allows and we do not run. A script's own refusals are in `script`.

use crate::language::Fault;
use crate::language::spelling::quoted;
use crate::model::Place;

/// How many systems may be inside one another.
pub const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
pub enum Refusal {
    Recursion,
    Depth,
    SecondScript,
    UnscriptedPattern,
    StandingCallee,
    ToolKind,
    Persistence,
}

impl Refusal {
    pub fn of(self, name: &str, place: Place) -> Fault {
        let deep = format!("nesting more than {DEEPEST} deep");
        let (construct, remedy) = match self {
            Self::Recursion => {
                ("a component that contains or calls itself", "use a `loop` with a `max`")
            }
            Self::Depth => (&*deep, "list the inner services in an outer system"),
            Self::SecondScript => ("a second script in one section", "join the two fences"),
            Self::UnscriptedPattern => {
                ("a pattern with no script", "write its Delegation in a `prose` fence")
            }
            Self::StandingCallee => (
                "a call of a responsibility or gateway",
                "require what it maintains, or call a function",
            ),
            Self::ToolKind => {
                ("a tool that is not `cli:name` or `mcp:name`", "write `cli:git`, or `(none)`")
            }
            Self::Persistence => {
                ("a `persist` of any other kind or place", "write `true`, `project` or `user`")
            }
        };
        Fault::new(place, format!("{}: {construct} is not supported", quoted(name))).suggest(remedy)
    }
}
