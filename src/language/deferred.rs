//! A generated method whose text is long, and is written only once something calls it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::{Entity, Method};
use crate::model::MethodText;

type Write = dyn Fn() -> Result<String, String> + Send + Sync;

/// Until then, the entity has a method with the same signature in its place.
#[derive(Clone)]
pub struct Deferred {
    name: &'static str,
    write: Arc<Write>,
    method: OnceLock<Result<Arc<Method>, String>>,
}

impl Deferred {
    pub fn new(
        name: &'static str,
        write: impl Fn() -> Result<String, String> + Send + Sync + 'static,
    ) -> Self {
        Self { name, write: Arc::new(write), method: OnceLock::new() }
    }
}

impl fmt::Debug for Deferred {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Deferred({})", self.name)
    }
}

impl Entity {
    /// The method as it is to be performed.
    pub(super) fn in_full(&self, method: Arc<Method>) -> Result<Arc<Method>, String> {
        let deferred = self.contract.as_ref().and_then(|contract| contract.deferred.as_ref());
        let Some(deferred) = deferred.filter(|it| it.name == method.name) else {
            return Ok(method);
        };
        let parse = || {
            let (place, text) = (&method.text, (deferred.write)()?.trim().to_owned());
            let text = MethodText::new(self.name.clone(), place.file.clone(), place.line, text);
            self.pinned(text.into()).map(Arc::new)
        };
        deferred.method.get_or_init(parse).clone()
    }
}
