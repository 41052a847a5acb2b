//! The text of a component's methods.
//!
//! A contract's own words go only into `plan` and `contract` insets. All else that comes from it is
//! a name, whose characters are checked here.

use unicode_normalization::is_nfc;

use crate::contract::{Component, Course, Plan, Port, Service};
use crate::language::{Fault, Gate, Generated, is_name_character, quoted};
use crate::model::{Place, folder};

/// Of the methods, and of the parameters that the engine fills in.
pub mod name {
    pub const RUN: &str = "run";
    pub const WORK: &str = "work";
    pub const SESSION: &str = "session";
    pub const JUDGE: &str = "judge";

    pub const WORKSPACE: &str = "_workspace";
    pub const NOTES: &str = "_notes";
    pub const PROMPT: &str = "prompt";
    pub const MODEL: &str = "model";
    pub const QUESTION: &str = "question";
    /// One a line.
    pub const CHOICES: &str = "choices";
}
use name::{CHOICES, JUDGE, MODEL, NOTES, PROMPT, QUESTION, RUN, SESSION, WORK, WORKSPACE};

pub fn of(component: &Component) -> Result<String, Fault> {
    let Some(plan) = &component.plan else { return Ok(String::new()) };
    plan.inputs.iter().chain(&plan.outputs).try_for_each(check_name)?;
    let mut text = conducted(RUN, &plan.inputs, plan)?;
    if let Some(service) = &component.service {
        text += &work(plan, service, &component.environment)?;
    }
    let judges = match &plan.course {
        Course::Service(_) | Course::Refresh(_) | Course::Standing(_) => false,
        Course::Graph { fallbacks, .. } => !fallbacks.is_empty(),
        Course::Script(_) | Course::Test { .. } => true,
    };
    if judges && !matches!(plan.course, Course::Test { .. }) {
        text += &session();
    }
    if judges {
        text += &judge();
    }
    Ok(text)
}

pub fn conducted(method: &str, inputs: &[Port], plan: &Plan) -> Result<String, Fault> {
    let json = serde_json::to_string(plan).map_err(|why| fault(why.to_string()))?;
    Ok(title(method, parameters(inputs)) + &Generated::plan_inset(&json))
}

pub fn session() -> String {
    let optional = [MODEL, NOTES].map(|name| format!("{name} = \"\""));
    let title = title(SESSION, [PROMPT.into(), WORKSPACE.into()].into_iter().chain(optional));
    format!("{title}{}\n\n{}", moustache(PROMPT), settings(""))
}

pub fn judge() -> String {
    let title = title(JUDGE, [QUESTION, CHOICES, WORKSPACE].map(String::from));
    format!("{title}{}\n\n{}", moustache(QUESTION), settings("writes: none\n"))
}

pub fn work(plan: &Plan, service: &Service, environment: &[String]) -> Result<String, Fault> {
    let notes = service.persistence.map(|_| format!("{NOTES} = \"\""));
    let mut text = title(WORK, parameters(&plan.inputs).chain([WORKSPACE.into()]).chain(notes));
    text += "Fulfil this contract.\n\n";
    text += &Generated::contract_inset(&service.prose);
    for port in &plan.inputs {
        let remark = match port {
            Port { takes_runs: true, .. } => " (it names folders in `$GARDEN_ROOT/runs`)",
            Port { is_optional: true, .. } => " (empty if none was given)",
            _ => "",
        };
        let Port { name, .. } = port;
        text += &format!("\nThe input `{name}`{remark}:\n\n```text\n{}\n```\n", moustache(name));
    }
    let workspace = moustache(WORKSPACE);
    if !plan.outputs.is_empty() {
        text += &format!("\nWrite each output afresh, as a file in {workspace}:\n\n");
        for Port { name, is_optional, .. } in &plan.outputs {
            text += &format!("- `{name}.md`{}\n", if *is_optional { " (optional)" } else { "" });
        }
        text += "\nOnly these files are passed on, and not your final message.\n";
    }
    text += &format!(
        "\nIf the contract cannot be fulfilled, write `{}` in {workspace} instead. Its first line \
         is `# Error: NAME`, and the rest says why.",
        folder::ERROR_FILE
    );
    let errors =
        service.errors.iter().map(|error| format!("{}: {}\n", error.name, error.description));
    text += &match errors.collect::<String>().as_str() {
        "" => "\n".to_owned(),
        errors => {
            format!(" Use one of these names if it fits.\n\n{}", Generated::contract_inset(errors))
        }
    };
    if !environment.is_empty() {
        text += "\nThe contract's variables are in your environment. Never print or write their values.\n";
    }
    let model = service.model.as_deref().map(model_setting).transpose()?.unwrap_or_default();
    let outputs = plan.outputs.iter().map(|port| (port.name.as_str(), port.is_optional));
    Ok(format!("{text}\n{}\n```gate\n{}\n```\n", settings(&model), Gate::outputs_line(outputs)))
}

fn title(method: &str, parameters: impl IntoIterator<Item = String>) -> String {
    let parameters = parameters.into_iter().collect::<Vec<_>>().join(", ");
    format!("\n# To {method}{}{parameters}\n\n", if parameters.is_empty() { "" } else { " with " })
}

/// The plan has the defaults, and an empty argument stands for none.
fn parameters(inputs: &[Port]) -> impl Iterator<Item = String> {
    inputs.iter().map(|port| match port.is_optional || port.default.is_some() {
        true => format!("{} = \"\"", port.name),
        false => port.name.clone(),
    })
}

pub fn moustache(name: &str) -> String {
    ["{{", name, "}}"].concat()
}

fn settings(further: &str) -> String {
    format!("```settings\nworkdir: {}\n{further}```\n", moustache(WORKSPACE))
}

fn model_setting(model: &str) -> Result<String, Fault> {
    match model
        .chars()
        .all(|character| is_name_character(character) || ".:/@[]".contains(character))
    {
        true => Ok(format!("model: {model}\n")),
        false => Err(fault(format!("{} cannot be the name of a model", quoted(model)))),
    }
}

pub fn check_name(Port { name, .. }: &Port) -> Result<(), Fault> {
    let is_taken = [WORKSPACE, NOTES].contains(&name.as_str())
        || folder::ERROR_FILE.strip_suffix(".md") == Some(name);
    if is_taken || name.is_empty() || !name.chars().all(is_name_character) || !is_nfc(name) {
        let fault = fault(format!("{} cannot be the name of an input or output", quoted(name)));
        return Err(fault.suggest("start with a letter, and use letters, digits, `-` and `_`"));
    }
    Ok(())
}

fn fault(message: String) -> Fault {
    Fault::new(Place::START, message)
}
