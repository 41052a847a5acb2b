//! Puts things after those that they depend on.

use crate::language::spelling::LISTED;

pub struct Ordered {
    /// Everything, as near to the given order as its dependencies allow.
    pub order: Vec<usize>,
    pub cycles: Vec<Cycle>,
}

pub struct Cycle {
    /// The first few. Each depends on the next.
    pub members: Vec<usize>,
    pub length: usize,
    /// The last, which depends on the first.
    pub closer: usize,
}

#[derive(Clone, Copy)]
enum Visit {
    Never,
    Open { depth: usize },
    Done,
}

/// Keeps its own stack, since a chain may be of any length.
pub fn ordered(dependencies: &[Vec<usize>]) -> Ordered {
    let mut visits = vec![Visit::Never; dependencies.len()];
    let (mut order, mut cycles, mut path) = (Vec::new(), Vec::new(), Vec::new());
    for start in 0..dependencies.len() {
        if matches!(visits[start], Visit::Never) {
            visits[start] = Visit::Open { depth: 0 };
            path.push((start, dependencies[start].iter()));
        }
        while let Some((current, remaining)) = path.last_mut() {
            let current = *current;
            match remaining.next().map(|&next| (next, visits[next])) {
                Some((next, Visit::Never)) => {
                    visits[next] = Visit::Open { depth: path.len() };
                    path.push((next, dependencies[next].iter()));
                }
                Some((_, Visit::Open { depth })) => {
                    let members =
                        path[depth..].iter().take(LISTED).map(|(member, _)| *member).collect();
                    cycles.push(Cycle { members, length: path.len() - depth, closer: current });
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[current] = Visit::Done;
                    order.push(current);
                    path.pop();
                }
            }
        }
    }
    Ordered { order, cycles }
}

impl Cycle {
    /// As in `a → b → a`.
    pub fn describe(&self, name: impl Fn(usize) -> String) -> String {
        let mut names: Vec<String> = self.members.iter().map(|&member| name(member)).collect();
        names.extend((self.length > names.len()).then(|| "…".into()));
        names.push(name(self.members[0]));
        names.join(" → ")
    }
}
