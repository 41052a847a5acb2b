//! Runs a garden inside this program, with a Rust function as one of its animators.

use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use promptran::{Animators, Garden, Message, Outcome, Output, Program, Step, StepError};

const GARDEN: &str = "
# Animator counter

~~~settings
protocol: embedded
reads: count
~~~
";

const EDITOR: &str = r#"
# To review with draft

~~~count
{{draft}}
~~~

~~~settings
animator: counter
~~~

Have editor do approve with words = "{{output.text}}" as verdict

~~~sh
echo "The editor said {{verdict.text}}."
~~~

# To approve with words

Publish these {{words}} words?

~~~settings
animator: human
choices: yes, no
~~~
"#;

async fn count_words(step: Step) -> Result<Output, StepError> {
    match step.text.split_whitespace().count() {
        0 => Err("the draft is empty".into()),
        words => Ok(Output::new(words.to_string()).append("counts.txt", format!("{words}\n"))),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn review(program: Program, folder: &str, draft: &str) -> Result<(), StepError> {
    fs::create_dir(folder)?;
    fs::create_dir(format!("{folder}/editor"))?;
    fs::write(format!("{folder}/garden.md"), GARDEN)?;
    fs::write(format!("{folder}/editor/entity.md"), EDITOR)?;

    let animators = Animators::default().with("counter", count_words);
    let garden = Garden::open(program, folder, animators).await?;
    let run = garden.send(Message::new("editor", "do review").with("draft", draft)).await?;
    let outcome = loop {
        match garden.wait(run).await? {
            Outcome::Undecided(decisions) => {
                for decision in decisions {
                    writeln!(io::stdout(), "{} yes", decision.text.trim())?;
                    garden.answer(&decision.id, "yes").await?;
                }
            }
            outcome => break outcome,
        }
    };
    garden.close().await?;
    match outcome {
        Outcome::Done(reply) => Ok(write!(io::stdout(), "{reply}")?),
        other => Err(format!("{other:?}").into()),
    }
}

fn main() -> ExitCode {
    let program = match Program::begin() {
        Ok(program) => program,
        Err(status) => return status,
    };
    let reviewed = match &env::args().collect::<Vec<_>>()[..] {
        [_, folder, draft] => review(program, folder, draft),
        _ => Err("give a new folder and a draft".into()),
    };
    reviewed.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
