//! Each step's figures as a line of text.

use mapreduce_job::{Progress, StepProgress, StepTasks};

pub(super) fn describe_steps(progress: &Progress) -> String {
    let mut text = String::new();
    for step in &progress.steps {
        text += &format!("  {}: {}\n", step.name, describe_step(step));
    }
    if let Some(count) = progress.omitted_steps {
        text += &format!("  and {count} more steps, for which the status has no room\n");
    }
    text
}

fn describe_step(step: &StepProgress) -> String {
    if step.rounds == 0 {
        return "not begun".into();
    }
    let mut facts = vec![describe_tasks("maps", step.maps)];
    if step.reduces.total > 0 {
        facts.push(describe_tasks("reduces", step.reduces));
    }
    if step.rounds > 1 {
        facts.push(format!("{} rounds", step.rounds));
    }
    facts.push(format!("{:.2} s", step.seconds));
    facts.join(", ")
}

fn describe_tasks(kind: &str, tasks: StepTasks) -> String {
    let mut text = format!("{kind} {}/{}", tasks.completed, tasks.total);
    if tasks.reused > 0 {
        text += &format!(" ({} reused)", tasks.reused);
    }
    text
}
