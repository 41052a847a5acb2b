//! The `outputs` check: a step leaves a file for each output, and their texts become its reply.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::inspection::Context;
use super::visit::Visit;
use crate::animate::{Finish, Job, Work, capture};
use crate::language::Output;
use crate::model::{Ending, folder, limit, unmarked};
use crate::workspace::read_text;

/// Moves what an earlier attempt left out of the way, so that it cannot pass for this one's work.
fn set_aside(workdir: &Path, outputs: &[Output]) -> io::Result<()> {
    for file in outputs.iter().map(Output::file).chain([folder::ERROR_FILE.into()]) {
        let file = workdir.join(file);
        match fs::rename(&file, file.with_extension("earlier.md")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) if file.is_dir() => fs::remove_dir_all(&file)?,
            Err(_) => fs::remove_file(&file)?,
            Ok(()) => {}
        }
    }
    Ok(())
}

/// What is to stand as the step's output, and its failure. `answer` is a person's, which serves
/// for a lone output that has no file.
fn collect(
    workdir: &Path,
    outputs: &[Output],
    answer: Option<&str>,
) -> (Option<String>, Option<Finish>) {
    if let Some(text) = read(workdir, folder::ERROR_FILE) {
        let text = text.unwrap_or_else(|why| format!("{} is left out: {why}", folder::ERROR_FILE));
        let (name, message) = folder::named_error(&text).unwrap_or(("unnamed", text.trim()));
        // It is the agent's considered word, which another attempt is not paid to repeat.
        let failure = Finish::hopeless(crate::model::clip(
            &format!("{name}: {message}"),
            limit::INLINE_BYTES,
        ));
        return (Some(folder::error_text(name, message)), Some(failure));
    }
    let answer = answer.filter(|answer| outputs.len() == 1 && !answer.trim().is_empty());
    let (mut texts, mut faults) = (serde_json::Map::new(), Vec::new());
    for output in outputs {
        let file = output.file();
        match read(workdir, &file).or_else(|| answer.map(|answer| Ok(answer.into()))) {
            Some(Ok(text)) => drop(texts.insert(output.name.clone(), text.into())),
            Some(Err(why)) => faults.push(format!("{file}: {why}")),
            None if output.is_optional => {}
            None => faults.push(format!("{file} was not written")),
        }
    }
    let reply = serde_json::Value::Object(texts).to_string() + "\n";
    if reply.len() > limit::MESSAGE_BYTES {
        faults.push(format!(
            "together they are over the limit of {} MiB",
            limit::MESSAGE_BYTES >> 20
        ));
    }
    if faults.is_empty() {
        return (Some(reply), None);
    }
    let why = format!("the gate `outputs` failed: {}", faults.join("; "));
    (None, Some(Finish { ending: Ending::GateRefused, ..Finish::failed(1, why) }))
}

/// `None` if there is no such file. `workdir` has no link in it.
fn read(workdir: &Path, name: &str) -> Option<Result<String, String>> {
    let file = workdir.join(name);
    fs::symlink_metadata(&file).ok()?;
    Some(match file.canonicalize() {
        Ok(real) if !real.starts_with(workdir) => {
            Err("it is a link out of the working folder".into())
        }
        Ok(real) if real.is_file() => {
            read_text(&real, limit::MESSAGE_BYTES).map(|text| unmarked(&text).trim_end().to_owned())
        }
        _ => Err("it is not a file".into()),
    })
}

impl Visit<'_> {
    /// Clears the way for its outputs, and gives the folder of its notes.
    pub(super) async fn prepare(&self) -> io::Result<Option<PathBuf>> {
        let Job { site, work, .. } = self.job;
        let outputs = site.gate.outputs().filter(|_| !matches!(work, Work::Answer(_)));
        let notes = site.notes.as_ref().and_then(|file| file.parent()).map(Path::to_owned);
        if outputs.is_none() && notes.is_none() {
            return Ok(None);
        }
        self.with(move |Context { place, .. }| {
            outputs.map(|outputs| set_aside(&place.workdir, &outputs)).transpose()?;
            notes.map(|it| fs::create_dir_all(&it).and_then(|()| it.canonicalize())).transpose()
        })
        .await
    }

    pub(super) async fn collect_outputs(&self, finish: &mut Finish) -> io::Result<()> {
        let outputs = self.job.site.gate.outputs().filter(|_| finish.ending == Ending::Exited);
        let Some(outputs) = outputs else { return Ok(()) };
        let answer = match &self.job.work {
            Work::Answer(answer) => Some(answer.clone()),
            _ => None,
        };
        let collected = self.with(move |Context { place, .. }| {
            Ok(collect(&place.workdir, &outputs, answer.as_deref()))
        });
        let (text, failure) = collected.await?;
        // A step that has failed already can only give its failure a name.
        if finish.status == 0 || text.is_some() && failure.is_some() {
            if let Some(text) = text {
                finish.stdout = capture::hold(self.shared, self.job, &text).await?;
            }
            failure.into_iter().for_each(|failure| finish.overrule(failure));
        }
        Ok(())
    }
}
